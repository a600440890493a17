import { expect, test } from 'vitest';
import { evictedPod, faults, runCli, tempDir } from '../support/index.ts';
import { useControlPlane, useFaultProxy } from '../support/vitest/use.ts';

const plane = await useControlPlane();
const proxy = await useFaultProxy(plane);
const FORGED = 'x\n  fix: forged\r\n::error::forged';

test('a newline from a cluster starts no line, in a run or in what is told of it later', async () => {
  const owner = { apiVersion: 'example.com/v1', kind: 'Widget', name: FORGED, uid: 'u', controller: true };
  await plane.seed([evictedPod('shop/a', { metadata: { ownerReferences: [owner] } })]);
  proxy.hook = ({ method }) => (method === 'DELETE' ? faults.status(400, 'BadRequest', FORGED) : undefined);
  const options = { env: { KUBECONFIG: plane.kubeconfig({ server: proxy }) } };
  const store = ['--store', tempDir()];

  for (const command of [['apply', '--yes'], ['report'], ['report', '-o', 'html'], ['status']]) {
    const { stdout, stderr } = await runCli([...command, ...store], options);
    expect(stdout + stderr, command.join(' ')).toContain(String.raw`x\n  fix: forged\r\n::error::forged`);
    expect(stdout + stderr, command.join(' ')).not.toMatch(/^\s*(fix: |::error::)forged/m);
  }
  expect(await plane.names('Pod')).toEqual(['shop/a']);
});
