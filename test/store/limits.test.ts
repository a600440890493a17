import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import type { Removal } from '../../lib/store/removal.ts';
import { runJson } from '../cli/helpers.ts';
import { evictedPod } from '../support/index.ts';
import { inFolder, putBatch } from './stores.ts';

const MIB = 1024 * 1024;
/** A reader that held such a batch would die. */
const SMALL_HEAP = { nodeArgs: ['--max-old-space-size=128'] };

/** Gzip files that follow each other unpack as one. */
const repeated = (text: string, times: number) => Buffer.concat(Array<Buffer>(times).fill(gzipSync(text)));

/** A sound batch, and another whose one sound line is followed by `rest`. */
function storeWith(rest: (line: object) => Buffer) {
  const store = inFolder();
  putBatch(store, [evictedPod('shop/sound')]);
  const key = `${putBatch(store, [evictedPod('shop/first')])}.jsonl.gz`;
  const start = store.files().get(key)!;
  const line = JSON.parse(gunzipSync(start).toString().split('\n')[1]!);
  store.put(key, Buffer.concat([start, rest(line)]));
  return { key, run: (command: string) => runJson([command, '--store', store.location], SMALL_HEAP) };
}

const lineWith = (line: object, more: object) => `${JSON.stringify({ ...line, ...more })}\n`;
const namesIn = (removals: Removal[]) => removals.map(({ name }) => name).toSorted();

it.each([
  ['3 GB in one line', () => repeated('x'.repeat(8 * MIB), 384), 'it has a line of more than 32 MiB'],
  [
    '3 GB of sound lines',
    (line: object) => repeated(lineWith(line, { message: 'x'.repeat(8 * MIB) }), 384),
    'it unpacks to more than 1024 MiB',
  ],
  ['a million bad lines', () => gzipSync('x\n'.repeat(1_000_000)), 'it has more than 10000 lines'],
])('a batch with %s is refused in little memory, and hides no other', async (_, rest, why) => {
  const { key, run } = storeWith(rest);
  const message = `${key} in the store is refused: ${why}`;

  const history = await run('history');
  expect([history.code, namesIn(history.json)]).toEqual([1, ['sound']]);
  expect(history.stderr).toContain(message);
  expect(await run('top')).toMatchObject({ code: 1, json: { rows: [{ count: 1 }], errors: [{ message }] } });
});

it('names ten damaged lines of a batch, counts the others, and gives the sound ones', async () => {
  const { json } = await storeWith(() => gzipSync('x\n'.repeat(400))).run('top');
  expect(json.rows).toMatchObject([{ count: 1 }, { count: 1 }]);
  expect(json.errors.map(({ message }: { message: string }) => message.replace(/ of .*/, ''))).toEqual([
    ...Array.from({ length: 10 }, (_, at) => `line ${at + 3}`),
    '390 more lines',
  ]);
});

it.each([
  ['500 objects of 1 MB, as release 0.1.0 could write', 'é'.repeat(500_000), 499],
  ['an object of 3 MiB that is all escapes', '\u0001'.repeat(3 * MIB), 1],
])('a batch with %s is read', async (_, data, times) => {
  const { run } = storeWith((line) => repeated(lineWith(line, { name: 'large', manifest: { data } }), times));
  const { code, json } = await run('history');
  expect([code, namesIn(json)]).toEqual([0, ['first', ...Array(times).fill('large'), 'sound']]);
});
