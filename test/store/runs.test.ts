import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { FolderStore } from '../../lib/store/folder.ts';
import { readLatestReport, readRuns } from '../../lib/store/runs.ts';
import { runJson } from '../cli/helpers.ts';
import { runCli, tempDir } from '../support/index.ts';

const RELEASED = fileURLToPath(new URL('fixtures/0.1.0/store', import.meta.url));
const DAY = '2026-12-26';
const FIRST = '20261226T091518Z-a3e6d6b6';
const LAST = '20261226T091523Z-0740d557';
const fileOf = (store: string, runId: string) => join(store, 'reports', DAY, `${runId}.json`);
const stored = (runId: string) => JSON.parse(readFileSync(fileOf(RELEASED, runId), 'utf8'));

function copy() {
  const store = tempDir('store');
  cpSync(RELEASED, store, { recursive: true });
  return store;
}

test("runs lists the release's reports, newest first, and a damaged one hides no other", async () => {
  const store = copy();
  writeFileSync(fileOf(store, '20261226T091522Z-12f0a900'), '{"runId":');
  const args = ['runs', '--store', store, '--since', '2020-01-01'];
  const [{ code, json, stderr }, table] = await Promise.all([runJson(args), runCli(args)]);

  expect(json.map(({ runId }) => runId)).toEqual([LAST, '20261226T091522Z-6481eba0', FIRST]);
  expect(json[2]).toMatchObject({ status: stored(FIRST).status, mode: 'apply', totals: stored(FIRST).totals });
  expect([code, stderr]).toEqual([1, expect.stringContaining('12f0a900.json in the store cannot be read')]);
  expect(table.stdout).toMatch(new RegExp(`^${LAST} +ok +apply +1 .* 1 applied`, 'm'));
});

test('a period is kept to the millisecond, and what lies outside it is not read', async () => {
  const store = copy();
  writeFileSync(fileOf(store, LAST), 'damaged');
  const startedAt = Date.parse(stored(FIRST).startedAt);
  const read = (since: number, until: number) => readRuns(new FolderStore(store), { since, until });

  expect(await read(startedAt, startedAt + 1)).toMatchObject({ runs: [{ runId: FIRST }], errors: [] });
  expect(await read(startedAt + 1, startedAt + 2)).toEqual({ runs: [], errors: [] });
  expect(await read(0, startedAt)).toEqual({ runs: [], errors: [] });
});

test('runs lists more reports than its memory could hold', async () => {
  const store = tempDir('store');
  mkdirSync(join(store, 'reports', DAY), { recursive: true });
  const report = stored(FIRST);
  const [cluster] = report.clusters.filter(({ actions }) => actions.length > 0);
  cluster.actions = [{ ...cluster.actions[0], message: 'x'.repeat(2_000_000) }];
  const ids = Array.from({ length: 60 }, (_, at) => `20261226T091518Z-${String(at).padStart(8, '0')}`);
  for (const runId of ids) writeFileSync(fileOf(store, runId), JSON.stringify({ ...report, runId }));

  const { json } = await runJson(['runs', '--store', store, '--since', '2020-01-01'], {
    nodeArgs: ['--max-old-space-size=80'],
  });

  expect(json.map(({ runId }) => runId).toSorted()).toEqual(ids);
});

test('report shows a run as it was stored, and exits 0 however that run went', async () => {
  const [named, latest] = await Promise.all([
    runJson(['report', FIRST, '--store', RELEASED]),
    runJson(['report'], { env: { KUBESWEEP_STORE: RELEASED } }),
  ]);

  expect(named.json.status).not.toBe('ok');
  expect([named.code, named.json]).toEqual([0, stored(FIRST)]);
  expect([latest.code, latest.json]).toEqual([0, stored(LAST)]);
});

test('where the latest report is damaged, the one before it is found, by its time and not its id', async () => {
  const store = copy();
  writeFileSync(fileOf(store, LAST), '');
  const later = { ...stored('20261226T091522Z-12f0a900'), startedAt: `${DAY}T09:15:22.999Z` };
  writeFileSync(fileOf(store, later.runId), JSON.stringify(later));

  expect(await readLatestReport(new FolderStore(store))).toEqual({
    report: later,
    errors: [expect.objectContaining({ message: expect.stringContaining(LAST) })],
  });
});

test.each([
  [['20261226T091518Z-00000000'], 1, 'has no report of run'],
  [['../../fleet'], 2, "is not a run's id"],
  [[], 1, 'holds no report yet'],
])('report %j of an empty store says why there is none', async (args, code, words) => {
  expect(await runCli(['report', ...args, '--store', tempDir('store')])).toMatchObject({
    code,
    stdout: '',
    stderr: expect.stringContaining(words),
  });
});
