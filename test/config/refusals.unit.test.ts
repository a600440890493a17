import { describe, expect, it } from 'vitest';
import { ALIAS_BOMB, policy, problemsOf, settingsOf } from './read.ts';

const refusal = (text: string) => problemsOf(() => policy(text));

describe('a faulty policy is refused, with the place and the fix', () => {
  it.each([
    ['namespaces:\n  exlude: [a]', /^p.yaml:2:3: namespaces.exlude: unknown key; did you mean "exclude"\?$/],
    ['limits: { maxchanges: 1 }', /did you mean "maxChanges"/],
    ['pod: {}', /did you mean "pods"/],
    ['MODE: plan', /did you mean "mode"/],
    ['mdoe: plan', /did you mean "mode"/],
    ['namespace: {}', /did you mean "namespaces"/],
    ['logs: {}', /logs: unknown key; the keys here are/],
    ['pvcs: {}', /pvcs: unknown key; the keys here are/],
    ['limits: { timeout: 1s }', /timeout: unknown key; the keys here are/],
    ['dryRun: true', /^p.yaml:1:1: dryRun: unknown key; the keys here are .*mode/],
    ['__proto__: { mode: apply }', /__proto__: unknown key/],
    ['overrides:\n  - match: {}\n    clusters: {}', /^p.yaml:3:5: overrides\[0\].clusters: unknown key/],
    ['mode: plan\nmode: apply', /^p.yaml:2:1: duplicate key "mode"/],
    ['{"pods": {"enabled": false, "enabled": true}}', /^p.yaml:1:29: duplicate key "enabled"/],
    ['namespaces: { labels: { &k a: b, *k : c } }', /a key must be plain text/],
    ['mode: apply\n---\nmode: plan', /^p.yaml:2:1: a second YAML document/],
    ['pods:\n  dead:\n    after: 60', /^p.yaml:3:5: pods.dead.after: expected a duration with a unit.*found "60"/],
    ['pods: { stuck: { after: -5m } }', /pods.stuck.after: .*no minus sign.*found "-5m"/],
    ['pods: { dead: { after: 1M } }', /pods.dead.after: expected a duration/],
    ['pods: { dead: { after: 99999999w } }', /longer than 292 years/],
    ['limits: { requestTimeout: 0 }', /a timeout must be above 0/],
    ['limits: { maxChanges: -1 }', /limits.maxChanges: expected a whole number/],
    ['limits: { maxChanges: 2.5 }', /limits.maxChanges: expected a whole number/],
    ['limits: { concurrency: 0 }', /from 1 to 256/],
    ['revisions: { minNonActiveRevisions: 1.000 }', /expected a whole number.*found "1.000"/],
    ['pods: { enabled: no }', /pods.enabled: expected true or false/],
    ['mode:', /mode: expected plan or apply, but found nothing/],
    ['- mode: apply', /expected a map .* but found a list/],
    ['nodes: { conditions: [{ type: Ready, heartbeatOlderThan: 1d }] }', /the kubelet owns this condition/],
    ['nodes: { conditions: [{ type: Old }] }', /needs versions, heartbeatOlderThan or both/],
    ['nodes: { conditions: [{ type: Old, versions: recent }] }', /expected a version range/],
    ['pods:\n\tenabled: false', /^p.yaml:2:1: not valid YAML: Tabs/],
    ['namespaces: { exclude: [*-prod] }', /a pattern that starts with \* needs quotes/],
  ])('%j', (text, problem) => {
    expect(refusal(text)).toEqual([expect.stringMatching(problem)]);
  });

  it.each([
    ['```yaml\nnamespaces:\n  include: ["a"]\n```', /^p.yaml:1:1: not valid YAML: /],
    ['mode:\u00a0plan\npods: {}', /^p.yaml:1:1: not valid YAML: .*invisible character U\+00A0$/],
    ['// ours\n{\n"mode": "plan"\n}', /^p.yaml:1:1: not valid YAML: /],
  ])('gives one error, at the line of the fault, for %j', (text, problem) => {
    expect(refusal(text)).toEqual([expect.stringMatching(problem)]);
  });

  it('lists all problems at once', () => {
    const text =
      'mode: plan\nmode: aply\nnamespaces: { exlude: [a] }\npods: { dead: { after: 5 } }\nrevisions: { maxNonActiveRevisions: 2, keep: 1 }\n---\na: b';
    expect(refusal(text).map((problem) => problem.split(';')[0]?.split(': expected')[0])).toEqual([
      'p.yaml:6:1: a second YAML document starts here',
      'p.yaml:2:1: duplicate key "mode"',
      'p.yaml:2:1: mode',
      'p.yaml:3:15: namespaces.exlude: unknown key',
      'p.yaml:4:17: pods.dead.after',
      'p.yaml:5:40: revisions.keep: unknown key',
      expect.stringMatching(/^p.yaml:5:1: revisions: .* is above /),
    ]);
  });

  it('does not quote a proxy URL, which may hold a password', () => {
    expect(refusal('proxyUrl: socks5://me:hunter2@proxy.example')).toEqual([
      'p.yaml:1:1: proxyUrl: expected a URL such as http://proxy.internal:3128',
    ]);
  });
});

describe('a minimum above the maximum names both keys', () => {
  it.each([
    ['minNonActiveRevisions: 5, maxNonActiveRevisions: 2', '5', '2'],
    ['maxNonActiveRevisions: 2', '20, the default', '2'],
    ['minNonActiveRevisions: 2000', '2000', '1000, the default'],
  ])('%s', (keys, min, max) => {
    expect(refusal(`revisions: { ${keys} }`)).toEqual([
      expect.stringContaining(
        `revisions.minNonActiveRevisions (${min}) is above revisions.maxNonActiveRevisions (${max})`,
      ),
    ]);
  });

  it('where an override conflicts with the policy', () => {
    const text =
      'revisions: { minNonActiveRevisions: 9 }\noverrides:\n- { match: { name: a }, revisions: { maxNonActiveRevisions: 8 } }';
    expect(refusal(text)).toEqual([expect.stringMatching(/overrides\[0\].revisions: .*\(9\) is above .*\(8\)/)]);
  });
});

describe('a slip never widens a selector', () => {
  it.each([
    ['namespaces: { include: }', 'namespaces.include'],
    ['namespaces: { exclude: kube-system }', 'namespaces.exclude'],
    ['namespaces: { exclude: [Kube-System] }', 'namespaces.exclude[0]'],
    ['namespaces: { exclude: ["a, b"] }', 'namespaces.exclude[0]'],
    ['namespaces: { labels: { team: } }', 'namespaces.labels.team'],
    ['clusters: { exclude: ["arn:aws:eks:eu-west-1:111111111111:cluster/a"] }', 'clusters.exclude[0]'],
    ['overrides: [{ mode: apply }]', 'overrides[0].match'],
    ['overrides: [{ match: , mode: apply }]', 'overrides[0].match'],
    ['overrides: [{ match: { name: }, mode: apply }]', 'overrides[0].match.name'],
    ['overrides: [{ match: { tags: }, mode: apply }]', 'overrides[0].match.tags'],
    ['pods: { dead: { rules: [{ labels: , after: 1h }] } }', 'pods.dead.rules[0].labels'],
    ['pods:\n  dead:\n    rules:\n      -\n', 'pods.dead.rules[0]'],
    ['namespaces: { labels: { __proto__: x } }', 'namespaces.labels.__proto__'],
    ['namespaces: { labels: { <<: { __proto__: x } } }', 'namespaces.labels.__proto__'],
    ['clusters: { tags: { __proto__: x } }', 'clusters.tags.__proto__'],
    ['overrides: [{ match: { tags: { __proto__: x } } }]', 'overrides[0].match.tags.__proto__'],
    ['pods: { dead: { rules: [{ labels: { __proto__: { a: b } } }] } }', 'pods.dead.rules[0].labels.__proto__'],
  ])('%j is refused', (text, key) => {
    expect(refusal(text)).toEqual([expect.stringContaining(`: ${key}: `)]);
  });
});

describe('limits on a document', () => {
  it.each([
    ['an alias bomb', ALIAS_BOMB, /aliases cannot be expanded/],
    ['an alias that holds itself', 'pods: &a { <<: *a }', /aliases cannot be expanded/],
    ['many aliases', `a: &a x\nb: [${'*a,'.repeat(101)}]`, /more than 100 aliases/],
    ['deeply nested brackets', '['.repeat(200_000), /nested far deeper/],
    ['deeply nested lists', '- '.repeat(200_000), /nested far deeper/],
    ['many stars', 'namespaces: { include: ["*a*a*a*a*a*"] }', /at most 5 stars/],
    ['many overrides', `overrides: [${'{ match: {} },'.repeat(501)}]`, /more than 500 overrides/],
  ])('refuses %s', (_, text, problem) => {
    expect(refusal(text)).toEqual([expect.stringMatching(problem)]);
  });

  it('admits 100 aliases', () => {
    const text = `namespaces: { include: [&a shop], exclude: [${'*a,'.repeat(100)}] }`;
    expect(settingsOf(text).namespaces.exclude).toEqual(Array(100).fill('shop'));
  });

  it('counts the problems beyond the first hundred', () => {
    const problems = refusal(Array.from({ length: 150 }, (_, at) => `key${at}: 1`).join('\n'));
    expect(problems.slice(99)).toEqual([expect.stringContaining('key99'), 'and 50 more']);
  });
});
