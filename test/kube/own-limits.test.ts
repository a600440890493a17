import { expect, test } from 'vitest';
import { ownLimitOf } from '../../lib/base/own-limits.ts';
import { builtFile, NO_BACKOFF, safeEnvironment, start } from '../support/index.ts';
import { borrowControlPlane } from '../support/vitest/use.ts';

const plane = await borrowControlPlane();

test('a process that is out of files says so, and does not blame the way to the cluster', async () => {
  const preload = ['--import', new URL('use-up-files.mjs', import.meta.url).href];
  const command = [process.execPath, ...NO_BACKOFF, ...preload, builtFile('cli'), 'plan', '-o', 'json'];
  const env = await safeEnvironment({ KUBECONFIG: plane.kubeconfig() });
  const { stdout } = await start('sh', ['-c', 'ulimit -n 256; exec "$@"', 'sh', ...command], { env }).done;
  expect(JSON.parse(stdout).clusters[0].errors).toEqual([
    { message: 'kubesweep ran out of open files (EMFILE)', hint: expect.stringContaining('ulimit -n') },
  ]);
});

const system = (code: string) => Object.assign(new Error(`connect ${code}`), { code });

test.for([
  [system('EMFILE'), 'kubesweep ran out of open files (EMFILE)'],
  [new AggregateError([system('ENETUNREACH'), system('ENFILE')]), 'kubesweep ran out of open files (ENFILE)'],
  [new RangeError('Array buffer allocation failed'), 'kubesweep ran out of memory (ENOMEM)'],
  [system('ECONNREFUSED'), undefined],
] as const)('%s is told from the network: %s', ([error, message]) => {
  expect(ownLimitOf(error)?.message).toBe(message);
});
