import { expect, test } from 'vitest';
import { evictedPod, runCli } from '../support/index.ts';
import { useControlPlane } from '../support/vitest/use.ts';
import { fileWith } from './helpers.ts';

const plane = await useControlPlane();

test('a policy so wide that abortAbove stops it is a difference, though neither changes anything', async () => {
  await plane.seed([evictedPod('shop/a'), evictedPod('shop/b')]);
  const after = (age: string) => fileWith(`{pods: {dead: {after: ${age}}}, limits: {abortAbove: 1}}`);

  const { code, stdout } = await runCli(['diff', after('1d'), after('1m'), '--detailed-exitcode', '-o', 'markdown'], {
    env: { KUBECONFIG: plane.kubeconfig() },
  });

  expect(stdout).toMatch(/^The new policy finds more than limits.abortAbove in 1 cluster[^]*2 candidates/m);
  expect(code).toBe(3);
});
