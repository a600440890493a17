import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { reportSchema } from '../../lib/contract/report-schema.ts';
import { FolderStore } from '../../lib/store/folder.ts';
import { readHistory } from '../../lib/store/history.ts';
import { readJson } from '../../lib/store/json.ts';
import { reportKey } from '../../lib/store/reports.ts';
import { readStatuses, statusKey } from '../../lib/store/statuses.ts';
import { entriesUnder } from './stores.ts';

// People's stores hold files like these. Never rewrite them: a new format or release gets a folder of its own.
const V1 = fileURLToPath(new URL('fixtures/v1', import.meta.url));
// As the Lambda and the CLI of that release wrote it, byte for byte. Beside it is what its `history -o json` printed.
const RELEASED = fileURLToPath(new URL('fixtures/0.1.0/store', import.meta.url));

describe('an archive of version 1', () => {
  const read = (cluster?: string) => readHistory(new FolderStore(V1), { since: 0, withManifests: true, cluster });

  it.each([undefined, 'prod', 'arn:aws:eks:eu-west-1:111111111111:cluster/prod'])(
    'gives every outcome, for the cluster %s',
    async (cluster) => {
      const { removals, errors } = await read(cluster);
      expect(errors).toEqual([]);
      expect(Object.fromEntries(removals.map(({ name, outcome }) => [name, outcome]))).toEqual({
        applied: 'applied',
        gone: 'gone',
        held: 'terminating',
        unanswered: 'unknown',
        orphaned: 'unknown',
        'web-00001': 'applied',
        'node-1': 'applied',
      });
    },
  );
});

it.each([
  ['version 1', V1],
  ['release 0.1.0', RELEASED],
])('an archive of %s gives every field that was stored', async (_, root) => {
  const stored = entriesUnder(root)
    .filter((file) => file.endsWith('.gz'))
    .flatMap((file) => {
      const lines = gunzipSync(readFileSync(join(root, file)))
        .toString()
        .trimEnd()
        .split('\n');
      const [{ savedAt, runId, cluster }, ...entries] = lines.map((line) => JSON.parse(line));
      return entries.map((entry) => ({ ...entry, time: savedAt, runId, cluster, outcome: expect.any(String) }));
    });
  const removed = stored.filter(({ name }) => !['changed', 'deferred', 'refused'].includes(name));
  const { removals } = await readHistory(new FolderStore(root), { since: 0, withManifests: true });
  expect(new Set(removals)).toEqual(new Set(removed.map((entry) => expect.objectContaining(entry))));
});

describe('a store that release 0.1.0 wrote', () => {
  const store = new FolderStore(RELEASED);
  const jsonIn = (key: string) => JSON.parse(readFileSync(join(RELEASED, key), 'utf8'));
  const filesUnder = (folder: string) =>
    Object.fromEntries(
      entriesUnder(RELEASED)
        .filter((key) => key.startsWith(folder) && key.endsWith('.json'))
        .map((key) => [key, jsonIn(key)]),
    );

  it('has the history that the release itself read from it', async () => {
    const { removals, errors } = await readHistory(store, { since: 0, withManifests: false });
    expect(errors).toEqual([]);
    expect(removals).toMatchObject(jsonIn('../history.json'));
    expect(Object.fromEntries(removals.map(({ name, outcome }) => [name, outcome]))).toEqual({
      applied: 'applied',
      'capped-in': 'applied',
      stuck: 'applied',
      gone: 'gone',
      unanswered: 'unknown',
      killed: 'unknown',
      'web-00000': 'terminating',
      'web-00001': 'applied',
      'node-1': 'applied',
    });
  });

  it('has reports that open whole, under the keys that they would get today', async () => {
    const reports = await Promise.all((await store.list('reports/')).map((key) => readJson(store, key, reportSchema)));
    expect(new Set(reports.map((report) => report?.status))).toEqual(new Set(['ok', 'partial', 'paused']));
    expect(Object.fromEntries(reports.map((report) => [reportKey(report!), report]))).toEqual(filesUnder('reports/'));
  });

  it('has statuses that open whole, under the keys that they would get today', async () => {
    const { statuses, errors } = await readStatuses(store);
    expect([statuses.map(({ name }) => name), errors]).toEqual([['333333333333', 'laptop', 'prod', 'shut-out'], []]);
    expect(Object.fromEntries(statuses.map((status) => [statusKey(status), status]))).toEqual(filesUnder('status/'));
  });
});
