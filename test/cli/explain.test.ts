import { expect, test } from 'vitest';
import {
  configAutoscaler,
  configGc,
  configuration,
  evictedPod,
  faults,
  idOf,
  KEEP,
  namespace,
  node,
  podAutoscaler,
  revision,
  route,
  runCli,
  runningPod,
  service,
  stuckPod,
  tempDir,
} from '../support/index.ts';
import { PROTECTING_READS } from '../support/kube/rbac.ts';
import { useControlPlane, useFaultProxy } from '../support/vitest/use.ts';
import { byKey, fileWith, runJson } from './helpers.ts';

const plane = await useControlPlane({ knative: true });
const proxy = await useFaultProxy(plane);
const env = { KUBECONFIG: plane.kubeconfig({ server: proxy, namespace: 'shop' }) };
const explain = (object, policy = '{}', ...args) =>
  runJson(['explain', object, '--config', fileWith(policy), ...args], { env });
const reasonsOf = ({ reasons }) => reasons.map(({ reason }) => reason);

test('its verdict on each object is the one that plan gives, and it writes nothing', async () => {
  const cases = [
    [evictedPod('shop/evicted'), 'delete', 'Evicted'],
    [runningPod('shop/running'), 'keep', 'NotEnded'],
    [evictedPod('shop/held', { finalizers: ['example.com/hold'] }), 'blocked', 'Finalizers'],
    [stuckPod('shop/on-dead-node', { owner: 'StatefulSet' }), 'forceDelete', 'StuckTerminating'],
    [stuckPod('shop/in-outage', { node: 'alive' }), 'blocked', 'Outage'],
    [evictedPod('bank/excluded'), 'keep', 'OutOfScope'],
    [revision('shop/web-00001'), 'delete', 'StaleRevision'],
    [node('stale', { conditions: [{ type: 'KernelDeadlock', heartbeat: '3d' }] }), 'removeCondition', 'StaleCondition'],
    [node('alive'), 'keep', 'NoStaleCondition'],
  ];
  // The outage shows only to one who also counts in other namespaces.
  const elsewhere = [stuckPod('etl/stuck', { node: 'alive' }), configuration('shop/web', { latestReady: 'web-00002' })];
  await plane.seed([...cases.map(([object]) => object), ...elsewhere]);
  const policy = `
    namespaces: {exclude: [bank]}
    pods: {stuck: {outageAbove: 2}}
    revisions: {minNonActiveRevisions: 0}
    nodes: {conditions: [{type: KernelDeadlock, heartbeatOlderThan: 1d}]}`;

  const { json: plan } = await runJson(['plan', '--config', fileWith(policy)], { env });
  for (const [object, verdict, reason] of cases) {
    const { name, namespace: where = 'shop', uid } = object.metadata;
    const { code, json } = await explain(`${object.kind}/${name}`, policy, '-n', where);
    const action = plan.clusters[0].actions.find((each) => each.uid === uid);
    const planned = action ? (action.outcome === 'blocked' ? 'blocked' : action.action) : 'keep';

    expect([idOf(object), code, json.verdict, reasonsOf(json)[0]]).toEqual([idOf(object), 0, verdict, reason]);
    expect([idOf(object), planned, action?.reason ?? reason]).toEqual([idOf(object), verdict, reason]);
  }
  expect(await plane.audit.writes()).toEqual([]);
});

test('it tells every guard of a Revision, the Route by name, and its autoscaler', async () => {
  const autoscaling = { 'autoscaling.knative.dev/max-scale': '8' };
  await plane.seed([
    namespace('shop', { labels: KEEP }),
    configuration('shop/web', { latestReady: 'web-00001', annotations: KEEP }),
    revision('shop/web-00001', { routingState: 'active', annotations: { 'serving.knative.dev/no-gc': 'true' } }),
    route('shop/canary', { statusTraffic: [{ revisionName: 'web-00001', percent: 0 }] }),
    service('shop/front', { specTraffic: ['web-00001'] }),
    podAutoscaler('shop/web-00001', { reachability: 'Reachable', active: 'True', scale: 3, annotations: autoscaling }),
    configAutoscaler({ 'stable-window': '90s' }),
  ]);

  const { code, stdout, stderr } = await runCli(['explain', 'revision', 'web-00001', '--all-settings'], { env });

  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout.split('\n').map((line) => line.replaceAll(/ +/g, ' '))).toEqual(
    expect.arrayContaining([
      'verdict: Revision shop/web-00001 in test is kept',
      'eligible: not by time alone',
      ...[
        /^KeepMark Namespace shop/,
        /^KeepMark Configuration web/,
        /^LatestReady/,
        /^LatestCreated/,
        /^Routed Route canary/,
        /^Routed Service front/,
        /^NotReserve/,
        /^NoGc/,
        /^Running/,
      ].map((line) => expect.stringMatching(line)),
      'maxScale annotation 8',
      'window config-autoscaler 1m30s',
      "targetBurstCapacity Knative's default 211",
      'state status active for 1d',
      'actualScale status 3',
    ]),
  );
});

test('it tells where each setting came from, and when the last guard lapses', async () => {
  const young = revision('shop/web-00001', { created: '2h', lastActive: '1h' });
  await plane.seed([
    young,
    configuration('shop/web', { latestReady: 'web-00002' }),
    configGc({ 'retain-since-create-time': '10h', 'min-non-active-revisions': '7' }),
  ]);
  const policy = `
    revisions: {minNonActiveRevisions: 0, retainSinceLastActiveTime: 1h}
    overrides: [{match: {name: test}, revisions: {retainSinceLastActiveTime: 3h}}]`;

  const { json } = await explain('rev/web-00001', policy);

  expect(reasonsOf(json)).toEqual(['RecentlyCreated', 'RecentlyActive']);
  expect(Date.parse(json.eligibleAt)).toBe(Date.parse(young.metadata.creationTimestamp) + 10 * 3_600_000);
  expect(byKey(json.settings)).toMatchObject({
    'revisions.retainSinceCreateTime': ['10h', 'config-gc'],
    'revisions.retainSinceLastActiveTime': ['3h', expect.stringContaining('overrides[0]')],
    'revisions.minNonActiveRevisions': [0, expect.stringMatching(/policy\.yaml$/)],
    'revisions.maxNonActiveRevisions': [1000, 'default'],
  });
});

test('a young pod is eligible by time, a marked one never, and a plan-only cluster says so', async () => {
  await plane.seed([
    evictedPod('shop/young', { ended: '20m' }),
    evictedPod('shop/marked', { ended: '20m', labels: KEEP }),
    evictedPod('shop/old'),
  ]);
  const policy = fileWith('mode: plan\npods: {dead: {rules: [{labels: {a: b}, after: 6h}]}}');

  const [young, marked, old] = await Promise.all(
    ['young', 'marked', 'old'].map((name) =>
      runCli(['explain', `pod/${name}`, '--config', policy, '--all-settings'], { env }),
    ),
  );

  expect(young.stdout).toMatch(/eligible: in (40m|3\dm\w*), at 20/);
  expect(marked.stdout).toMatch(/not by time alone.*RecentlyEnded.*KeepMark/s);
  expect(old.stdout).toMatch(/would be deleted\neligible: now, but its settings say to only plan/);
  expect(old.stdout).toMatch(/pods\.dead\.rules +\S+policy\.yaml +\[\{labels: \{a: b\}, after: 6h\}\]/);
});

test('under several rules it shows the one that decided, and a plan counts what each rule kept', async () => {
  const pods = { due: 'a', early: 'b', other: 'c' };
  await plane.seed(Object.entries(pods).map(([name, team]) => runningPod(`shop/${name}`, { labels: { team } })));
  const since = 'timestamp("2020-01-01T00:00:00Z")';
  const rules = [
    { name: 'slow', resource: 'pods', labels: { team: 'b' }, since, after: '36500d' },
    { name: 'quick', resource: 'pods', labels: { team: 'a' }, since, after: '1h' },
  ];
  const policy = JSON.stringify({ rules });

  const [{ stdout }, early, other, plan] = await Promise.all([
    runCli(['explain', 'pod/due', '--config', fileWith(policy)], { env }),
    explain('pod/early', policy),
    explain('pod/other', policy),
    runJson(['plan', '--only', 'rules', '--config', fileWith(policy)], { env }),
  ]);

  expect(stdout).toMatch(/^by rule: +quick\n.*rule quick selects it, and counts from a time \w+ ago\n/ms);
  expect(stdout).toMatch(/^rules\[quick\]\.after +\S+ +1h$/m);
  expect(stdout).not.toContain('slow');
  expect([early.json.rules, other.json.rules]).toEqual([['slow'], ['slow', 'quick']]);
  expect(plan.json.clusters[0].keptBy).toEqual([
    { policy: 'rules', rules: ['slow', 'quick'], reason: 'NotSelected', count: 1 },
    { policy: 'rules', rules: ['slow'], reason: 'RuleNotDue', count: 1 },
  ]);
});

test('a disabled policy is the reason', async () => {
  await plane.seed([evictedPod('shop/a')]);

  const { json } = await explain('po/a', 'pods: {enabled: false}');

  expect(json).toMatchObject({ verdict: 'keep', reasons: [{ reason: 'Disabled' }] });
});

test('where a guard cannot be read, it says that it cannot tell and why, and exits 1', async () => {
  await plane.seed([revision('shop/web-00001'), configuration('shop/web', { latestReady: 'web-00002' })]);
  proxy.hook = ({ url }) => (url.includes('/routes') ? faults.status(403) : undefined);

  const { code, json, stderr } = await explain('revision/web-00001', 'revisions: {minNonActiveRevisions: 0}');

  expect([code, json.verdict, reasonsOf(json)]).toEqual([1, 'unknown', ['Unreadable']]);
  expect(stderr).toMatch(/cannot list routes/);
});

test('an object that does not exist is an error that points to history', async () => {
  const { code, stdout, stderr } = await runCli(['explain', 'pod/absent'], { env });

  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toMatch(/no Pod shop\/absent.*kubesweep history/s);
});

test('it looks behind a guard that will lapse', async () => {
  await plane.seed([
    configuration('shop/web', { latestReady: 'web-00002' }),
    revision('shop/web-00001', { created: '1h', lastActive: '1m' }),
    podAutoscaler('shop/web-00001', { since: '1m' }),
    evictedPod('shop/held', { ended: '10m', finalizers: ['example.com/hold'] }),
  ]);
  const [retained, aged, held] = await Promise.all([
    explain('revision/web-00001'),
    explain('revision/web-00001', 'revisions: {minNonActiveRevisions: 0}'),
    explain('pod/held'),
  ]);
  const created = Date.parse((await plane.get('Revision', 'shop/web-00001')).metadata.creationTimestamp);

  expect([reasonsOf(retained.json), retained.json.eligibleAt]).toEqual([
    ['Running', 'WithinMinimum', 'RecentlyCreated', 'RecentlyActive'],
    undefined,
  ]);
  expect(Date.parse(aged.json.eligibleAt) - created).toBe(48 * 3600_000);
  expect([reasonsOf(held.json), held.json.eligibleAt]).toEqual([['RecentlyEnded', 'Finalizers'], undefined]);
});

test('a plan warns where Revisions go and config-gc was not found', async () => {
  await plane.seed([configuration('shop/web', { latestReady: 'web-00002' }), revision('shop/web-00001'), configGc({})]);
  const warningsWith = async (knativeNamespace) => {
    const policy = JSON.stringify({ revisions: { minNonActiveRevisions: 0, knativeNamespace } });
    return (await runJson(['plan', '--config', fileWith(policy), '--store', tempDir('store')], { env })).json
      .clusters[0].warnings;
  };
  expect(await warningsWith('knative-serving')).toEqual([]);
  expect(await warningsWith('knatve')).toMatchObject([{ message: expect.stringContaining('knatve/config-gc') }]);
});

test('with no policy it says so first, then the verdict and the next step, and only the settings that decided', async () => {
  await plane.seed([
    evictedPod('shop/young', { ended: '20m' }),
    node('alive'),
    stuckPod('shop/db', { owner: 'StatefulSet', node: 'alive' }),
  ]);

  const [young, db] = await Promise.all(['young', 'db'].map((name) => runCli(['explain', `pod/${name}`], { env })));

  expect(young.stdout).toMatch(/^note: +no policy was read, so this uses the defaults.*\nverdict: .*is kept\n/);
  expect(young.stdout).toContain('kubectl --context test annotate --overwrite pods/young -n shop kubesweep/keep=true');
  expect(young.stdout).toMatch(/^pods\.dead\.after +default +1h/m);
  expect(young.stdout).not.toMatch(/pods\.stuck|namespaces\./);
  expect(db.stdout).toMatch(/is blocked.*\n.*\nnext: .*machine is off.*out-of-service/i);
});

test('with rights in one namespace, it gives the verdict where that can be had, and else cannot tell', async () => {
  await plane.seed([
    runningPod('shop/running'),
    evictedPod('shop/evicted'),
    stuckPod('shop/stuck', { owner: 'StatefulSet' }),
    configuration('shop/web', { latestReady: 'web-00002' }),
    revision('shop/web-00001'),
    revision('shop/web-00002'),
    configGc({ 'min-non-active-revisions': '0' }),
  ]);
  const knative = {
    apiGroups: ['serving.knative.dev', 'autoscaling.internal.knative.dev', 'apps'],
    resources: ['*'],
    verbs: ['get', 'list'],
  };
  await plane.grant(
    'alice',
    [knative, PROTECTING_READS, { apiGroups: [''], resources: ['namespaces'], verbs: ['get', 'list'] }],
    'shop',
  );
  await plane.grant('bob', [{ apiGroups: [''], resources: ['pods'], verbs: ['get', 'list'] }], 'shop');
  const cases = [
    ['alice', 'pod/evicted', 0, 'delete'],
    ['alice', 'pod/stuck', 1, 'unknown'],
    ['alice', 'revision/web-00001', 1, 'unknown'],
    ['alice', 'revision/web-00002', 0, 'keep'],
    ['bob', 'pod/running', 0, 'keep'],
    ['bob', 'pod/evicted', 1, 'unknown'],
  ];
  const as = (user) => ({ env: { KUBECONFIG: plane.kubeconfig({ token: plane.tokens[user], namespace: 'shop' }) } });

  for (const [user, object, code, verdict] of cases) {
    const told = await runJson(['explain', object], as(user));
    expect([user, object, told.code, told.json.verdict]).toEqual([user, object, code, verdict]);
  }
  expect((await runCli(['explain', 'pod/stuck'], as('alice'))).stdout).toMatch(/verdict: +cannot tell/);
});
