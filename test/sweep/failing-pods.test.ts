import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import {
  deployment,
  evictedPod,
  failingPod,
  KEEP,
  node,
  replicaSet,
  runCli,
  runningPod,
  type Fixture,
} from '../support/index.ts';
import { PROTECTING_READS } from '../support/kube/rbac.ts';
import { useControlPlane, useFaultProxy } from '../support/vitest/use.ts';
import { fileWith, several, sweep } from './run.ts';

const plane = await useControlPlane();
const proxy = await useFaultProxy(plane);
const kubeconfig = plane.kubeconfig({ server: proxy });

const policy = (failing = {}, rest = {}) => ({ pods: { failing: { after: '1h', ...failing } }, ...rest });
const crashing = (id: string, options = {}) => failingPod(id, { trouble: 'CrashLoopBackOff', ...options });
const evictions = async () =>
  (await plane.audit.writes()).filter(({ objectRef }) => objectRef?.subresource === 'eviction');

/** An evicted pod that has a node waits there for its kubelet. */
const untouched = async () =>
  (await plane.list('Pod')).flatMap(({ metadata }) => (metadata.deletionTimestamp ? [] : metadata.name));

/** The reads of pods, but for the list of those that have ended. */
const podReads = () =>
  proxy.requests
    .filter(
      ({ method, path, query }) =>
        method === 'GET' && path.includes('/pods') && !query.get('fieldSelector')?.includes('Running'),
    )
    .map(({ path, headers: { accept = '' } }) => `${accept.includes('Partial') ? 'metadata' : 'whole'} ${path}`);

test('failing pods are evicted with preconditions and their grace period, as a plan and a dump foretell', async () => {
  const web = deployment('shop/web', { labels: KEEP });
  const set = replicaSet('shop/web-1', { controller: web });
  const going = [
    crashing('shop/crashing'),
    failingPod('shop/pulling'),
    failingPod('shop/unschedulable', { trouble: 'Unschedulable' }),
  ];
  await plane.seed([
    node('node-1'),
    going,
    [web, set, crashing('shop/of-marked', { controller: set })],
    crashing('shop/of-daemon', { owner: 'DaemonSet' }),
    crashing('shop/recent', { since: '1m' }),
    runningPod('shop/ready', { owner: 'None' }),
  ]);
  const versions = await Promise.all(going.map(({ metadata }) => plane.get<Fixture>('Pod', `shop/${metadata.name}`)));
  const { stdout } = await plane.kubectl(['get', 'namespaces,pods,replicasets,deployments', '-A', '-o', 'json']);
  const wide = policy({ ownerKinds: ['None', 'ReplicaSet'] });

  const plans = await Promise.all([
    sweep('plan', kubeconfig, wide),
    sweep('plan', kubeconfig, policy()),
    sweep('plan', '', wide, '--from', fileWith(stdout)),
  ]);
  const applied = await sweep('apply', kubeconfig, wide);

  for (const report of [...plans, applied]) {
    expect(
      report.actions.map(({ name, action, outcome, cause }) => `${name} ${action} ${outcome} ${cause}`).toSorted(),
    ).toEqual(
      [
        'crashing evict % CrashLoopBackOff',
        'pulling evict % ImagePullBackOff',
        'unschedulable evict % Unschedulable',
      ].map((line) => line.replace('%', report === applied ? 'applied' : 'planned')),
    );
    expect(report.status).toBe('ok');
  }
  expect(await untouched()).toEqual(['of-daemon', 'of-marked', 'ready', 'recent']);
  expect((await plane.get('Pod', 'shop/crashing')).metadata.deletionGracePeriodSeconds).toBe(30);
  expect(new Set((await evictions()).map(({ requestObject }) => requestObject?.deleteOptions))).toEqual(
    new Set(
      versions.map(({ metadata: { uid, resourceVersion } }) =>
        expect.objectContaining({ preconditions: { uid, resourceVersion } }),
      ),
    ),
  );
});

test('a pod that recovers, is replaced or goes after it was judged is not evicted', async () => {
  await plane.seed(['recovers', 'replaced', 'goes'].map((name) => crashing(`shop/${name}`)));
  proxy.hook = async ({ path }) => {
    if (path.endsWith('/recovers/eviction')) await plane.kubelet.run('shop/recovers');
    if (path.endsWith('/replaced/eviction')) await plane.seed([crashing('shop/replaced')]);
    if (path.endsWith('/goes/eviction')) await plane.delete('Pod', 'shop/goes');
  };

  const { outcomes, status } = await sweep('apply', kubeconfig, policy());

  expect([status, outcomes]).toEqual([
    'ok',
    { 'shop/recovers': 'changed Failing', 'shop/replaced': 'changed Failing', 'shop/goes': 'gone Failing' },
  ]);
  expect(await untouched()).toEqual(['recovers', 'replaced']);
});

test('in mode plan it is a trial, which uses up no limit while dead pods are swept', async () => {
  await plane.seed([crashing('shop/crashing', { since: '9d' }), evictedPod('shop/dead')]);

  const { actions } = await sweep('apply', kubeconfig, policy({ mode: 'plan' }, { limits: { maxChanges: 1 } }));

  expect(Object.fromEntries(actions.map(({ name, outcome, trial }) => [name, [outcome, trial]]))).toEqual({
    crashing: ['planned', true],
    dead: ['applied', undefined],
  });
  expect([await untouched(), await evictions()]).toEqual([['crashing'], []]);
});

test('without the right to evict the run fails, and dead pods beside them still go', async () => {
  await plane.seed([
    several(8, (n) => crashing(`shop/crashing-${n}`, { since: '9d' })),
    evictedPod('shop/dead', { owner: 'None' }),
  ]);
  await plane.grant('alice', [
    PROTECTING_READS,
    { apiGroups: [''], resources: ['namespaces', 'pods'], verbs: ['get', 'list', 'delete'] },
    { apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['get', 'create', 'update'] },
  ]);

  const report = await sweep('apply', plane.kubeconfig({ token: plane.tokens.alice }), policy());

  expect(report).toMatchObject({
    code: 1,
    errors: [{ message: expect.stringContaining('pods/eviction'), hint: expect.stringContaining('kubesweep rbac') }],
  });
  expect(await untouched()).toEqual(several(8, (n) => `crashing-${n}`));
});

test.for([
  ['off', {}, ['metadata /api/v1/pods']],
  ['for bare pods', policy(), ['metadata /api/v1/pods', 'whole /api/v1/namespaces/shop/pods/bare']],
  ['for ReplicaSets', policy({ ownerKinds: ['ReplicaSet'] }), ['whole /api/v1/pods']],
] as const)('%s, it reads no more than it must', async ([, settings, reads]) => {
  await plane.seed([crashing('shop/bare'), several(30, (n) => runningPod(`shop/web-${n}`))]);

  await sweep('plan', kubeconfig, settings);

  expect(podReads()).toEqual(reads);
});

test.for([
  ['off', {}, false],
  ['on', policy(), true],
  ['on trial', policy({ mode: 'plan' }), false],
  ['on in a collector that is on trial', { pods: { ...policy().pods, mode: 'plan' } }, false],
  [
    'on trial, but for one cluster',
    policy({ mode: 'plan' }, { overrides: [{ match: { name: 'dev' }, pods: { failing: { mode: 'apply' } } }] }),
    true,
  ],
] as const)('the right to evict, where it is %s', async ([, settings, isGranted]) => {
  const { stdout } = await runCli(['rbac', '--config', fileWith(JSON.stringify(settings))]);

  const rules = parseAllDocuments(stdout).flatMap((document) => document.toJS().rules ?? []);
  expect(rules.filter(({ resources }) => resources.includes('pods/eviction'))).toEqual(
    isGranted ? [{ apiGroups: [''], resources: ['pods/eviction'], verbs: ['create'] }] : [],
  );
  expect(rules).not.toEqual([]);
});
