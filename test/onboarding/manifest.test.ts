import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { fileWith } from '../cli/helpers.ts';
import { ROOT } from '../package/checkout.ts';
import {
  builtFile,
  evictedPod,
  runCli,
  runningPod,
  safeEnvironment,
  start,
  tempDir,
  waitFor,
} from '../support/index.ts';
import { canMount, runInPod } from '../support/product/pod.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';

const plane = await useControlPlane();
const aws = await useLocalAws();
const IMAGE = ['--image', 'registry.example.com/kubesweep:1'];

async function kubectl(args: string[], input?: string) {
  const env = await safeEnvironment({ KUBECONFIG: plane.kubeconfig() });
  return start(plane.programs.kubectl, args, { env, input }).done;
}

async function manifest(...flags: string[]) {
  const finished = await runCli(['manifest', ...IMAGE, ...flags], { env: aws.env });
  const objects = parseAllDocuments(finished.stdout).map((document) => document.toJS());
  const of = (wanted: string) => objects.find(({ kind }) => kind === wanted);
  const pod = of('CronJob')?.spec.jobTemplate.spec.template.spec;
  return { ...finished, of, pod, policy: () => parse(of('ConfigMap').data['policy.yaml']) };
}

/** The files that the Dockerfile copies, and its entry point among them. Node may write nowhere. */
function image(): string[] {
  const dockerfile = readFileSync(join(ROOT, 'Dockerfile'), 'utf8');
  const root = tempDir('image');
  for (const [, words] of dockerfile.matchAll(/^COPY --from=build (.+)$/gm)) {
    const sources = words!.split(' ');
    const target = sources.pop()!;
    for (const name of sources.map((source) => source.replace('/source/dist/', ''))) {
      const to = join(root, target, target.endsWith('/') ? name : '');
      cpSync(join(dirname(builtFile('cli')), name), to, { recursive: true });
    }
  }
  const [, script] = JSON.parse(/^ENTRYPOINT (.+)$/m.exec(dockerfile)![1]!);
  const permission = process.allowedNodeEnvironmentFlags.has('--permission')
    ? '--permission'
    : '--experimental-permission';
  return [process.execPath, permission, '--allow-fs-read=*', '--no-warnings', join(root, script)];
}

describe.runIf(await canMount())('in a cluster', () => {
  test("its pod is restricted, and its own command sweeps with its own account's token", async () => {
    const { stdout, pod, of } = await manifest('--config', fileWith('namespaces: {exclude: [lab]}'));
    expect(await kubectl(['apply', '--validate=strict', '-f', '-'], stdout)).toMatchObject({ code: 0, stderr: '' });
    const admit = (spec: object) =>
      plane.request('POST', '/api/v1/namespaces/kubesweep/pods?dryRun=All', {
        body: { metadata: { name: 'run' }, spec },
      });
    expect([(await admit(pod)).status, (await admit({ ...pod, securityContext: {} })).status]).toEqual([201, 403]);

    await plane.seed([evictedPod('shop/dead'), evictedPod('lab/dead'), runningPod('shop/alive')]);
    const token = (await kubectl(['create', 'token', pod.serviceAccountName, '-n', 'kubesweep'])).stdout.trim();
    await waitFor('its rights', async () => (await plane.request('GET', '/api/v1/pods', { token })).status === 200);
    const [{ args, volumeMounts }] = pod.containers;
    const volume = tempDir('volume');
    for (const [name, text] of Object.entries<string>(of('ConfigMap').data)) writeFileSync(join(volume, name), text);
    const command = [...image(), ...args.map((arg: string) => arg.replace(volumeMounts[0].mountPath, volume))];

    const run = await runInPod(plane, command, { token, namespace: 'kubesweep' });
    expect([run.code, await plane.names('Pod')], run.stdout + run.stderr).toEqual([0, ['lab/dead', 'shop/alive']]);
    expect((await plane.request('GET', '/api/v1/secrets', { token })).status).toBe(403);
  });

  test('a pod only plans by a policy with settings for a named cluster, which may be its own', async () => {
    await plane.seed([evictedPod('shop/dead')]);
    const config = fileWith('overrides: [{match: {name: prod}, namespaces: {exclude: [shop]}}]');
    const command = [process.execPath, builtFile('cli'), 'apply', '--yes', '--config', config];
    const { stdout } = await runInPod(plane, command, { token: plane.tokens.admin, namespace: 'shop' });
    expect([stdout, await plane.names('Pod')]).toEqual([expect.stringContaining('only plans'), ['shop/dead']]);
  });
});

test('holds the settings of the cluster that is named, and refuses to guess which that is', async () => {
  await aws.eks.add('prod', plane);
  aws.ssm.put('/kubesweep/policy', '{mode: apply, overrides: [{match: {name: prod}, namespaces: {exclude: [shop]}}]}');
  aws.ssm.put('/kubesweep/clusters/prod', '{via: elsewhere, namespaces: {exclude: ["012"]}}');
  expect((await manifest('--cluster', 'prod')).policy()).toEqual({
    mode: 'apply',
    via: 'elsewhere',
    namespaces: { exclude: ['shop', '012'] },
  });
  expect(await manifest('--ssm', '/kubesweep')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--cluster'),
  });
});

test('only plans, with no right to delete, by a policy in Parameter Store that names no mode', async () => {
  aws.ssm.put('/kubesweep/policy', '{}');
  const { pod, stdout, stderr } = await manifest('--ssm', '/kubesweep');
  expect([pod.containers[0].args[0], /verbs: .*delete/.test(stdout)]).toEqual(['plan', false]);
  expect(stderr).toContain('kubesweep pause');
});

test('puts no Pod Security level on a Namespace that may hold other pods', async () => {
  expect((await manifest('--namespace', 'ops')).of('Namespace').metadata).toEqual({ name: 'ops' });
});

test.for([
  ['--namespace', 'kube-system'],
  ['--schedule', 'rate(15 minutes)'],
  ['--store', './store'],
])('refuses %s %s', async (flags) => {
  expect(await manifest(...flags)).toMatchObject({ code: 2, stdout: '' });
});

test("rbac --service-account binds the account, and leaves the group's roles alone", async () => {
  const { stdout } = await runCli(['rbac', '--service-account', 'ops/janitor']);
  const objects = parseAllDocuments(stdout).map((document) => document.toJS());
  expect(new Set(objects.map(({ metadata }) => metadata.name))).toEqual(new Set(['kubesweep:ops:janitor']));
  expect(objects[1].subjects).toEqual([{ kind: 'ServiceAccount', namespace: 'ops', name: 'janitor' }]);
  expect((await runCli(['rbac', '--service-account', 'janitor'])).code).toBe(2);
});

test('no CronJob is printed during a pause', async () => {
  aws.ssm.put('/kubesweep/policy', 'mode: apply');
  aws.ssm.put('/kubesweep/paused', 'true');
  expect(await manifest('--ssm', '/kubesweep')).toMatchObject({ code: 1, stdout: '' });
});

test('the proxy on the way from outside is left out of the copy', async () => {
  const { policy } = await manifest('--config', fileWith('proxyUrl: http://me:hunter2@proxy.invalid:3128'));
  expect(policy()).toEqual({ mode: 'apply' });
});

test('the undo key goes with the store', async () => {
  const env = { ...aws.env, KUBESWEEP_UNDO_KEY_ARN: 'arn:aws:kms:us-east-1:111111111111:key/undo' };
  const { stdout } = await runCli(['manifest', ...IMAGE, '--store', 's3://sweeps/prod'], { env });
  expect(stdout).toMatch(/name: KUBESWEEP_UNDO_KEY_ARN\s+value: .*key\/undo/);
});
