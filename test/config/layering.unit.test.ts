import { describe, expect, it } from 'vitest';
import { hasAll } from '../../lib/base/match.ts';
import { listSettings, resolveSettings } from '../../lib/config/resolve.ts';
import { planRun } from '../../lib/fleet/run.ts';
import { newStamp } from '../../lib/fleet/start.ts';
import { parameters, plain, policy, problemsOf, PROD, settingsOf } from './read.ts';

const overriding = (base: string, override: string) => `${base}\noverrides: [{ match: { name: prod }, ${override} }]`;

describe('the order of layers', () => {
  // Listed against the order in which they apply.
  const config = parameters({
    'clusters/111111111111/eu-west-1/prod': 'limits: { maxChanges: 5 }\nmode: apply',
    'clusters/prod': 'limits: { maxChanges: 4 }\nmode: plan',
    policy: `
      mode: plan
      limits: { maxChanges: 1, concurrency: 7 }
      overrides:
        - { match: { name: "p*" }, limits: { maxChanges: 2 }, mode: apply }
        - { match: { name: "pr*" }, limits: { maxChanges: 3 } }`,
  });

  it.each([
    [{ name: 'dev' }, 1, 'plan'],
    [{ name: 'pay' }, 2, 'apply'],
    [{ name: 'prod-2' }, 3, 'apply'],
    [{ account: '222222222222' }, 4, 'plan'],
    [{ region: 'us-east-1' }, 4, 'plan'],
    [{}, 5, 'apply'],
  ])('lets the last win for %j', (cluster, maxChanges, mode) => {
    const { settings } = resolveSettings(config, { ...PROD, ...cluster });
    expect(settings).toMatchObject({ mode, limits: { maxChanges, concurrency: 7, abortAbove: 'disabled' } });
  });

  it('knows where each setting came from', () => {
    const { settings, layers } = resolveSettings(config, { ...PROD, name: 'pay' });
    expect(Object.fromEntries(listSettings(settings, layers).map(({ key, origin }) => [key, origin]))).toMatchObject({
      'limits.maxChanges': '/kubesweep/policy overrides[0]',
      'limits.concurrency': '/kubesweep/policy',
      'limits.abortAbove': 'default',
    });
  });
});

describe('merging', () => {
  it('merges maps at every depth', () => {
    const text = overriding(
      'pods: { dead: { after: 2h } }\nnamespaces: { labels: { a: x, b: x } }',
      'pods: { dead: { disrupted: false } }, namespaces: { labels: { b: y } }',
    );
    expect(plain(settingsOf(text))).toMatchObject({
      pods: { dead: { after: '2h', disrupted: false } },
      namespaces: { labels: { a: 'x', b: 'y' } },
    });
  });

  it('replaces lists, also with an empty one', () => {
    const text = overriding(
      'namespaces: { include: [a] }\npods: { dead: { rules: [{ phase: Failed }] } }',
      'namespaces: { include: [b] }, pods: { dead: { rules: [] } }',
    );
    expect(settingsOf(text)).toMatchObject({ namespaces: { include: ['b'] }, pods: { dead: { rules: [] } } });
  });

  it.each([
    ['namespaces: { exclude: [b, a] }', ['a', 'b']],
    ['namespaces: { exclude: [] }', ['a']],
    ['namespaces: { exclude: }', ['a']],
    ['namespaces: { labels: {} }', ['a']],
    ['namespaces: ', ['a']],
  ])('only adds to namespaces.exclude under %j', (top, exclude) => {
    const base = 'namespaces: { exclude: [a], labels: { team: x } }';
    const expected = { include: ['*'], exclude, labels: { team: 'x' } };
    expect(settingsOf(overriding(base, top)).namespaces).toEqual(expected);
    expect(resolveSettings(parameters({ policy: base, 'clusters/prod': top }), PROD).settings.namespaces).toEqual(
      expected,
    );
  });

  it('refuses bounds that conflict only for the cluster that two overrides match', () => {
    const text = `overrides:
      - { match: { name: "p*" }, revisions: { minNonActiveRevisions: 90 } }
      - { match: { name: "*d" }, revisions: { maxNonActiveRevisions: 30 } }`;
    expect(settingsOf(text, { name: 'old' }).revisions.maxNonActiveRevisions).toBe(30);
    expect(problemsOf(() => settingsOf(text))).toEqual([
      expect.stringMatching(/^cluster prod .*\(90\) is above .*\(30\)/),
    ]);
  });

  it('takes a maximum that only an earlier override makes possible', () => {
    const text = `overrides:
      - { match: { name: "p*" }, revisions: { minNonActiveRevisions: 1 } }
      - { match: { name: prod }, revisions: { maxNonActiveRevisions: 2 } }`;
    expect(settingsOf(text).revisions).toMatchObject({ minNonActiveRevisions: 1, maxNonActiveRevisions: 2 });
  });
});

describe.each(['constructor', 'toString', 'hasOwnProperty', 'prototype'])('a label or tag called %s', (key) => {
  it('still narrows the namespaces under an override', () => {
    const text = overriding(`namespaces: { labels: { ${key}: x } }`, 'namespaces: { labels: { a: b } }');
    const { labels } = settingsOf(text).namespaces;
    expect([hasAll(labels, { a: 'b' }), hasAll(labels, { a: 'b', [key]: 'x' })]).toEqual([false, true]);
  });

  it('matches only the clusters that have it', () => {
    const text = `overrides: [{ match: { tags: { ${key}: x } }, mode: apply }]`;
    expect([settingsOf(text).mode, settingsOf(text, { tags: { [key]: 'x' } }).mode]).toEqual([undefined, 'apply']);
  });
});

describe('matching an override', () => {
  const configWith = (match: string) => policy(`overrides: [{ match: ${match}, limits: { maxChanges: 1 } }]`);

  it.each([
    ['{ name: "pr?d", account: 111111111111, region: "eu-*", status: active }', true],
    ['{ name: pro }', false],
    ['{ name: prod, region: "us-*" }', false],
    ['{ status: DELETING }', false],
    ['{ tags: { env: prod } }', true],
    ['{ tags: { env: "p*" } }', false],
    ['{ tags: { env: prod, team: shop } }', false],
  ])('%s: %s', (match, isMatched) => {
    const { settings } = resolveSettings(configWith(match), { ...PROD, tags: { env: 'prod' } });
    expect(settings.limits.maxChanges).toBe(isMatched ? 1 : 5000);
  });

  const jobOfContext = (match: string) =>
    planRun(newStamp(), configWith(match), { targets: [{ identity: { name: 'prod' } }] }, { defaultMode: 'apply' })
      .sweeps[0];

  it.each([
    '{ tags: { a: b } }',
    '{ name: prod, status: DELETING }',
    '{ account: 111111111111 }',
    '{ region: "eu-*" }',
  ])('only plans, with a warning, where %s cannot be decided for a context', (match) => {
    expect(jobOfContext(match)).toMatchObject({
      mode: 'plan',
      settings: { limits: { maxChanges: 5000 } },
      warnings: [{ message: expect.stringContaining('p.yaml overrides[0]') }],
    });
  });

  it('applies where what is known already rules the override out', () => {
    expect(jobOfContext('{ name: dev, tags: { a: b } }')).toMatchObject({ mode: 'apply', warnings: [] });
  });
});
