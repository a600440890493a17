import { expect, test } from 'vitest';
import { evictedPod, runCli, tempDir } from '../support/index.ts';
import { useControlPlane } from '../support/vitest/use.ts';
import { actionsOf, runJson } from './helpers.ts';

const plane = await useControlPlane();
const env = { KUBECONFIG: plane.kubeconfig() };

test('a first apply in one namespace warns of nothing, and its status still waits for a whole run', async () => {
  await plane.seed([evictedPod('shop/dead')]);
  const store = tempDir('store');

  const { json } = await runJson(['apply', '--yes', '-n', 'shop', '--store', store], { env });

  expect([actionsOf(json), json.warnings]).toEqual([['applied Pod shop/dead'], []]);
  expect((await runCli(['status', '--store', store])).stdout).toMatch(/^test +Unknown /m);
});
