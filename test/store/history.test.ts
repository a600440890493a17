import { readFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { FolderStore } from '../../lib/store/folder.ts';
import { readHistory } from '../../lib/store/history.ts';
import type { Removal } from '../../lib/store/removal.ts';
import { statusKey } from '../../lib/store/statuses.ts';
import { evictedPod, revision, runCli } from '../support/index.ts';
import { useLocalAws } from '../support/vitest/use.ts';
import { inBucket, inFolder, putBatch, type RawStore } from './stores.ts';

const aws = await useLocalAws();

const arnIn = (account: string) => `arn:aws:eks:eu-west-1:${account}:cluster/prod`;
const history = ({ location }: RawStore, ...args: string[]) =>
  runCli(['history', ...args], { env: { ...aws.env, KUBESWEEP_STORE: location } });
const namesIn = (json: string) => (JSON.parse(json) as Removal[]).map(({ name }) => name);
const readAll = ({ location }: RawStore) => readHistory(new FolderStore(location), { since: 0 });

describe.concurrent('kubesweep history', () => {
  const store = inFolder();
  const awkward = { off: 'no', octal: '0755', time: '1:30', lines: 'a\nb\n', escape: '\u001b[2J\u009b' };
  const stale = revision('shop/web-00001', { annotations: awkward });
  const [, ancientDay, ancientRun] = putBatch(store, [evictedPod('shop/ancient')], { daysAgo: 8 }).split('/');
  putBatch(store, [evictedPod('db/pg-0')], { daysAgo: 3, cluster: { name: 'prod', arn: arnIn('222222222222') } });
  putBatch(store, [evictedPod('shop/web-a'), stale], {
    daysAgo: 1.01,
    cluster: { name: 'prod', arn: arnIn('111111111111') },
  });
  putBatch(store, [evictedPod('db/web-b')], { daysAgo: 0.99 });

  it.each([
    ['', ['web-b', 'web-a', 'web-00001', 'pg-0']],
    ['--since 24h', ['web-b']],
    ['-n shop --since 2w', ['web-a', 'web-00001', 'ancient']],
    [`--since ${ancientDay} --until ${ancientDay}`, ['ancient']],
    ['--since 4d --until 24h', ['web-a', 'web-00001', 'pg-0']],
    [`--run ${ancientRun}`, ['ancient']],
    ['pod/web-*', ['web-b', 'web-a']],
    ['rev/web-*', ['web-00001']],
    ['revisions', ['web-00001']],
    ['--cluster prod', ['web-a', 'web-00001', 'pg-0']],
    [`--cluster ${arnIn('222222222222')}`, ['pg-0']],
  ])('lists for %j, newest first and with no manifest', async (args, names) => {
    const { code, stdout } = await history(store, ...args.split(' ').filter(Boolean), '-o', 'json');
    expect({ code, names: namesIn(stdout) }).toEqual({ code: 0, names });
    expect(stdout).not.toContain('registry.example');
  });

  it('says in a table what, when and why', async () => {
    const { stdout } = await history(store, 'pod/pg-0');
    expect(stdout).toMatch(
      /^TIME +CLUSTER +NAMESPACE +OBJECT +OUTCOME +WHY\n[\dT:-]+Z +prod +db +pod\/pg-0 +applied +Evicted: long ago\n$/,
    );
  });

  it("prints one object's manifest as YAML that kubectl reads alike and a terminal does not obey", async () => {
    const { stdout } = await history(store, 'revision/web-00001', '-o', 'yaml');
    expect(parse(stdout, { version: '1.1' })).toMatchObject(stale);
    expect(stdout).not.toMatch(/(?!\n)\p{Cc}/u);
  });

  it('prints a list, and no manifests, as YAML for a glob', async () => {
    const { stdout } = await history(store, 'pod/web-*', '-o', 'yaml');
    expect(parse(stdout)).toMatchObject([{ name: 'web-b' }, { name: 'web-a' }]);
    expect(stdout).not.toContain('registry.example');
  });

  it('prints a manifest for each time that a name was removed', async () => {
    const reused = inFolder();
    const pods = [evictedPod('db/pg-0'), evictedPod('db/pg-0')];
    pods.forEach((pod, at) => putBatch(reused, [pod], { daysAgo: at + 1 }));
    const { stdout } = await history(reused, 'pod/pg-0', '-o', 'yaml');
    expect(parseAllDocuments(stdout).map((document) => document.toJS())).toMatchObject(pods);
  });

  it('says so where nothing matches', async () => {
    expect(await history(store, 'pod/web')).toMatchObject({
      code: 0,
      stdout: '',
      stderr: 'Nothing that matches was removed in the last 7d.\n',
    });
  });

  it.each([
    ['--cluster prod-ue', 1, 'has no cluster prod-ue; it has prod, test'],
    [`--cluster ${arnIn('333333333333')}`, 1, `it has ${arnIn('111111111111')}, ${arnIn('222222222222')}, test`],
    ['--run run-0', 1, 'has no run run-0'],
    ['pdo/web-a', 2, 'the archive has Pod, Revision'],
    ['--since 01/02/2026', 2, 'year-month-day'],
  ])('does not say that nothing was removed for %s', async (args, code, told) => {
    expect(await history(store, ...args.split(' '))).toMatchObject({
      code,
      stdout: '',
      stderr: expect.stringContaining(told),
    });
  });

  it.each(['--cluster long-ago', '--cluster clean', '--run idle'])(
    'says that nothing was removed for %s, which the store knows',
    async (args) => {
      const quiet = inFolder();
      putBatch(quiet, [evictedPod('shop/a')], { daysAgo: 30, cluster: { name: 'long-ago' } });
      const released = new URL('../fleet/fixtures/store-v1/status/clusters/prod.df32a0c87dad.json', import.meta.url);
      const status = { ...JSON.parse(readFileSync(released, 'utf8')), id: 'clean', name: 'clean' };
      quiet.put(statusKey(status), JSON.stringify(status));
      quiet.put('reports/2026-03-01/idle.json', '{}');
      expect(await history(quiet, ...args.split(' '))).toMatchObject({
        code: 0,
        stderr: expect.stringMatching(/^Nothing that matches/),
      });
    },
  );

  it("lists a kind that no collector names, with its rule and the policy's digest", async () => {
    const any = inFolder();
    const policy = { ...evictedPod('shop/open'), apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy' };
    putBatch(any, [policy, evictedPod('shop/open')], {
      header: { policyDigest: '0123456789abcdef' },
      line: { reason: 'Rule', rule: 'previews' },
    });
    expect((await history(any, 'networkpolicies.networking.k8s.io/open')).stdout).toMatch(
      /DIGEST +WHY\n.* networkpolicy\/open +applied +0123456789abcdef +Rule \(rule previews\): long ago\n$/,
    );
  });

  it('does not take a mistyped folder for an empty store', async () => {
    expect(await history(inFolder())).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('there is no store at'),
    });
  });

  it('says where a run ended before the outcome was known', async () => {
    const died = inFolder();
    putBatch(died, [evictedPod('shop/a')], { outcomes: null });
    const { stdout, stderr } = await history(died);
    expect(stdout).toMatch(/pod\/a +unknown/);
    expect(stderr).toContain('before the outcome was known');
  });

  it('exits 1, and does not claim that nothing was removed, where a file is damaged', async () => {
    const damaged = inFolder();
    const key = `${putBatch(damaged, [evictedPod('shop/a')])}.jsonl.gz`;
    damaged.put(key, '');
    const { code, stderr } = await history(damaged);
    expect(code).toBe(1);
    expect(stderr).toContain(key);
    expect(stderr).not.toContain('Nothing');
  });
});

describe('a damaged store', () => {
  it.each([
    ['cut short', (whole: Buffer) => whole.subarray(0, -9), 'it is not whole gzip'],
    ['not JSON', () => gzipSync('{"password": hunter2'), 'it is not JSON'],
    ['from a later release', () => gzipSync('{"schemaVersion": 2}'), 'schemaVersion is not in the expected form'],
  ])('names a batch that is %s, and gives the others', async (_, damage, why) => {
    const store = inFolder();
    putBatch(store, [evictedPod('shop/sound')]);
    const key = `${putBatch(store, [evictedPod('shop/lost')])}.jsonl.gz`;
    store.put(key, damage(store.files().get(key)!));
    expect(await readAll(store)).toMatchObject({
      removals: [{ name: 'sound' }],
      errors: [{ message: `${key} in the store cannot be read: ${why}` }],
    });
  });

  it('lists the lines of a later release, whose collector, reason, action and outcome it does not know', async () => {
    const store = inFolder();
    putBatch(store, [evictedPod('shop/a'), evictedPod('shop/b')], {
      line: { policy: 'images', reason: 'Unused', action: 'prune' },
      outcomes: { a: { outcome: 'quarantined' } },
    });
    expect(await readAll(store)).toMatchObject({
      removals: [
        { name: 'a', policy: 'images', action: 'prune', outcome: 'unknown', recordedAs: 'quarantined' },
        { name: 'b', outcome: 'applied' },
      ],
      errors: [],
    });
  });

  it('names a damaged line and a damaged outcome, which hide only themselves', async () => {
    const store = inFolder();
    const pods = ['a', 'b', 'c'].map((name) => evictedPod(`shop/${name}`));
    const key = `${putBatch(store, pods, { outcomes: { c: { outcome: 7 } } })}.jsonl.gz`;
    const lines = gunzipSync(store.files().get(key)!).toString().split('\n');
    store.put(key, gzipSync(lines.with(2, '{"password": hunter2').join('\n')));
    expect(await readAll(store)).toMatchObject({
      removals: [
        { name: 'a', outcome: 'applied' },
        { name: 'c', outcome: 'unknown' },
      ],
      errors: [
        { message: `line 3 of ${key} in the store cannot be read: it is not JSON` },
        { message: expect.stringContaining('the outcome of c in') },
      ],
    });
  });

  it('still gives the objects of a batch whose outcomes are damaged', async () => {
    const store = inFolder();
    const key = `${putBatch(store, [evictedPod('shop/a')])}.outcomes.json`;
    store.put(key, '{');
    expect(await readAll(store)).toMatchObject({
      removals: [{ name: 'a', outcome: 'unknown' }],
      errors: [{ message: expect.stringContaining(key) }],
    });
  });
});

it('lists and reads only the period and the cluster that were asked for', async () => {
  const store = inBucket(aws);
  for (let daysAgo = 4; daysAgo < 200; daysAgo++) putBatch(store, [evictedPod('shop/old')], { daysAgo });
  putBatch(store, [evictedPod('shop/other')], { cluster: { name: 'test-2' } });
  const key = putBatch(store, [evictedPod('shop/recent')]);

  const { stdout } = await history(store, '--since', '2d', '--cluster', 'test', '-o', 'json');

  expect(namesIn(stdout)).toEqual(['recent']);
  const daysListed = aws.calls.flatMap(({ input }) => /archive\/(.+)\//.exec(String(input.Prefix))?.[1] ?? []);
  expect(daysListed).toEqual([key.split('/')[1]]);
  expect(aws.calls.flatMap(({ input }) => input.Key ?? [])).toEqual([
    `team/a/${key}.jsonl.gz`,
    `team/a/${key}.outcomes.json`,
  ]);
});
