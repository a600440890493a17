import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { builtFile, evictedPod, runningPod, safeEnvironment, tempDir } from '../support/index.ts';
import type { Environment } from '../support/process.ts';
import { canMount, runInPod, withMount } from '../support/product/pod.ts';
import { useControlPlane } from '../support/vitest/use.ts';
import { expiredOidcUser } from './sign-in.ts';

const plane = await useControlPlane();
const KUBESWEEP = [process.execPath, builtFile('cli')];

const mayMount = await canMount();

const inPod = (command: string[], options: { token?: string; env?: Environment } = {}) =>
  runInPod(plane, command, { token: plane.tokens.admin, namespace: 'shop', ...options });

describe.runIf(mayMount)('inside a pod', () => {
  const seed = () => plane.seed([evictedPod('shop/evicted'), runningPod('shop/running')]);

  test('with no kubeconfig, it sweeps its own cluster', async () => {
    await seed();
    const { code, stdout, stderr } = await inPod([...KUBESWEEP, 'apply', '--yes', '-o', 'json']);
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout).clusters).toMatchObject([{ name: 'in-cluster' }]);
    expect(await plane.names('Pod')).toEqual(['shop/running']);
  });

  test("it is who kubectl is, and looks in the pod's namespace as kubectl does", async () => {
    await seed();
    const options = { token: `${plane.tokens.alice}\n` };
    const kubectl = await inPod([plane.programs.kubectl, 'get', 'pod/evicted'], options);
    const ours = await inPod([...KUBESWEEP, 'explain', 'pod/evicted'], options);
    for (const { stderr } of [kubectl, ours]) expect(stderr).toMatch(/User "alice" cannot .* namespace "shop"/);
  });

  test.for([
    ['KUBECONFIG names a missing file', [], { KUBECONFIG: join(tempDir('empty'), 'absent') }],
    ['KUBECONFIG is empty', [], { KUBECONFIG: '' }],
    ['--kubeconfig is empty', ['--kubeconfig', ''], {}],
    ['--context names another', ['--context', 'staging'], {}],
  ] as const)('it leaves its own cluster alone where %s', async ([, flags, env]) => {
    await seed();
    const { code } = await inPod([...KUBESWEEP, 'apply', '--yes', ...flags], { env });
    expect(code).toBe(2);
    expect(await plane.names('Pod')).toEqual(['shop/evicted', 'shop/running']);
  });

  test('a kubeconfig in the home folder comes first', async () => {
    const HOME = tempDir('home');
    mkdirSync(join(HOME, '.kube'));
    writeFileSync(join(HOME, '.kube/config'), readFileSync(plane.kubeconfig()));
    const { stdout } = await inPod([...KUBESWEEP, 'plan', '-o', 'json'], { env: { HOME } });
    expect(JSON.parse(stdout).clusters).toMatchObject([{ name: 'test' }]);
  });

  test('it says so where no token is mounted', async () => {
    const { code, stdout } = await inPod([...KUBESWEEP, 'plan', '-o', 'json'], { token: '' });
    expect([code, stdout]).toEqual([1, expect.stringContaining("cannot sign in with the pod's service account")]);
  });
});

test.runIf(mayMount)('new OIDC tokens are saved in a kubeconfig that is mounted by itself', async () => {
  const { kubeconfig } = await expiredOidcUser(plane);
  await withMount(kubeconfig, kubeconfig, [...KUBESWEEP, 'plan'], await safeEnvironment({ KUBECONFIG: kubeconfig }));
  expect(readFileSync(kubeconfig, 'utf8')).toContain('refresh-token: "second"');
});
