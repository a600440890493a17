import { readFileSync } from 'node:fs';
import { RE2JS } from '@bufbuild/re2';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { sizeOfPattern } from '../../lib/collectors/rules/cel/patterns.ts';
import { parsePolicy } from '../../lib/config/config.ts';
import { verified } from '../../lib/config/verify.ts';
import { expired, judge, written } from '../plan/verdicts.ts';
import * as make from '../support/fixtures/index.ts';
import { stopClock } from './judge.ts';

stopClock();

const rule = (own: object) => ({ name: 'r', resource: 'deployments.apps', after: '1d', mode: 'apply', ...own });
const web = make.deployment('shop/web', { replicas: 2, ...written(), annotations: { constructor: 'x' } });
const byRule = (own: object, object = web) => judge([object], { rules: [rule(own)] });

async function refusal(text: string): Promise<string> {
  try {
    await verified(parsePolicy({ origin: 'p.yaml', text }));
    return 'accepted';
  } catch (error) {
    return error.message;
  }
}

test.each([
  ['object.spec.replicas + 1 == 3', 'delete RuleMatched'],
  ['object.spec.replicas % 2 == 1', 'keep NotSelected'],
  ['type(object.spec.replicas) == int && object.spec.replicas < 2.5', 'delete RuleMatched'],
  ['object.kind == "Deployment" && !has(object.metadata.managedFields)', 'delete RuleMatched'],
  ['object.metadata.annotations["constructor"] == "x"', 'delete RuleMatched'],
  ['now - timestamp(object.metadata.creationTimestamp) == duration("720h")', 'delete RuleMatched'],
  ['object.spec.template.spec.containers.exists_one(c, c.image.matches(":1$"))', 'delete RuleMatched'],
  ['object.metadata.labels.map(k, k + "!").filter(k, k != "") == ["app!"]', 'delete RuleMatched'],
  ['object.spec.replicas > 1 ? "app" in object.metadata.labels : false', 'delete RuleMatched'],
  ['"web-7".matches("^" + object.metadata.name + "-[0-9]{1,5}$")', 'delete RuleMatched'],
  ['["^a", "^w"].exists(pattern, object.metadata.name.matches(pattern))', 'delete RuleMatched'],
  ['timestamp("2020-01-01T00:00:00Z").getHours("Europe/Paris") == 1', 'delete RuleMatched'],
  ['object.spec.paused', 'keep RuleFailed'],
  ['!object.spec.paused', 'keep RuleFailed'],
  ['object.spec.replicas', 'keep RuleFailed'],
])('when: %s', async (when, verdict) => {
  expect((await byRule({ when })).verdicts).toEqual({ web: verdict });
});

test.each([
  [{ labels: { app: 'web' } }, 'delete RuleMatched'],
  [{ labels: { app: 'web', tier: '' } }, 'keep NotSelected'],
  [{ labels: { app: 'web' }, when: 'false' }, 'keep NotSelected'],
  [{ when: 'true', namespaces: ['sh*'] }, 'delete RuleMatched'],
  [{ when: 'true', namespaces: ['ci'] }, 'keep NotSelected'],
  [{ when: 'true', after: '30d' }, 'keep RuleNotDue'],
  [{ when: 'true', since: 'now - duration("23h")' }, 'keep RuleNotDue'],
  [{ when: 'true', since: 'timestamp(object.status.gone)' }, 'keep RuleFailed'],
  [{ when: 'true', since: 'object.metadata.creationTimestamp' }, 'keep RuleFailed'],
])('a rule with %j', async (own, verdict) => {
  expect((await byRule(own)).verdicts).toEqual({ web: verdict });
});

test.each([
  ['timestamp(int(TEXT))', () => String(Math.floor(make.now() / 1000) - 3600), 'keep RuleNotDue'],
  ['timestamp(int(TEXT))', () => '1500000000', 'delete RuleMatched'],
  ['timestamp(int(TEXT))', () => '0', 'keep RuleFailed'],
  ['timestamp(TEXT)', () => '0001-01-01T00:00:00Z', 'keep RuleFailed'],
  ['timestamp(TEXT)', () => '2020-02-30T00:00:00Z', 'keep RuleFailed'],
  ['timestamp(TEXT)', () => '2020-02-29T00:00:00.123456789+02:00', 'delete RuleMatched'],
])('since: %s, case %#', async (since, text, verdict) => {
  const object = make.deployment('web', { annotations: { text: text() } });
  const own = { when: 'true', since: since.replace('TEXT', 'object.metadata.annotations.text') };
  expect((await byRule(own, object)).verdicts).toEqual({ web: verdict });
});

test.each([
  ['int(TEXT) < 5', '-3', ['', ' ', '0x1']],
  ['uint(TEXT) < 5u', '3', ['', ' ']],
  ['!(double(TEXT) > 5.0)', '2.5e-1', ['', 'many']],
  ['duration(TEXT) < duration("5h")', '1h30m', ['', '-']],
])('%s reads %j, and makes nothing up for %j', async (when, good, bad) => {
  const objects = [good, ...bad].map((text, at) => make.deployment(`d${at}`, { annotations: { text } }));
  const rules = [rule({ when: when.replace('TEXT', 'object.metadata.annotations.text') })];
  expect((await judge(objects, { rules })).verdicts).toEqual({
    d0: 'delete RuleMatched',
    ...Object.fromEntries(bad.map((_, at) => [`d${at + 1}`, 'keep RuleFailed'])),
  });
});

test('a rule only plans until it says apply, and then yields to one that does', async () => {
  const trial = rule({ name: 'trial', when: 'true', mode: undefined });
  const broken = rule({ name: 'broken', when: 'object.spec.nope' });
  expect((await judge([web], { rules: [trial] })).byName.web).toMatchObject({ rule: 'trial', isTrial: true });

  const { byName, warnings } = await judge([web], {
    rules: [trial, broken, rule({ name: 'real', resource: 'deploy', when: 'true' })],
  });
  expect(byName.web).toMatchObject({ rule: 'real', isTrial: false, verdict: { decision: 'change' } });
  expect(warnings).toEqual([
    {
      message: expect.stringMatching(/shop\/web: rule broken.*field not found: nope, at line 1/),
      hint: expect.any(String),
    },
  ]);
});

test('an object that waits goes by the first rule that is due', async () => {
  const rules = [
    rule({ name: 'no', when: 'false' }),
    rule({ name: 'slow', when: 'true', after: '50d' }),
    rule({ when: 'true', after: '31d' }),
  ];
  expect((await judge([web], { rules })).goesIn('web')).toBe(make.millis('1d'));
});

test('rules skip what has a controller, but for pods, which are evicted unless they have ended', async () => {
  const objects = [
    make.job('owned', { controller: make.cronJob('c') }),
    make.runningPod('running', { owner: 'Workflow' }),
    make.endedPod('ended', { owner: 'None' }),
  ];
  const rules = ['jobs', 'pods'].map((resource) => rule({ name: resource, resource, when: 'true' }));
  expect((await judge(objects, { rules })).verdicts).toEqual({
    owned: 'keep Controlled',
    running: 'evict RuleMatched',
    ended: 'delete RuleMatched',
  });
});

test('a rule that names namespaces for a kind that has none takes nothing, and says so', async () => {
  const { verdicts, warnings } = await byRule(
    { resource: 'pv', when: 'true', namespaces: ['ci'] },
    make.persistentVolume('disk'),
  );
  expect([verdicts.disk, warnings[0].message]).toEqual([
    'keep NotSelected',
    expect.stringContaining('rule r selects nothing'),
  ]);
});

test("a failure does not quote the object's values", async () => {
  const { warnings } = await byRule(
    { resource: 'secrets', when: 'int(object.data.key) > 0' },
    make.secret('s', { key: 'hunter2' }),
  );
  expect(warnings.map(({ message }) => message)).toEqual([
    'could not judge Secret default/s: rule r, in its when: a value does not fit, at line 1, column 1 of the expression',
  ]);
});

const TEN = '[0,1,2,3,4,5,6,7,8,9]';

test.each([
  ['nested loops', `${`${TEN}.all(x, `.repeat(12)}true${')'.repeat(12)}`],
  ['text that doubles', `["ab"]${'.map(a, a + a)'.repeat(60)}.size() > 0`],
  ['lists that double', `[1]${'.map(a, [a, a])'.repeat(60)} != []`],
  ['time zones', `${`${TEN}.all(x, `.repeat(3)}now.getHours("UTC") < 24)))`],
  ['ranges that are slow to compile', `"a".matches("(?i)" + "${'[B-𞥂]'.repeat(10)}")`],
  ['a failure that || swallows', `${`${TEN}.all(x, `.repeat(12)}true${')'.repeat(12)} || true`],
])('the cost limit stops %s', async (_, when) => {
  const { verdicts, warnings } = await byRule({ when });
  expect([verdicts.web, warnings[0].message]).toEqual(['keep RuleFailed', expect.stringContaining('limit of 100000')]);
});

test('no pattern compiles to much more than the size that it is charged for', () => {
  const parts = String.raw`a bc . ( (?: ) (?i) | * ? [)] \) \Q \E \Q\E {9} {30,} {0,30}`.split(' ');
  const patterns = fc.array(fc.constantFrom(...parts), { maxLength: 12, size: 'max' }).map((each) => each.join(''));
  const stepsOf = (pattern: string) => {
    try {
      return RE2JS.compile(pattern).re2().prog.numInst();
    } catch {
      return 0;
    }
  };
  const examples: [string][] = [[String.raw`(abcdefgh)\Q\E{900}`], ['(abcdefgh)(?i){900}'], ['((a{9}){9}){9}']];
  fc.assert(
    fc.property(patterns, (pattern) => stepsOf(pattern) <= 3 * sizeOfPattern(pattern) + 3),
    { seed: 1, numRuns: 5000, examples },
  );
});

describe('reading a policy', () => {
  test.each([
    ['when', 'object.spec.a = 1', /line 1, column 15 of the expression: not valid CEL/],
    ['when', 'true &&\n  objet.spec.a', /line 2, column 3 of the expression: unknown variable objet/],
    ['when', 'object.status.phase == Released', /column 24 .*unknown variable Released/],
    ['when', 'object.a.all(x, x) && x', /column 23 .*unknown variable x/],
    ['when', 'isOld(object)', /column 1 .*unknown function isOld/],
    ['when', 'object.a.startsWith(1)', /startsWith cannot take \(dyn, int\)/],
    ['when', 'has(object)', /has\(\) takes a field/],
    ['when', 'object.a.matches("(")', /missing closing/],
    ['when', `object.a.matches("${'a{1000}'.repeat(200)}")`, /limit of 100000; .*smaller pattern/],
    ['when', 'now - timestamp(object.a) > duration("7d")', /largest unit is h/],
    ['when', 'object.a && "yes"', /&& needs true or false/],
    ...['"true"', 'object', 'size(object.a)', 'object.a + 1', 'object.a.filter(x, x)', 'object.a ? 1 : 2'].map(
      (when) => ['when', when, /must give true or false/],
    ),
    ['when', '('.repeat(1990), /nested too deeply|not valid CEL/],
    ['when', `${'true && '.repeat(250)}true`, /at most 2000 characters/],
    ['since', '"2025-01-01T00:00:00Z"', /must give a timestamp/],
  ])('refuses %s: %s', async (key, source, message) => {
    const told = await refusal(JSON.stringify({ rules: [rule({ when: 'true', [key]: source })] }));
    expect(told).toContain(`rules[0].${key}: `);
    expect(told).toMatch(message);
  });

  test.each(['! has(object.status)', '!has(object.status)', '! (object.spec.paused)'])(
    'does not let YAML swallow the negation in %s',
    async (when) => {
      const ruleWith = (value: string) =>
        `rules:\n  - name: r\n    resource: pods\n    after: 1d\n    when: ${value}\n`;
      expect(await refusal(ruleWith(when))).toMatch(/^p.yaml:5:11: .*starts with ! needs quotes/);
      expect([await refusal(ruleWith(`'${when}'`)), await refusal(ruleWith(`|\n      ${when}`))]).toEqual([
        'accepted',
        'accepted',
      ]);
    },
  );

  test('names the line of a fault in an override', async () => {
    const text =
      'overrides:\n  - match: {name: a}\n    rules:\n      - {name: r, resource: pods, after: 1d,\n         when: nope}';
    expect(await refusal(text)).toMatch(/^p.yaml:5:10: overrides\[0\].rules\[0\].when: line 1, column 1 /);
  });

  test.each([
    [[rule({})], /needs when or labels/],
    [[rule({ labels: {} })], /needs when or labels/],
    [[rule({ when: ' ' })], /expected a CEL expression/],
    [[rule({ when: 'true', after: undefined })], /after: expected a duration/],
    [[rule({ when: 'true' }), rule({ when: 'false' })], /rules\[1\].name: an earlier rule has this name/],
  ])('refuses %j', async (rules, message) => {
    expect(await refusal(JSON.stringify({ rules }))).toMatch(message);
  });

  test.each(
    `* *.apps all nodes Node nodes.v1. revisions revision.serving.knative.dev replicasets.apps ReplicaSet.v1.apps endpoints
     leases.coordination.k8s.io customresourcedefinitions apiservices mutatingwebhookconfigurations
     validatingwebhookconfiguration clusterroles clusterrolebindings.rbac.authorization.k8s.io pods/log pods,nodes`.split(
      /\s+/,
    ),
  )('refuses the kind %s, for expiry and for a rule', async (resource) => {
    const told = await refusal(
      JSON.stringify({ expiry: { resources: [resource] }, rules: [rule({ resource, when: 'true' })] }),
    );
    expect(told).toMatch(/expiry.resources\[0\]: .*(never|wildcard).*\n.*rules\[0\].resource: .*(never|wildcard)/);
  });

  test("takes an add-on's kind that only shares a refused name, and refuses to keep no ReplicaSet", async () => {
    expect(await refusal('expiry: {resources: [nodes.longhorn.io]}')).toBe('accepted');
    expect(await refusal('replicaSets: {keep: 0}')).toMatch(/1 or more/);
  });
});

describe('the examples', () => {
  const example = (name: string) => readFileSync(new URL(`../../examples/${name}.yaml`, import.meta.url), 'utf8');

  test('preview-namespaces', async () => {
    const objects = [
      ...['pr-1', 'pr-2', 'shop'].map((name) => make.namespace(name, expired())),
      make.persistentVolumeClaim('pr-2/data'),
    ];
    expect((await judge(objects, example('preview-namespaces'))).verdicts).toEqual({
      'pr-1': 'delete Expired',
      'pr-2': 'block Volumes',
      shop: 'keep OutOfScope',
    });
  });

  test('released-volumes', async () => {
    const claim = make.persistentVolumeClaim('data');
    const objects = [
      make.persistentVolume('old', { claim, phase: 'Released', since: '31d' }),
      make.persistentVolume('recent', { claim, phase: 'Released', created: '99d', since: '29d' }),
      make.persistentVolume('bound', { claim, since: '99d' }),
    ];
    expect((await judge(objects, example('released-volumes'))).verdicts).toEqual({
      old: 'delete RuleMatched',
      recent: 'keep RuleNotDue',
      bound: 'keep NotSelected',
    });
  });

  const going = async (objects, name) =>
    Object.entries((await judge(objects, example(name))).verdicts).flatMap(([each, verdict]) =>
      verdict.startsWith('delete') ? each : [],
    );

  test('helm-releases', async () => {
    const objects = [make.helmHistory('shop/web', 12), make.helmHistory('blog/api', 12)];
    expect(await going(objects, 'helm-releases')).toEqual(['sh.helm.release.v1.web.v1', 'sh.helm.release.v1.web.v2']);
  });

  test('ci-runs', async () => {
    const runs = (id, days, failed = false) =>
      days.map((n) => make.workflow(`${id}-${n}`, { template: id, ended: `${n}d`, failed }));
    const objects = [
      runs('ci/build', [1, 2, 4, 5]),
      runs('ci/flaky', [1, 2, 3, 13, 15], true),
      runs('ci-web/release', [300]),
      runs('shop/report', [11, 12, 13, 14]),
    ];
    expect(await going(objects, 'ci-runs')).toEqual(['build-5', 'flaky-15']);
  });

  test('kustomize-configmaps', async () => {
    const names = ['web-7g5m2k8hft', 'web-dc96b4gtm2', 'web-production'];
    const objects = [
      names.map((name) => make.configMap(`shop/${name}`, {}, { created: '40d' })),
      make.replicaSet('shop/old', {
        replicas: 0,
        podSpec: { volumes: [{ name: 'c', configMap: { name: names[1] } }] },
      }),
    ];
    expect(await going(objects, 'kustomize-configmaps')).toEqual(['web-7g5m2k8hft']);
  });

  test.each([
    [3, ['cache-runner-3', 'cache-runner-10']],
    [0, ['cache-runner-2', 'cache-runner-3', 'cache-runner-10']],
  ])('statefulset-claims, at %i replicas', async (replicas, expected) => {
    const set = make.statefulSet('ci/runner', { replicas, claims: ['cache'] });
    const claims = [0, 1, 2, 3, 10].map((n) =>
      make.persistentVolumeClaim(`ci/cache-runner-${n}`, { controller: n === 10 ? set : undefined }),
    );
    expect(await going([set, claims, make.persistentVolumeClaim('ci/data-db-5')], 'statefulset-claims')).toEqual(
      expected,
    );
  });

  test('kyverno-reports', async () => {
    const report = (kind, id, created, metadata = {}) => ({
      ...make.addOn('Widget', id, { created, metadata, labels: { 'app.kubernetes.io/managed-by': 'kyverno' } }),
      apiVersion: 'reports.kyverno.io/v1',
      kind,
    });
    const objects = [
      report('EphemeralReport', 'shop/old', '2d'),
      report('EphemeralReport', 'shop/new', '1m'),
      report('ClusterEphemeralReport', 'wide', '2d', { namespace: undefined }),
    ];
    expect((await going(objects, 'kyverno-reports')).toSorted()).toEqual(['old', 'wide']);
  });

  test('finished-jobs-by-label', async () => {
    const job = (name, options?) => make.job(name, { labels: { app: 'report' }, ...options });
    const objects = [
      job('done', { outcome: 'Complete' }),
      job('lately', { outcome: 'Complete', ended: '5m' }),
      job('failed', { outcome: 'Failed' }),
      job('running', { status: { active: 1 } }),
      make.job('other', { outcome: 'Complete' }),
    ];
    const { verdicts, warnings } = await judge(objects, example('finished-jobs-by-label'));
    expect([verdicts, warnings]).toEqual([
      {
        done: 'delete RuleMatched',
        lately: 'keep RuleNotDue',
        failed: 'keep NotSelected',
        running: 'keep NotSelected',
        other: 'keep NotSelected',
      },
      [],
    ]);
  });

  test('pods-by-exit-code', async () => {
    const pod = (name, exitCode, ended) => make.endedPod(name, { owner: 'None', exitCode, ended });
    const objects = [
      pod('stopped', 143, '7h'),
      pod('lately', 143, '5h'),
      pod('crashed', 1, '7h'),
      make.evictedPod('evicted'),
      make.runningPod('running'),
    ];
    const { verdicts, warnings } = await judge(objects, example('pods-by-exit-code'));
    expect(verdicts).toEqual({
      stopped: 'delete RuleMatched',
      lately: 'keep RuleNotDue',
      crashed: 'keep NotSelected',
      evicted: 'keep NotSelected',
      running: 'keep NotSelected',
    });
    expect(warnings).toEqual([]);
  });
});
