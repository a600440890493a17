import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { parsePolicy } from '../../lib/config/config.ts';
import { parseRole, principalIn } from '../../lib/onboarding/principal.ts';
import { fileWith, startOnTerminal } from '../cli/helpers.ts';
import { deployment, statusesOf } from '../fleet/deployment.ts';
import { evictedPod, revision, runCli, runningPod, waitFor } from '../support/index.ts';
import type { ClusterOptions, EksCluster } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';

const plane = await useControlPlane({ knative: true });
const aws = await useLocalAws();
const { policy, sweep } = deployment(aws);

const [HOME, MEMBER] = ['111111111111', '222222222222'];
const ROLE = `arn:aws:iam::${HOME}:role/kubesweep`;
const RBAC = 'rbac.authorization.k8s.io/v1';
const PODS_ONLY = { mode: 'apply', revisions: { enabled: false }, nodes: { enabled: false } };

/** Only the role `admin` can get in, until another has an access entry. */
const addCluster = (name: string, options: ClusterOptions = {}) =>
  aws.eks.add(name, plane, { userRoles: ['admin'], ...options });
const onboard = (args: string[], account = HOME) =>
  runCli(['onboard', '--principal', ROLE, '--yes', ...args], { env: aws.envAs('admin', account) });
const groupsIn = ({ entries }: EksCluster) =>
  Object.fromEntries([...entries].map(([arn, { kubernetesGroups }]) => [arn, kubernetesGroups]));
const writesTo = (...clusters: EksCluster[]) => [
  ...aws.calls.map(({ action }) => action).filter((action) => /^(Create|Update|Delete|Associate)/.test(action)),
  ...clusters.flatMap(({ front }) =>
    front.requests.filter(({ method }) => method !== 'GET').map(({ method, path }) => `${method} ${path}`),
  ),
];
const flat = (text: string) => text.replaceAll(/\s+/g, ' ');
const get = (plural: string) => plane.send('GET', `/apis/${RBAC}/${plural}/kubesweep`);

/** The authorizer learns of a role a moment after it is written. */
const untilAuthorized = (args: string[] = []) =>
  waitFor('the new rights', async () => (await runCli(['doctor', '--fleet', ...args], { env: aws.env })).code === 0);

test('a cluster that refused kubesweep is swept once onboarded, with what rbac prints, and a second time changes nothing', async () => {
  await plane.seed([evictedPod('shop/dead'), runningPod('shop/alive'), revision('shop/web-00001')]);
  const prod = await addCluster('prod');
  // Only the cluster knows this kind's plural and scope.
  policy({ ...PODS_ONLY, expiry: { resources: ['podautoscaler.autoscaling.internal.knative.dev'] } });
  expect(statusesOf(await sweep())).toEqual({ prod: 'failed' });

  const first = await onboard(['--cluster', 'prod']);

  expect(first).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('1 onboarded, 0 already up to date, 0 failed'),
  });
  expect(first.stdout).toMatch(/\+ .*delete.*podautoscalers\.autoscaling\.internal\.knative\.dev/);
  expect(groupsIn(prod)).toEqual({ [ROLE]: ['kubesweep'] });
  const printed = await runCli(['rbac', '--cluster', 'prod'], { env: aws.envAs('admin') });
  const objects = parseAllDocuments(printed.stdout).map((document) => document.toJS());
  expect(objects.map(({ kind }) => kind)).toEqual(['ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding']);
  for (const object of objects) {
    const { namespace } = object.metadata;
    expect(await get(`${namespace ? `namespaces/${namespace}/` : ''}${object.kind.toLowerCase()}s`)).toMatchObject(
      object,
    );
  }

  const before = writesTo(prod);
  expect(await onboard(['--fleet'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('0 onboarded, 1 already'),
  });
  expect(writesTo(prod)).toEqual(before);

  await untilAuthorized();
  expect(await sweep()).toMatchObject({ status: 'ok', clusters: [{ warnings: [] }] });
  expect(await plane.names('Pod')).toEqual(['shop/alive']);
});

test('--read-only takes the rights to write away, and keeps what others put on the entry and the binding', async () => {
  await plane.seed([evictedPod('shop/dead')]);
  const entry = { type: 'STANDARD', username: 'janitor', kubernetesGroups: ['auditors'] };
  const prod = await addCluster('prod', { entries: new Map([[ROLE, entry]]) });
  policy(PODS_ONLY);
  const { stdout: manifests } = await runCli(['rbac', '--ssm', '/kubesweep'], { env: aws.env });
  await plane.kubectl(['apply', '-f', '-'], {
    input: manifests.replace('kind: Group, name: kubesweep', 'kind: User, name: cron'),
  });

  const { code, stdout, stderr } = await onboard(['--fleet', '--read-only']);

  expect(code).toBe(0);
  expect(flat(stdout)).toContain(`update access entry ${ROLE} + Group kubesweep = Group auditors`);
  expect(flat(stdout)).toMatch(/update ClusterRole kubesweep - .*delete.*pods.* \+ Group kubesweep = User cron/);
  expect(stderr).toMatch(
    /kubectl --context (arn:\S+\/prod) delete role kubesweep -n \S+; kubectl --context \1 delete rolebinding kubesweep/,
  );
  expect(prod.entries.get(ROLE)).toEqual({ ...entry, kubernetesGroups: ['auditors', 'kubesweep'] });
  expect((await get('clusterrolebindings')).subjects).toMatchObject([{ name: 'cron' }, { name: 'kubesweep' }]);

  await untilAuthorized(['--read-only']);
  expect(await sweep({ mode: 'plan' })).toMatchObject({ status: 'ok', clusters: [{ actions: [{ name: 'dead' }] }] });
  expect((await sweep()).status).not.toBe('ok');
  expect(await plane.names('Pod')).toEqual(['shop/dead']);
});

test('it goes on past each cluster that fails, gives its fix, and exits with 1', async () => {
  const untouched = [
    await addCluster('config-map', { accessConfig: { authenticationMode: 'CONFIG_MAP' } }),
    await addCluster('creating', { status: 'CREATING' }),
    await addCluster('locked', { user: null }),
    await addCluster('no-admin', { user: 'alice' }),
    await addCluster('no-namespace'),
    await addCluster('node-role', {
      entries: new Map([[ROLE, { type: 'EC2_LINUX', username: 'node', kubernetesGroups: [] }]]),
    }),
    await addCluster('refused'),
  ];
  const good = await addCluster('working');
  policy({ ...PODS_ONLY, overrides: [{ match: { name: 'no-namespace' }, namespaces: { include: ['absent'] } }] });
  aws.hook = ({ action, input }) =>
    action === 'CreateAccessEntry' && input.name === 'refused' ? { error: 'denied' } : undefined;

  const { code, stdout, stderr } = await onboard(['--fleet']);

  expect([code, stdout.split('\n').at(-2)]).toEqual([1, '8 clusters: 1 onboarded, 0 already up to date, 7 failed']);
  expect(flat(stderr).split('error: ').slice(1)).toEqual([
    expect.stringMatching(
      /config-map: .*cannot be undone: `aws eks update-cluster-config .*--name config-map .*=API_AND_CONFIG_MAP`/,
    ),
    expect.stringMatching(/creating: .*still being created/),
    expect.stringMatching(/locked: as \S+role\/admin: .*401.*AmazonEKSClusterAdminPolicy/),
    expect.stringMatching(/no-admin: as \S+role\/admin: .*403.*AmazonEKSClusterAdminPolicy/),
    expect.stringMatching(/no-namespace: .*does not exist: absent/),
    expect.stringMatching(/node-role: .*EC2_LINUX/),
    expect.stringMatching(/refused .*cannot create the access entry.*eks:CreateAccessEntry/),
  ]);
  expect(groupsIn(good)).toEqual({ [ROLE]: ['kubesweep'] });
  expect(writesTo(...untouched)).toEqual(['CreateAccessEntry', 'CreateAccessEntry']);
});

test("a member account is onboarded with its own administrator's credentials, for the member role", async () => {
  await plane.seed([evictedPod('shop/dead'), runningPod('shop/alive')]);
  aws.addAccount(MEMBER, { roleName: 'janitor' });
  const [ours, theirs] = [await addCluster('ours'), await addCluster('theirs', { account: MEMBER })];
  const document = { ...PODS_ONLY, clusters: { accounts: 'organization', roleName: 'janitor' } };
  policy(document);

  expect(await onboard(['--cluster', theirs.arn])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is in another'),
  });
  const fromHome = await onboard(['--fleet']);
  expect([fromHome.code, flat(fromHome.stderr)]).toEqual([0, expect.stringContaining(`the fleet also has ${MEMBER}`)]);
  expect([groupsIn(ours), groupsIn(theirs)]).toEqual([{ [ROLE]: ['kubesweep'] }, {}]);

  aws.hook = ({ service, account }) =>
    service === 'organizations' && account === MEMBER ? { error: 'denied' } : undefined;
  const excluding = fileWith(JSON.stringify({ clusters: { accounts: 'organization', excludeAccounts: [MEMBER] } }));
  expect((await onboard(['--fleet', '--config', excluding], MEMBER)).code).toBe(2);
  expect((await onboard(['--fleet', '--config', fileWith(JSON.stringify(document))], MEMBER)).code).toBe(0);
  expect(groupsIn(theirs)).toEqual({ [`arn:aws:iam::${MEMBER}:role/janitor`]: ['kubesweep'] });
  expect(aws.calls.filter(({ action }) => action === 'AssumeRole')).toEqual([]);

  await untilAuthorized();
  expect(statusesOf(await sweep({ clusters: [theirs.arn] }))).toEqual({ theirs: 'ok' });
  expect(await plane.names('Pod')).toEqual(['shop/alive']);
});

test('a write whose reply is lost counts as done, and a role that changed since it was shown is left alone', async () => {
  const prod = await addCluster('prod');
  policy(PODS_ONLY);
  const lost = new Set<string>();
  prod.front.hook = ({ method, path }) =>
    method === 'POST' && !lost.has(path) && lost.add(path) ? { reset: 'after' } : undefined;
  expect((await onboard(['--fleet'])).code).toBe(0);
  expect(lost.size).toBe(4);

  const rules = [{ apiGroups: [''], resources: ['events'], verbs: ['get'] }];
  prod.front.hook = async ({ method }) => {
    if (method === 'PUT')
      await plane.send('PUT', `/apis/${RBAC}/clusterroles/kubesweep`, {
        body: { ...(await get('clusterroles')), rules },
      });
  };
  const { code, stderr } = await onboard(['--fleet', '--read-only']);

  expect([code, flat(stderr)]).toEqual([
    1,
    expect.stringContaining('ClusterRole kubesweep was changed by someone else'),
  ]);
  expect((await get('clusterroles')).rules).toEqual(rules);
});

test('it does not end the rights that aws-auth gives the caller, nor take over a binding of another role', async () => {
  const prod = await addCluster('prod');
  policy(PODS_ONLY);
  const own = `arn:aws:iam::${HOME}:role/admin`;
  const data = { mapRoles: `- rolearn: ${own}\n  groups: [system:masters]\n` };
  await plane.create({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'aws-auth', namespace: 'kube-system' },
    data,
  });
  const self = await runCli(['onboard', '--fleet', '--yes', '--principal', own.replace('/', '/people/')], {
    env: aws.envAs('admin'),
  });
  expect([self.code, flat(self.stderr)]).toEqual([1, expect.stringContaining('--principal is your own role')]);

  const roleRef = { kind: 'ClusterRole', name: 'view' };
  await plane.create({ apiVersion: RBAC, kind: 'ClusterRoleBinding', metadata: { name: 'kubesweep' }, roleRef });
  const bound = await onboard(['--fleet']);
  expect([bound.code, bound.stderr]).toEqual([
    1,
    expect.stringMatching(/kubectl --context arn:\S+\/prod delete clusterrolebinding kubesweep/),
  ]);
  expect(writesTo(prod)).toEqual([]);
});

// `script` takes other arguments outside Linux.
test.runIf(process.platform === 'linux').for([
  ['n', 1, {}],
  ['y', 0, { [ROLE]: ['kubesweep'] }],
] as const)('on a terminal it shows and asks before any change; the answer is %s', async ([answer, code, entries]) => {
  const prod = await addCluster('prod');
  policy(PODS_ONLY);
  const running = await startOnTerminal(['onboard', '--fleet', '--principal', ROLE], { env: aws.envAs('admin') });
  await running.waitForOutput(/ClusterRole kubesweep[^]*Make these changes in 1 cluster\? \[y\/N\]/);
  expect(writesTo(prod)).toEqual([]);

  running.child.stdin.write(`${answer}\n`);

  expect([(await running.done).code, groupsIn(prod)]).toEqual([code, entries]);
  expect(writesTo(prod).length > 0).toBe(answer === 'y');
});

describe('bad input', () => {
  test.for([
    [['--principal', ROLE, '--yes'], /--cluster NAME or --fleet/],
    [['--fleet', '--principal', ROLE], /no terminal.*--yes/],
    [
      ['--fleet', '--yes', '--principal', `arn:aws:sts::${HOME}:assumed-role/sweeper/me`],
      /aws iam get-role --role-name sweeper /,
    ],
  ] as const)('%j is refused before AWS is asked', async ([args, cause]) => {
    const { code, stderr } = await runCli(['onboard', ...args], { env: aws.env });

    expect([code, flat(stderr), aws.calls]).toEqual([2, expect.stringMatching(cause), []]);
  });

  test.each([
    ['kubesweep', /must be a role's ARN/],
    [`arn:aws:iam::${HOME}:user/me`, /must be a role's ARN/],
    [`arn:aws-cn:iam::${HOME}:role/kubesweep`, /partition aws-cn/],
    [`arn:aws:iam::${MEMBER}:role/kubesweep`, /sweeps only its own/],
  ])('the principal %s is refused', (typed, cause) => {
    const caller = { account: HOME, partition: 'aws', principalArn: ROLE };
    const { fleet } = parsePolicy({ origin: 'policy', text: '{}' });
    expect(() => principalIn(caller, parseRole(typed), fleet)).toThrow(cause);
  });
});
