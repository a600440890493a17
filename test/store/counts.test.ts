import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { AwsSession } from '../../lib/aws/session.ts';
import { anyOf } from '../../lib/base/abort.ts';
import type { ArchivedOutcome } from '../../lib/store/archive-format.ts';
import { Archive } from '../../lib/store/archive.ts';
import { saveRunCounts } from '../../lib/store/counts.ts';
import { FolderStore } from '../../lib/store/folder.ts';
import { Manifest } from '../../lib/store/manifest.ts';
import { openStore } from '../../lib/store/open.ts';
import { statusKey } from '../../lib/store/statuses.ts';
import type { Store } from '../../lib/store/store.ts';
import { runJson } from '../cli/helpers.ts';
import { deployment } from '../fleet/deployment.ts';
import { evictedPod, runCli } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { inBucket, inFolder, type RawStore } from './stores.ts';

const plane = await useControlPlane();
const aws = await useLocalAws();
for (const [name, value] of Object.entries(aws.env)) vi.stubEnv(name, value);
const session = new AwsSession(anyOf());
afterAll(() => {
  session.close();
  vi.unstubAllEnvs();
});

const fixture = (path: string) => fileURLToPath(new URL(`fixtures/${path}`, import.meta.url));
const ask = ({ location }: Pick<RawStore, 'location'>, args: string) =>
  runJson([...args.split(' '), '--store', location], { env: aws.env });
const sent = (wanted: string, field: string) =>
  aws.calls.filter(({ action }) => action === wanted).map(({ input }) => String(input[field]).replace('team/a/', ''));

function setClock(time: string) {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date(time) });
  onTestFinished(() => void vi.useRealTimers());
}

/** Archives pods by `namespace/name`. Gives the function that records their outcomes. */
async function save(store: Store, runId: string, cluster: string, outcomes: Record<string, ArchivedOutcome>) {
  const why = { policy: 'pods', kind: 'Pod', action: 'delete', reason: 'Evicted', message: 'long ago' };
  const record = await new Archive(store, runId, { name: cluster }).save(
    Object.keys(outcomes).map((uid) => {
      const [namespace = '', name = ''] = uid.split('/');
      const manifest = new Manifest('{}', true);
      return { ...why, namespace, name, uid, owner: `ReplicaSet/${namespace}`, node: `node-${name}`, manifest };
    }),
  );
  return () => record(new Map(Object.entries(outcomes)));
}

const APPLIED = { outcome: 'applied' };

it('in a month of 50 clusters, `history` lists only its day, and `top` reads one file for each run', async () => {
  const raw = inBucket(aws);
  const store = await openStore(raw.location, session);
  const clusters = Array.from({ length: 50 }, (_, at) => `c${at}`);
  const days = Array.from({ length: 30 }, (_, at) => `2026-03-${String(at + 1).padStart(2, '0')}`);
  for (const day of days) {
    const run = { runId: `run-${day}`, startedAt: `${day}T12:00:00Z` };
    setClock(run.startedAt);
    await Promise.all(clusters.map(async (name) => (await save(store, run.runId, name, { 'shop/a': APPLIED }))()));
    await saveRunCounts(store, run);
  }
  vi.useRealTimers();

  aws.calls.length = 0;
  const history = await ask(raw, 'history --cluster c7 --since 2026-03-01 --until 2026-03-01');
  expect(history.json).toMatchObject([{ name: 'a', runId: 'run-2026-03-01', cluster: { name: 'c7' } }]);
  expect(new Set(sent('ListObjectsV2', 'Prefix'))).toEqual(new Set(['archive/2026-03-01/']));
  expect(sent('GetObject', 'Key')).toEqual(Array(2).fill(expect.stringContaining('/run-2026-03-01/c7.')));

  aws.calls.length = 0;
  const top = await ask(raw, 'top --by namespace --since 2026-03-01 --until 2026-03-30');
  expect(top.json.rows).toEqual([{ key: 'shop', count: 1500 }]);
  expect(sent('GetObject', 'Key').toSorted()).toEqual(days.map((day) => `archive/${day}/run-${day}/counts.json`));

  // Nor is the rest listed to learn that a quiet cluster's name is right.
  const status = JSON.parse(readFileSync(fixture('0.1.0/store/status/clusters/laptop.5eec0dc419aa.json'), 'utf8'));
  raw.put(statusKey(status), JSON.stringify(status));
  aws.calls.length = 0;
  expect((await ask(raw, 'history --cluster laptop --since 2026-03-01 --until 2026-03-01')).code).toBe(0);
  expect(new Set(sent('ListObjectsV2', 'Prefix'))).toEqual(new Set(['archive/2026-03-01/', 'status/clusters/']));
});

describe('a store that both releases and this one have written to', () => {
  async function mixedStore() {
    const raw = inFolder();
    for (const release of ['0.1.0', '0.2.0']) cpSync(fixture(`${release}/store`), raw.location, { recursive: true });
    const store = new FolderStore(raw.location);
    const run = { runId: 'new', startedAt: '2026-03-01T23:00:00Z' };
    const outcomes = {
      'shop/a': APPLIED,
      'shop/b': { outcome: 'gone' },
      'blog/c': { outcome: 'blocked', accepted: true },
      'blog/d': { outcome: 'failed', unconfirmed: true },
      'blog/left': { outcome: 'changed' },
    } as const;
    for (const time of [run.startedAt, '2026-03-01T23:50:00Z', '2026-03-02T00:10:00Z']) {
      setClock(time);
      const record = await save(store, run.runId, 'prod', outcomes);
      await record();
    }
    await save(store, run.runId, 'died', { 'shop/e': APPLIED });
    const recordLate = await save(store, run.runId, 'late', { 'shop/f': APPLIED });
    await saveRunCounts(store, run);
    await recordLate();
    vi.useRealTimers();
    return { raw, countsKeys: [...raw.files().keys()].filter((key) => key.endsWith('/counts.json')) };
  }

  it('gives `top` the same answers with counts as without', async () => {
    const { raw, countsKeys } = await mixedStore();
    const questions = [
      '--since 2020-01-01',
      '--since 2020-01-01 --by cause -n blog --only pods',
      '--since 2026-03-01T23:30Z --until 2026-03-02T00:05Z --by node',
      '--since 2026-03-01 --until 2026-03-02 --by cluster',
    ];
    const answers = () => Promise.all(questions.map(async (args) => (await ask(raw, `top ${args}`)).json));

    const counted = await answers();
    for (const key of countsKeys) rmSync(join(raw.location, key));

    expect(countsKeys).toEqual(['archive/2026-03-01/new/counts.json', 'archive/2026-03-02/new/counts.json']);
    expect(counted).toEqual(await answers());
    expect(counted.at(-1)).toMatchObject({
      rows: [
        { key: 'prod', count: 9 },
        { key: 'late', count: 1 },
      ],
      warnings: [{ message: expect.stringContaining('leaves out 4') }],
      errors: [],
    });
  });

  it('gives `history` all that each release read from its own part', async () => {
    const { code, json } = await ask((await mixedStore()).raw, 'history --since 2026-04-01');
    const released = ['0.2.0', '0.1.0'].flatMap((each) =>
      JSON.parse(readFileSync(fixture(`${each}/history.json`), 'utf8')),
    );
    expect([code, json]).toMatchObject([0, released]);
  });

  it('names damaged counts, and counts their batches all the same', async () => {
    const { raw, countsKeys } = await mixedStore();
    const sound = await ask(raw, 'top --since 2020-01-01');
    raw.put(countsKeys[0]!, '{');
    expect(await ask(raw, 'top --since 2020-01-01')).toMatchObject({
      code: 1,
      json: { ...sound.json, errors: [{ message: expect.stringContaining(countsKeys[0]!) }] },
    });
  });
});

describe('from a store that release 0.2.0 wrote', () => {
  const now = async (command: string) =>
    (await runCli([command, '--since', '2020-01-01', '--store', fixture('0.2.0/store'), '-o', 'json'])).stdout;
  const released = (command: string) => readFileSync(fixture(`0.2.0/${command}.json`), 'utf8');

  it('`history` prints what that release did', async () => {
    expect(await now('history')).toBe(released('history'));
  });

  it('`top` does too, but names what has no workload by its stem', async () => {
    const [top, before] = [JSON.parse(await now('top')), JSON.parse(released('top'))];
    const stems = ['Namespace/preview', 'Node/node-*'].map((key) => ({ key, count: 1 }));
    expect(top.rows).toEqual([...stems, ...before.rows.slice(1)]);
    expect(top.details.slice(2)).toMatchObject(before.details.slice(1));
  });
});

describe('a run', () => {
  const { policy, sweep } = deployment(aws);
  async function sweepOnePod() {
    await plane.seed([evictedPod('shop/dead')]);
    await aws.eks.add('prod', plane);
    policy('mode: apply');
    const report = await sweep();
    aws.hook = undefined;
    aws.calls.length = 0;
    const { json } = await ask({ location: 's3://archive/prod' }, 'top --by namespace');
    expect(json.rows).toEqual([{ key: 'shop', count: 1 }]);
    return report;
  }

  it('leaves its counts', async () => {
    const { runId } = await sweepOnePod();
    expect(sent('GetObject', 'Key')).toEqual([expect.stringContaining(`/${runId}/counts.json`)]);
  });

  it('only warns where it cannot', async () => {
    aws.hook = ({ input }) => (String(input.Key).endsWith('counts.json') ? { error: 'denied' } : undefined);
    expect(await sweepOnePod()).toMatchObject({
      status: 'ok',
      warnings: [{ message: expect.stringContaining('counts were not stored') }],
    });
  });
});
