import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { statusKey } from '../../lib/store/statuses.ts';
import { runCli, tempDir } from '../support/index.ts';

/** Stores in use hold this format. A new version gets a fixture of its own; this one is never edited. */
const VERSION_1 = fileURLToPath(new URL('fixtures/store-v1', import.meta.url));
const KEYS = readdirSync(VERSION_1, { recursive: true, encoding: 'utf8' })
  .filter((key) => key.endsWith('.json'))
  .toSorted();

test('a version-1 status opens whole, and is still looked for under its key', async () => {
  const { code, stdout } = await runCli(['status', '--store', VERSION_1, '-o', 'json']);

  const statuses = JSON.parse(stdout);
  expect(code).toBe(0);
  expect(statuses).toEqual(KEYS.map((key) => JSON.parse(readFileSync(join(VERSION_1, key), 'utf8'))));
  expect(statuses.map(statusKey)).toEqual(KEYS);
});

test('the table shows each condition and each fix, and a damaged status hides no other', async () => {
  const store = tempDir('store');
  cpSync(VERSION_1, store, { recursive: true });
  writeFileSync(join(store, 'status/clusters/damaged.json'), '{');

  const { code, stdout, stderr } = await runCli(['status', '--store', store]);

  expect(stdout).toMatch(/^NAME +READY +REACHABLE +AUTHORIZED +SWEPT +OBSERVED +LAST RUN +COUNTS +BLOCKED +STATE$/m);
  expect(stdout).toMatch(/^account 012345670123 +False +True +False +False +1\/1 .* ago +- +- +Denied for /m);
  expect(stdout).toMatch(
    /^111111111111\/eu-west-1\/prod +Unknown +True +True +Unknown +2\/3 .* NewObservedGenFailure/m,
  );
  expect(stdout).toMatch(/cannot assume the role\n.*Create the role\./);
  expect([code, stderr]).toEqual([1, expect.stringContaining('status/clusters/damaged.json')]);
});

test.each([
  ['an empty store', () => ['--store', tempDir('store')], 0, 'holds no status yet'],
  ['a mistyped folder', () => ['--store', join(tempDir('store'), 'typo')], 2, 'there is no store'],
  ['no store', () => [], 2, 'pass --store'],
])('%s is told apart from a healthy fleet', async (_, flags, code, words) => {
  expect(await runCli(['status', ...flags()])).toMatchObject({
    code,
    stdout: '',
    stderr: expect.stringContaining(words),
  });
});
