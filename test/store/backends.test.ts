import { afterAll, describe, expect, it, vi } from 'vitest';
import { AwsSession } from '../../lib/aws/session.ts';
import { openStore } from '../../lib/store/open.ts';
import { parseStoreLocation } from '../../lib/store/store.ts';
import { useLocalAws } from '../support/vitest/use.ts';
import { entriesUnder, inBucket, inFolder, type RawStore } from './stores.ts';

const aws = await useLocalAws();
for (const [name, value] of Object.entries(aws.env)) vi.stubEnv(name, value);
const session = new AwsSession(new AbortController().signal);
afterAll(() => {
  session.close();
  vi.unstubAllEnvs();
});

const open = ({ location }: Pick<RawStore, 'location'>) => openStore(location, session);

describe.each([
  ['a folder', inFolder],
  ['S3', () => inBucket(aws)],
])('a store in %s', (_, create) => {
  it('gives back the bytes that it was given, and nothing for another key', async () => {
    const store = await open(create());
    const bytes = Buffer.from([0, 255, 128, 10]);
    expect(await store.list('a/')).toEqual([]);
    await store.write('a/b/c', bytes);
    expect((await store.read('a/b/c'))?.data).toEqual(bytes);
    expect(await store.read('a/b/d')).toBeUndefined();
  });

  it('lists in order the keys that are wanted, and the folders in a folder', async () => {
    const raw = create();
    const days = Array.from({ length: 25 }, (_day, at) => `archive/2026-01-${at + 10}/`);
    const keys = days.map((day) => `${day}run/file`);
    const unwanted = ['archived/x', 'reports/2026-01-30/x', 'archive/other', 'archive/2026-01-10/other/file'];
    for (const key of [...unwanted, ...keys.toReversed()]) raw.put(key, 'x');
    const store = await open(raw);
    expect(await store.list('archive/', (path) => !path.includes('other'))).toEqual(keys);
    expect(await store.folders('archive/')).toEqual(days);
  });

  it('replaces only the version that was read', async () => {
    const store = await open(create());
    expect([await store.replace('k', 'first', undefined), await store.replace('k', 'rival', undefined)]).toEqual([
      true,
      false,
    ]);
    const version = (await store.read('k'))?.version;
    const won = await Promise.all(['a', 'b', 'c'].map((data) => store.replace('k', data, version)));
    expect(['a', 'b', 'c'].filter((_data, at) => won[at])).toEqual([(await store.read('k'))?.data.toString()]);
  });
});

it('leaves no unfinished file in a folder where a write fails', async () => {
  const raw = inFolder();
  raw.put('taken/file', 'x');
  await expect((await open(raw)).write('taken', 'data')).rejects.toThrow('cannot write in the store');
  expect(entriesUnder(raw.location)).toEqual(['taken', 'taken/file']);
});

it('does not take a missing bucket for an empty one', async () => {
  const store = await open({ location: 's3://missing' });
  await expect(store.read('k')).rejects.toThrow('s3://missing/k');
  await expect(store.list('archive/')).rejects.toThrow('s3://missing/archive/');
});

describe("a store's location", () => {
  it.each([
    ['s3://sweeps', { bucket: 'sweeps', prefix: '' }],
    ['s3://sweeps/', { bucket: 'sweeps', prefix: '' }],
    [' S3://sweeps//a/b/ ', { bucket: 'sweeps', prefix: 'a/b/' }],
    ['./sweeps', { directory: './sweeps' }],
    ['C:\\sweeps', { directory: 'C:\\sweeps' }],
  ])('is read from %j', (typed, location) => {
    expect(parseStoreLocation(typed)).toEqual(location);
  });

  it.each(['', 's3://', 's3:/sweeps', 's3//sweeps', 'gs://sweeps', 'arn:aws:s3:::sweeps'])(
    '%j does not become a folder',
    (typed) => {
      expect(() => parseStoreLocation(typed)).toThrow('is not a store');
    },
  );
});
