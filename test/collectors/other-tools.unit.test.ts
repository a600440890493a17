import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { futileSettings } from '../../lib/config/advice.ts';
import { verified } from '../../lib/config/verify.ts';
import { policy, settingsOf } from '../config/read.ts';
import { judge, written } from '../plan/verdicts.ts';
import * as make from '../support/fixtures/index.ts';

const page = readFileSync(new URL('../../docs/other-tools.md', import.meta.url), 'utf8');

/** Each policy on the page starts with a comment that names what it replaces. */
const policies = new Map(
  [...page.matchAll(/^```yaml\n((?:# ([\w-]+):)?.*?)^```/gms)].map(([, text, tool]) => [tool, text]),
);

const ALWAYS = [
  make.namespace('shop'),
  make.namespace('kube-system'),
  make.node('node-1'),
  make.runningPod('shop/bystander', { owner: 'None' }),
  make.job('shop/running'),
];
const web = make.replicaSet('shop/web');
const batch = make.job('shop/batch');
const nightly = make.cronJob('shop/nightly');
const done = { outcome: 'Complete' } as const;
const weekly = { labels: { restart: 'weekly' } };
const crashing = { controller: web, trouble: 'CrashLoopBackOff' };
const janitorTtl = (ttl: string) => ({ annotations: { 'janitor/ttl': ttl }, ...written() });
const kyvernoTtl = (ttl: string) => ({ labels: { 'cleanup.kyverno.io/ttl': ttl }, ...written() });
const trial = { labels: { stage: 'trial' } };

/**
 * The other tools do not run here. `both` and `neither` follow from their manuals and source, and `spared` is what the
 * page says that only they would take.
 */
const CASES: Record<string, Record<'both' | 'neither' | 'spared', make.Fixture[]>> = {
  'kube-janitor': {
    both: [
      make.namespace('demo', janitorTtl('7d')),
      make.deployment('shop/dated', { annotations: { 'janitor/expires': '2020-01-17' }, ...written() }),
      make.deployment('shop/pr-1', { created: '5h' }),
    ],
    neither: [
      make.deployment('shop/pr-2', { created: '3h' }),
      make.deployment('shop/pr-3', janitorTtl('forever')),
      make.deployment('shop/young', janitorTtl('8w')),
      make.deployment('kube-system/dns', janitorTtl('1d')),
    ],
    spared: [make.deployment('shop/just-marked', { ...janitorTtl('1d'), ...written('5m') })],
  },
  RemoveFailedPods: {
    both: [
      make.endedPod('shop/crashed', { controller: web }),
      make.evictedPod('shop/evicted', { controller: web }),
      make.endedPod('shop/of-an-operator', { owner: 'Workflow' }),
    ],
    neither: [
      web,
      batch,
      make.evictedPod('shop/of-a-job', { controller: batch }),
      make.endedPod('shop/young', { controller: web, created: '30m', ended: '20m' }),
      make.runningPod('shop/healthy', { controller: web }),
    ],
    spared: [make.endedPod('shop/just-ended', { controller: web, ended: '5m' })],
  },
  PodLifeTime: {
    both: [make.failingPod('shop/crashing', crashing), make.runningPod('shop/old', { controller: web, ...weekly })],
    neither: [
      web,
      make.failingPod('shop/pulling', { controller: web }),
      make.runningPod('shop/young', { controller: web, created: '6d', ...weekly }),
      make.runningPod('shop/bare', { owner: 'None', ...weekly }),
      make.runningPod('shop/unlabelled', { controller: web }),
    ],
    spared: [make.failingPod('shop/first-crash', { ...crashing, since: '1m' })],
  },
  Kyverno: {
    both: [
      make.configMap('shop/scratch', {}, kyvernoTtl('2d')),
      make.runningPod('shop/debug', { owner: 'None', ...kyvernoTtl('2020-01-17') }),
      make.deployment('shop/idle', { replicas: 0, ...trial }),
    ],
    neither: [
      web,
      make.configMap('shop/young', {}, kyvernoTtl('8w')),
      make.deployment('shop/busy', trial),
      make.deployment('shop/parked', { replicas: 0 }),
    ],
    spared: [
      make.runningPod('shop/copy', { controller: web, ...kyvernoTtl('2d') }),
      make.configMap(
        'shop/parent',
        {},
        {
          ...kyvernoTtl('2d'),
          annotations: { 'cleanup.kyverno.io/propagation-policy': 'Orphan' },
        },
      ),
    ],
  },
  'kube-cleanup-operator': {
    both: [
      make.job('shop/import', { ...done, ended: '20m' }),
      make.job('shop/nightly-29000000', { ...done, controller: nightly, created: '2d' }),
      make.evictedPod('shop/evicted', { controller: web, ended: '20m' }),
      make.endedPod('shop/orphan', { owner: 'None', exitCode: 0, ended: '2h' }),
      make.failingPod('shop/pending', { controller: web, trouble: 'Unschedulable' }),
    ],
    neither: [
      web,
      nightly,
      make.job('shop/just-done', { ...done, ended: '10m' }),
      make.job('shop/failed', { outcome: 'Failed' }),
      make.endedPod('shop/young-orphan', { owner: 'None', ended: '30m' }),
      make.failingPod('shop/pulling'),
    ],
    spared: [
      make.job('shop/nightly-29001440', { ...done, controller: nightly, created: '1d' }),
      make.job('shop/migrate', { ...done, annotations: { 'helm.sh/hook': 'pre-upgrade' } }),
    ],
  },
};

test('every policy on the page has its cases', () => {
  expect(page.match(/^```yaml/gm)).toHaveLength(policies.size);
  expect([...policies.keys()]).toEqual(Object.keys(CASES));
});

test.for(Object.entries(CASES))(
  'the policy for %s takes what the page says',
  async ([tool, { both, neither, spared }]) => {
    const text = policies.get(tool)!;
    await verified(policy(text));
    expect(futileSettings(settingsOf(text))).toEqual([]);

    const { byName, errors } = await judge([ALWAYS, both, neither, spared], text, ['pods', 'jobs', 'expiry', 'rules']);
    const taken = Object.values(byName).filter(({ verdict }) => verdict.decision !== 'keep');
    expect(errors).toEqual([]);
    expect(Object.fromEntries(taken.map(({ name, verdict }) => [name, verdict.decision]))).toEqual(
      Object.fromEntries(both.map(({ metadata }) => [metadata.name, 'change'])),
    );
  },
);
