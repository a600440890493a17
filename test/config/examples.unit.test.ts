import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { isSelected } from '../../lib/base/match.ts';
import { judgePod } from '../../lib/collectors/pods/judge.ts';
import { futileSettings } from '../../lib/config/advice.ts';
import { podSchema } from '../../lib/kube/objects/pod.ts';
import { endedPod, evictedPod, stuckPod, type Fixture } from '../support/fixtures/index.ts';
import { plain, policy, settingsOf } from './read.ts';

const root = new URL('../../', import.meta.url);
const read = (file: string) => readFileSync(new URL(file, root), 'utf8');
const example = (name: string) => read(`examples/${name}.yaml`);

/** The names of the pods that an example would delete, on nodes that are alive. */
function collected(name: string, pods: Fixture[]) {
  const settings = settingsOf(example(name));
  return pods
    .map((pod) => podSchema.parse({ ...pod, metadata: { ...pod.metadata, resourceVersion: '1' } }))
    .filter(({ metadata }) => isSelected(settings.namespaces, metadata.namespace ?? ''))
    .filter(
      (pod) =>
        judgePod(pod, settings.pods, { now: Date.now(), outage: undefined, nodeIsDead: false }).decision === 'change',
    )
    .map(({ metadata }) => metadata.name);
}

describe('the examples', () => {
  const policies = readdirSync(new URL('examples', root)).filter((file) => file.endsWith('.yaml'));

  it.each(policies)('%s fits a standard parameter and has no futile setting', (file) => {
    const text = read(`examples/${file}`);
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(4096);
    expect(text).not.toMatch(/\{\{.*\}\}/s);
    expect(futileSettings(settingsOf(text))).toEqual([]);
  });

  it('cautious takes only pods evicted over a day ago', () => {
    const pods = [
      evictedPod('shop/old', { ended: '25h' }),
      evictedPod('shop/recent', { ended: '23h' }),
      evictedPod('kube-system/system', { ended: '9d' }),
      endedPod('shop/crashed', { ended: '9d', disrupted: true }),
      stuckPod('shop/stuck', { deleted: '9d' }),
    ];
    expect(collected('cautious', pods)).toEqual(['old']);
    expect(settingsOf(example('cautious'))).toMatchObject({ revisions: { enabled: false }, nodes: { enabled: false } });
  });

  it('gardener sweeps kube-system at once, and everything during a teardown', () => {
    const pods = [
      evictedPod('kube-system/evicted', { ended: '1m', owner: 'None' }),
      stuckPod('kube-system/stuck', { deleted: '6m' }),
      evictedPod('shop/elsewhere'),
    ];
    expect(collected('gardener', pods)).toEqual(['evicted', 'stuck']);
    for (const cluster of [{ status: 'DELETING' }, { tags: { teardown: 'true' } }]) {
      expect(settingsOf(example('gardener'), cluster).namespaces).toEqual({ include: ['*'], exclude: [], labels: {} });
    }
  });

  it('knative-legacy judges only Revisions, by their pins', () => {
    expect(plain(settingsOf(example('knative-legacy')))).toMatchObject({
      revisions: {
        enabled: true,
        strategy: 'lastPinned',
        lastPinned: { createDelay: '1d', timeout: '15h', minimumGenerations: 1 },
      },
      pods: { enabled: false },
      nodes: { enabled: false },
    });
  });

  it('batch-pods takes finished batch pods, and keeps drivers and recent failures', () => {
    const done = { owner: 'None', phase: 'Succeeded', ended: '7h' } as const;
    const pods = [
      endedPod('etl-a/done', done),
      endedPod('etl-a/just-done', { ...done, ended: '5h' }),
      endedPod('etl-a/of-a-job', { ...done, owner: 'Job' }),
      endedPod('etl-a/driver', { ...done, ended: '20d', labels: { 'spark-role': 'driver' } }),
      endedPod('etl-a/failed', { ...done, phase: 'Failed', ended: '2d' }),
      endedPod('etl-a/failed-long-ago', { ...done, phase: 'Failed', ended: '4d' }),
      endedPod('shop/executor', { ...done, owner: 'Pod', ended: '2h', labels: { 'spark-role': 'executor' } }),
      endedPod('shop/elsewhere', done),
      evictedPod('shop/evicted'),
    ];
    expect(collected('batch-pods', pods)).toEqual(['done', 'failed-long-ago', 'executor', 'evicted']);
  });

  it('fleet applies by environment, and only observes one account', () => {
    const text = example('fleet');
    expect(policy(text).fleet).toMatchObject({ accounts: ['organization'], tags: { kubesweep: 'enabled' } });
    const [dev, prod] = [{ tags: { environment: 'dev' } }, { tags: { environment: 'prod' } }];
    expect(
      plain([{}, dev, prod, { ...prod, account: '333333333333' }].map((cluster) => settingsOf(text, cluster))),
    ).toMatchObject([
      { mode: 'plan' },
      { mode: 'apply', pods: { dead: { after: '10m' } } },
      { mode: 'apply', limits: { maxChanges: 500 }, revisions: { retainSinceLastActiveTime: '14d' } },
      { mode: 'plan' },
    ]);
  });
});
