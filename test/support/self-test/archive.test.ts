import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeEach, expect, test, vi } from 'vitest';
import { listen, run, tempDir } from '../index.ts';
import { cacheDir } from '../programs/cache.ts';
import { fetchArchive } from '../programs/envtest.ts';

const cwd = tempDir();
mkdirSync(join(cwd, 'controller-tools/envtest'), { recursive: true });
writeFileSync(join(cwd, 'controller-tools/envtest/etcd'), 'a program');
await run('tar', ['-czf', 'envtest.tar.gz', 'controller-tools'], { cwd });
const tarball = readFileSync(join(cwd, 'envtest.tar.gz'));
const sha512 = createHash('sha512').update(tarball).digest('hex');

let downloads = 0;
const server = await listen(
  createServer((_request, response) => {
    downloads++;
    response.end(tarball);
  }),
);
const url = `http://127.0.0.1:${server.port}/envtest.tar.gz`;

beforeEach(() => void vi.stubEnv('KUBESWEEP_CACHE', tempDir()));
afterAll(server.stop);

test('fetches that race end with one copy, which later ones reuse', async () => {
  const [first, second] = await Promise.all([fetchArchive({ url, sha512 }), fetchArchive({ url, sha512 })]);
  expect(second).toBe(first);
  expect(readFileSync(join(first, 'etcd'), 'utf8')).toBe('a program');

  downloads = 0;
  expect(await fetchArchive({ url, sha512 })).toBe(first);
  expect(downloads).toBe(0);
});

test('an archive with another hash is refused and leaves nothing behind', async () => {
  await expect(fetchArchive({ url, sha512: '0'.repeat(128) })).rejects.toThrow('has the SHA-512');
  expect(readdirSync(cacheDir())).toEqual([]);
});
