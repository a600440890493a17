import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { evictedPod, runCli } from '../support/index.ts';
import { useControlPlane } from '../support/vitest/use.ts';
import { actionsOf, asPowerShellSaves, fileWith, runJson } from './helpers.ts';

const plane = await useControlPlane();
const env = { KUBECONFIG: plane.kubeconfig() };

test('what -n or --only leaves out of a saved plan is deferred, and not said to have changed', async () => {
  await plane.seed([evictedPod('shop/a'), evictedPod('blog/b')]);
  const file = fileWith('', 'plan.json');
  await runCli(['plan', '--out', file], { env });
  const apply = async (...narrowing: string[]) =>
    actionsOf((await runJson(['apply', '--plan', file, '--yes', ...narrowing], { env })).json).toSorted();

  expect(await apply('--only', 'revisions')).toEqual(['deferred Pod blog/b', 'deferred Pod shop/a']);
  expect(await apply('-n', 'shop')).toEqual(['applied Pod shop/a', 'deferred Pod blog/b']);
  expect(await plane.names('Pod')).toEqual(['blog/b']);
});

test('a plan that PowerShell saved is applied', async () => {
  await plane.seed([evictedPod('shop/a'), evictedPod('blog/b')]);
  const file = fileWith('', 'plan.json');
  await runCli(['plan', '-n', 'shop', '--out', file], { env });
  const saved = fileWith(asPowerShellSaves(readFileSync(file, 'utf8')), 'plan.json');

  const { code } = await runCli(['apply', '--plan', saved, '--yes'], { env });
  expect([code, await plane.names('Pod')]).toEqual([0, ['blog/b']]);
});
