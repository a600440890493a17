import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  configGc,
  configuration,
  createAuthority,
  faults,
  KEEP,
  revision,
  runCli,
  tempDir,
  writeKubeconfig,
} from '../support/index.ts';
import { PROTECTING_READS } from '../support/kube/rbac.ts';
import { useControlPlane, useFaultProxy, useLocalAws } from '../support/vitest/use.ts';
import { fileWith, runJson } from './helpers.ts';

const plane = await useControlPlane({ knative: true });
const proxy = await useFaultProxy(plane);
const aws = await useLocalAws();
const KUBECONFIG = plane.kubeconfig({ server: proxy });
const OFF = {
  'retain-since-create-time': 'disabled',
  'retain-since-last-active-time': 'disabled',
  'max-non-active-revisions': 'disabled',
};

async function doctor(args = [], env = {}) {
  const { code, json } = await runJson(['doctor', ...args], { env: { ...aws.env, KUBECONFIG, ...env } });
  const those = (wanted) => json.checks.filter(({ result }) => result === wanted);
  return { code, ok: those('ok'), warnings: those('warning'), failed: those('failed') };
}
const policy = (text) => ['--config', fileWith(text)];
const finding = (check, message, hint) =>
  expect.objectContaining({
    check,
    message: expect.stringMatching(message),
    ...(hint && { hint: expect.stringMatching(hint) }),
  });

test('where all is well, each check passes and the cluster is only asked questions', async () => {
  const { code, ok, warnings, failed } = await doctor(['--store', tempDir()]);

  expect({ code, warnings, failed }).toEqual({ code: 0, warnings: [], failed: [] });
  expect(ok.map(({ check }) => check)).toEqual([
    'config',
    'reachable',
    'credentials',
    'rights',
    'undo',
    'knative',
    'store',
  ]);
  const accepted = proxy.requests.filter(({ method, status }) => method !== 'GET' && status !== 409);
  expect(new Set(accepted.map(({ url }) => url.split('/').at(-1)))).toEqual(new Set(['selfsubjectaccessreviews']));
});

test('it names each right that is missing, gives the fix once, and exits 1', async () => {
  await plane.grant('alice', [
    PROTECTING_READS,
    { apiGroups: ['serving.knative.dev'], resources: ['revisions'], verbs: ['list'] },
    { apiGroups: [''], resources: ['namespaces', 'nodes'], verbs: ['get', 'list'] },
  ]);
  const env = { KUBECONFIG: plane.kubeconfig({ token: plane.tokens.alice }) };
  const args = ['doctor', ...policy('revisions: {enabled: false}')];
  const store = tempDir();

  const [full, readOnly] = await Promise.all([
    runCli(args, { env }),
    runCli([...args, '--read-only', '--store', store], { env }),
  ]);

  expect([full.code, readOnly.code]).toEqual([1, 0]);
  expect(full.stdout.match(/may not .*/g)).toEqual([
    'may not delete, watch pods',
    'may not create leases.coordination.k8s.io in kube-system',
    'may not get, update leases.coordination.k8s.io kubesweep in kube-system',
    expect.stringMatching(/^may not watch persistentvolumeclaims; .* So a long apply lists a large kind again/),
  ]);
  expect(full.stdout.match(/fix: .*/g)).toEqual([expect.stringContaining('kubesweep rbac')]);
  expect(readdirSync(store)).toEqual([]);
});

test('each cluster gets its own diagnosis', async () => {
  const stranger = { url: plane.url, ca: (await createAuthority('stranger')).cert };
  const contexts = [
    plane.context({ name: 'good' }),
    plane.context({ name: 'expired', token: 'expired' }),
    plane.context({ name: 'no-plugin', user: { exec: { command: join(tempDir(), 'absent') } } }),
    plane.context({ name: 'untrusted', server: stranger }),
  ];

  const { code, ok, failed } = await doctor(['--all-contexts'], { KUBECONFIG: writeKubeconfig(contexts) });

  expect(code).toBe(1);
  expect(failed.map(({ cluster }) => cluster)).toEqual(['expired', 'no-plugin', 'untrusted']);
  expect(failed).toEqual([
    finding('credentials', /401/, /expired/),
    finding('credentials', /absent was not found/, /exec.command/),
    finding('reachable', /certificate/, /./),
  ]);
  expect(ok).toContainEqual(expect.objectContaining({ cluster: 'good', check: 'rights' }));
});

test('a bad policy and a store that cannot be written are both told in one run', async () => {
  aws.hook = ({ action }) => (action === 'PutObject' ? { error: 'denied' } : undefined);
  aws.s3.bucket('archive');

  const { code, failed } = await doctor([...policy('mode: aply\nlimit: {}'), '--store', 's3://archive/kubesweep']);

  expect(code).toBe(1);
  expect(failed).toEqual([
    finding('config', /mode.*aply/),
    finding('config', /did you mean "limits"/),
    finding('store', /not authorized/, /s3:/),
  ]);
});

test('in a paused fleet it still checks each cluster, and gives the access entry that one lacks', async () => {
  aws.ssm.put('/kubesweep/policy', 'mode: apply');
  aws.ssm.put('/kubesweep/paused', 'true');
  aws.ssm.put('/kubesweep/clusters/prdo', 'mode: plan');
  aws.s3.bucket('archive');
  await Promise.all([aws.eks.add('prod', plane), aws.eks.add('new', plane, { user: null })]);

  const { code, ok, warnings, failed } = await doctor(['--fleet', '--store', 's3://archive']);

  expect(code).toBe(1);
  expect(failed).toEqual([finding('credentials', /401/, /create-access-entry .*--cluster-name new /)]);
  expect(warnings).toEqual([finding('config', /paused/, /resume/), finding('fleet', /prdo/)]);
  expect(ok).toContainEqual(finding('store', /s3:\/\/archive/));
});

test('a cluster without Knative is healthy', async () => {
  proxy.hook = ({ url }) => (url.includes('knative.dev') ? faults.status(404) : undefined);

  const { code, ok } = await doctor();

  expect(code).toBe(0);
  expect(ok).toContainEqual(finding('knative', /not installed/));
});

test('a config-gc that cannot be parsed fails, with its fix', async () => {
  await plane.seed([configGc({ 'min-non-active-revisions': 'many' })]);

  expect(await doctor()).toMatchObject({ code: 1, failed: [finding('knative', /min-non-active-revisions/, /./)] });
});

test("it warns, and exits 0, of futile settings and of what Knative's collector would take", async () => {
  await plane.seed([
    configuration('shop/web', { latestReady: 'web-00003' }),
    revision('shop/web-00001', { labels: KEEP, annotations: { 'serving.knative.dev/no-gc': 'true' } }),
    revision('shop/web-00002', { labels: KEEP }),
    revision('shop/web-00003', { labels: KEEP }),
  ]);

  const { code, warnings } = await doctor(
    policy(`
      limits: {maxChanges: 0}
      revisions: {retainSinceCreateTime: 30d}
      nodes: {conditions: [{type: OutOfDisk, versions: "<1.20.0"}]}`),
  );

  expect(code).toBe(0);
  expect(warnings).toEqual([
    finding('settings', /maxChanges is 0/),
    finding('undo', /Revision cannot be undone/, /--store/),
    finding('knative', /would delete .* revisions\.retainSinceCreateTime$/, /Switch Knative's collector off/),
    finding('knative', /keep marks.* shop\/web-00002$/, /no-gc/),
    finding('settings', /OutOfDisk .* never applies/),
  ]);
});

test("with Knative's collector off, it warns only if the policy inherits that", async () => {
  await plane.seed([configGc(OFF)]);

  const [inheriting, own] = await Promise.all([doctor(), doctor(policy('revisions: {retainSinceCreateTime: 30d}'))]);

  const noStore = finding('undo', /there is no store/);
  expect(inheriting.warnings).toEqual([noStore, finding('knative', /no Revision is collected/, /Set retention/)]);
  expect(own.warnings).toEqual([noStore]);
});
