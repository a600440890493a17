import { expect, test } from 'vitest';
import { evictedPod, runCli } from '../support/index.ts';
import { useControlPlane } from '../support/vitest/use.ts';
import { fileWith, runJson } from './helpers.ts';

const plane = await useControlPlane();

test('a policy so wide that abortAbove stops it is a difference, though neither changes anything', async () => {
  await plane.seed([evictedPod('shop/a'), evictedPod('shop/b')]);
  const after = (age: string) => fileWith(`{pods: {dead: {after: ${age}}}, limits: {abortAbove: 1}}`);

  const { code, stdout } = await runCli(['diff', after('1d'), after('1m'), '--detailed-exitcode', '-o', 'markdown'], {
    env: { KUBECONFIG: plane.kubeconfig() },
  });

  expect(stdout).toMatch(/The new policy finds more than limits.abortAbove in 1 cluster[^]*2 candidates/m);
  expect(code).toBe(3);
});

test('settings that weaken, and new rights, come first though nothing in the cluster is affected yet', async () => {
  const args = [
    'diff',
    fileWith('limits: {maxChanges: 100, abortAbove: 500}'),
    fileWith('{limits: {maxChanges: disabled, concurrency: 4}, deleteVolumes: true, expiry: {resources: [secrets]}}'),
    '--detailed-exitcode',
  ];
  const env = { KUBECONFIG: plane.kubeconfig() };

  const [{ code, json }, markdown, table] = await Promise.all([
    runJson(args, { env }),
    runCli([...args, '-o', 'markdown'], { env }),
    runCli(args, { env }),
  ]);

  expect(json.settings.map(({ key, weakens }) => [key, weakens])).toEqual([
    ['limits.maxChanges', true],
    ['limits.abortAbove', true],
    ['expiry.resources', true],
    ['deleteVolumes', true],
    ['limits.concurrency', false],
  ]);
  expect(json.rights).toContainEqual({ resource: 'secrets', verbs: expect.arrayContaining(['list', 'delete']) });
  expect(json.rights).not.toContainEqual(expect.objectContaining({ verbs: expect.arrayContaining(['create']) }));
  expect(markdown.stdout).toMatch(
    /less careful in 4 settings[^]*`limits.maxChanges` \| `100` \| `disabled`[^]*`secrets`/,
  );
  expect(markdown.stdout).not.toContain('Both policies make the same changes');
  expect(table.stdout).toMatch(/^Settings that weaken[^]*Other settings[^]*Rights that only/);
  expect(code).toBe(3);
});
