import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { builtFile, evictedPod, runningPod, safeEnvironment, start, tempDir } from '../support/index.ts';
import type { Environment } from '../support/process.ts';
import { useControlPlane } from '../support/vitest/use.ts';
import { expiredOidcUser } from './sign-in.ts';

// Each program here runs with mounts of its own, which nothing else on the machine sees.

const plane = await useControlPlane();
const KUBESWEEP = [process.execPath, builtFile('cli')];

function withMount(source: string, target: string, command: string[], env?: Environment) {
  const script = 'mount --bind "$1" "$2" && shift 2 && exec "$@"';
  return start('unshare', ['-rm', 'sh', '-c', script, 'sh', source, target, ...command], { env }).done;
}

const canMount = await withMount(tempDir('run'), '/var/run', ['true']).then(
  ({ code }) => code === 0,
  () => false,
);

async function inPod(
  command: string[],
  { token = plane.tokens.admin, env = {} }: { token?: string; env?: Environment } = {},
) {
  const run = tempDir('run');
  const account = join(run, 'secrets/kubernetes.io/serviceaccount');
  mkdirSync(account, { recursive: true });
  const files = { 'ca.crt': plane.ca, namespace: 'shop', ...(token && { token }) };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(account, name), content);
  const { hostname, port } = new URL(plane.url);
  const pod = { KUBECONFIG: undefined, KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
  return withMount(run, '/var/run', command, await safeEnvironment({ ...pod, ...env }));
}

describe.runIf(canMount)('inside a pod', () => {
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

test.runIf(canMount)('new OIDC tokens are saved in a kubeconfig that is mounted by itself', async () => {
  const { kubeconfig } = await expiredOidcUser(plane);
  await withMount(kubeconfig, kubeconfig, [...KUBESWEEP, 'plan'], await safeEnvironment({ KUBECONFIG: kubeconfig }));
  expect(readFileSync(kubeconfig, 'utf8')).toContain('refresh-token: "second"');
});
