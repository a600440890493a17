import { delimiter } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import type { Report } from '../../lib/contract/report.ts';
import { evictedPod, freePort, runCli, runningPod, writeKubeconfig } from '../support/index.ts';
import { PROTECTING_READS } from '../support/kube/rbac.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { fileWith, sweep } from './run.ts';

const [plane, aws] = await Promise.all([useControlPlane(), useLocalAws()]);

const ALL = ['shop/dead', 'shop/running'];
const PLANNED = { 'shop/dead': 'planned Evicted' };
beforeEach(() => plane.seed([evictedPod('shop/dead'), runningPod('shop/running')]));

const cli = (args: string[], KUBECONFIG = plane.kubeconfig()) => runCli(args, { env: { ...aws.env, KUBECONFIG } });
async function statuses(args: string[], kubeconfig?: string) {
  const { code, stdout } = await cli([...args, '-o', 'json'], kubeconfig);
  return [code, ...(JSON.parse(stdout) as Report).clusters.map(({ name, status }) => `${name} ${status}`)];
}
const users = async () => new Set((await plane.audit.events()).map(({ user }) => user.username));

describe('plan and apply', () => {
  test('plan prints a table and changes nothing; apply --yes makes the change', async () => {
    const row = /shop.*dead.*evicted 3h ago/;
    expect(await cli(['plan'])).toMatchObject({ code: 0, stdout: expect.stringMatching(row) });
    expect(await plane.names('Pod')).toEqual(ALL);
    expect(await cli(['apply', '--yes'])).toMatchObject({ code: 0, stdout: expect.stringMatching(row) });
    expect(await plane.names('Pod')).toEqual(['shop/running']);
  });

  test('mode: plan in the policy binds apply, and --only leaves the other policies out', async () => {
    const runs = [
      sweep('apply', plane.kubeconfig(), { mode: 'plan' }),
      sweep('apply', plane.kubeconfig(), {}, '--only', 'revisions'),
    ];
    expect((await Promise.all(runs)).map(({ outcomes }) => outcomes)).toEqual([PLANNED, {}]);
    expect(await plane.audit.writes()).toEqual([]);
  });

  test.each([
    ['apply with no terminal and no --yes', [], /--yes/],
    ['a bad value', ['--yes', '--config', fileWith('pods:\n  dead:\n    after: 5')], /file:3:\d+: pods\.dead\.after/],
    ['an unknown context', ['--yes', '--context', 'nope'], /nope/],
  ])('%s exits 2, tells stderr, and does nothing', async (_, flags, message) => {
    expect(await cli(['apply', ...flags])).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
    expect(await plane.audit.writes()).toEqual([]);
  });

  test('--fleet takes its clusters from EKS and its policy from Parameter Store', async () => {
    aws.ssm.put('/kubesweep/policy', 'clusters: { exclude: [dev] }');
    await Promise.all(['prod', 'dev'].map((name) => aws.eks.add(name, plane)));
    expect(await statuses(['apply', '--fleet', '--yes'])).toEqual([0, 'prod ok']);
    expect(await plane.names('Pod')).toEqual(['shop/running']);
  });
});

describe('kubeconfig', () => {
  test('contexts are the current one, those named, or all; one that is down exits 1', async () => {
    const server = { url: `https://127.0.0.1:${await freePort()}`, ca: plane.ca };
    const contexts = [{ name: 'a' }, { name: 'b' }, { name: 'down', server }];
    const file = writeKubeconfig(contexts.map((context) => plane.context(context)));
    const runs = [[], ['--context', 'b'], ['--all-contexts']].map((flags) =>
      statuses(['plan', '--kubeconfig', file, ...flags]),
    );
    expect(await Promise.all(runs)).toEqual([
      [0, 'a ok'],
      [0, 'b ok'],
      [1, 'a ok', 'b ok', 'down failed'],
    ]);
  });

  test('of several files in KUBECONFIG the first to define a name wins, and a missing one is passed over', async () => {
    const first = plane.kubeconfig({ name: 'a' });
    const second = writeKubeconfig([plane.context({ name: 'b' }), plane.context({ name: 'a', token: 'wrong' })]);
    const files = [`${first}.missing`, first, second].join(delimiter);
    expect(await Promise.all([statuses(['plan'], files), statuses(['plan', '--all-contexts'], files)])).toEqual([
      [0, 'a ok'],
      [0, 'a ok', 'b ok'],
    ]);
  });

  test('an exec plugin signs in', async () => {
    const apiVersion = 'client.authentication.k8s.io/v1';
    const credential = { apiVersion, kind: 'ExecCredential', status: { token: plane.tokens.admin } };
    const exec = { apiVersion, command: 'cat', args: [fileWith(JSON.stringify(credential))], interactiveMode: 'Never' };
    expect((await sweep('plan', plane.kubeconfig({ user: { exec } }))).outcomes).toEqual(PLANNED);
  });

  test('a client certificate signs in', async () => {
    const clientCertificate = await plane.issueClientCertificate('operator', ['system:masters']);
    expect((await sweep('plan', plane.kubeconfig({ clientCertificate }))).outcomes).toEqual(PLANNED);
    expect(await users()).toEqual(new Set(['operator']));
  });

  test('an EKS ARN names the cluster, which only plans where an override cannot be decided', async () => {
    const arn = 'arn:aws:eks:eu-west-1:222222222222:cluster/prod';
    const policy = { overrides: [{ match: { region: 'eu-*', tags: { pci: 'yes' } }, pods: { enabled: false } }] };
    expect(await sweep('apply', plane.kubeconfig({ cluster: arn }), policy)).toMatchObject({
      name: 'prod',
      arn,
      mode: 'plan',
      warnings: [{ message: expect.stringContaining('overrides[0]') }],
    });
    expect(await plane.names('Pod')).toEqual(ALL);
  });
});

test('someone with no right to Knative sweeps a cluster that has none without an error', async () => {
  await plane.grant('alice', [
    PROTECTING_READS,
    { apiGroups: [''], resources: ['namespaces'], verbs: ['get', 'list'] },
  ]);
  expect(await sweep('plan', plane.kubeconfig({ token: plane.tokens.alice }))).toMatchObject({
    code: 0,
    errors: [],
    warnings: [],
    outcomes: PLANNED,
  });
});
