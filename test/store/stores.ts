import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { clusterKey } from '../../lib/store/keys.ts';
import { idOf, tempDir, type KubeObject, type LocalAws } from '../support/index.ts';

/** A store as its owner sees it, without the product's code. */
export interface RawStore {
  location: string;
  files: () => Map<string, Buffer>;
  put: (key: string, data: Buffer | string) => void;
}

export const entriesUnder = (folder: string) => readdirSync(folder, { recursive: true, encoding: 'utf8' }).toSorted();

export function inFolder(): RawStore {
  const location = join(tempDir('store'), 'store');
  return {
    location,
    files: () =>
      new Map(
        entriesUnder(location)
          .filter((key) => !key.includes('/.') && statSync(join(location, key)).isFile())
          .map((key) => [key, readFileSync(join(location, key))]),
      ),
    put: (key, data) => {
      mkdirSync(dirname(join(location, key)), { recursive: true });
      writeFileSync(join(location, key), data);
    },
  };
}

export function inBucket(aws: LocalAws): RawStore {
  const bucket = aws.s3.bucket('sweeps');
  return {
    location: 's3://sweeps/team/a',
    files: () => new Map([...bucket].map(([key, data]) => [key.replace(/^team\/a\//, ''), data])),
    put: (key, data) => bucket.set(`team/a/${key}`, Buffer.from(data)),
  };
}

export interface Entry {
  namespace?: string;
  name: string;
  redacted: boolean;
  manifest: KubeObject;
}

/** The lines after the header, for each batch. */
export function batchesIn(store: RawStore): Entry[][] {
  return [...store.files()]
    .filter(([key]) => key.endsWith('.jsonl.gz'))
    .map(([, data]) => gunzipSync(data).toString().trimEnd().split('\n').slice(1))
    .map((lines) => lines.map((line) => JSON.parse(line) as Entry));
}

export const manifestsIn = (store: RawStore) =>
  new Map(batchesIn(store).flatMap((batch) => batch.map(({ manifest }) => [idOf(manifest), manifest] as const)));

interface BatchOptions {
  daysAgo?: number;
  cluster?: { name: string; arn?: string };
  /** Further fields of the header, and of each line. */
  header?: object;
  line?: object;
  /** By object name; the rest are applied. `null`: the run died. */
  outcomes?: Record<string, object> | null;
}

let runs = 0;

/** Writes a batch as docs/internals.md describes it. Gives its key, less the suffix. */
export function putBatch(store: RawStore, objects: KubeObject[], options: BatchOptions = {}): string {
  const { daysAgo = 0.01, cluster = { name: 'test' }, outcomes = {} } = options;
  const savedAt = new Date(Date.now() - daysAgo * 86_400_000).toISOString();
  const runId = `run-${++runs}`;
  const key = `archive/${savedAt.slice(0, 10)}/${runId}/${clusterKey(cluster)}/0a1b2c3d-0001`;
  const entries = objects.map((manifest) => {
    const { namespace, name, uid } = manifest.metadata;
    const { kind } = manifest;
    const why = { action: 'delete', reason: kind === 'Pod' ? 'Evicted' : 'StaleRevision', message: 'long ago' };
    const saved = { ...manifest, metadata: { resourceVersion: '7', ...manifest.metadata } };
    return {
      policy: `${kind.toLowerCase()}s`,
      kind,
      namespace,
      name,
      uid,
      ...why,
      redacted: false,
      manifest: saved,
      ...options.line,
    };
  });
  const lines = [{ schemaVersion: 1, runId, savedAt, cluster, ...options.header }, ...entries].map(
    (line) => `${JSON.stringify(line)}\n`,
  );
  store.put(`${key}.jsonl.gz`, gzipSync(lines.join('')));
  if (outcomes) {
    const byUid = entries.map(({ uid, name }) => [uid, outcomes[name] ?? { outcome: 'applied' }]);
    store.put(`${key}.outcomes.json`, JSON.stringify({ schemaVersion: 1, outcomes: Object.fromEntries(byUid) }));
  }
  return key;
}
