import { describe, expect, test } from 'vitest';
import { served, stopClock } from '../collectors/judge.ts';
import { expired, judge, written } from '../plan/verdicts.ts';
import * as make from '../support/fixtures/index.ts';

stopClock();

const { KEEP, persistentVolumeClaim: claim } = make;
const NO_GC = { 'serving.knative.dev/no-gc': 'true' };
const mounting = (name: string) => ({ spec: { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: name } }] } });

describe.each([
  ['expiry', 'Expired', (resource) => ({ expiry: { resources: [resource] } })],
  [
    'a rule',
    'RuleMatched',
    (resource) => ({ rules: [{ name: 'r', resource, labels: { 'kubesweep/ttl': '1d' }, after: '0' }] }),
  ],
])('under %s', (_, reason, policyFor) => {
  const GOES = `delete ${reason}`;
  const verdicts = async (resource, objects, more = {}) =>
    (await judge(objects, { ...policyFor(resource), ...more })).verdicts;

  test('a Namespace stays for what it is, and for what it holds', async () => {
    const ns = (name, options?) => make.namespace(name, expired(options));
    const objects = [
      ['default', 'kube-public', 'kubeflow', 'excluded'].map((name) => ns(name)),
      ns('marked', { labels: KEEP }),
      ns('finalized', { spec: { finalizers: ['kubernetes', 'example.com/x'] } }),
      [ns('kept-pod'), make.runningPod('kept-pod/p', { annotations: KEEP })],
      [ns('kept-workload'), make.cronJob('kept-workload/c', { labels: KEEP, ...written() })],
      [ns('no-gc'), make.revision('no-gc/web-00001', { annotations: NO_GC })],
      [ns('kept-config'), make.configMap('kept-config/c', {}, { labels: KEEP })],
      [ns('claim'), claim('claim/data'), make.runningPod('claim/p', mounting('data'))],
      [ns('kept-claim'), claim('kept-claim/data', { labels: KEEP })],
    ];
    const scope = { namespaces: { exclude: ['excluded'] } };
    const expected = {
      default: 'keep SystemNamespace',
      'kube-public': 'keep SystemNamespace',
      kubeflow: GOES,
      excluded: 'keep OutOfScope',
      marked: 'keep KeepMark',
      finalized: 'block Finalizers',
      'kept-pod': 'keep KeepMark',
      'kept-workload': 'keep KeepMark',
      'no-gc': 'keep KeepMark',
      'kept-config': 'keep KeepMark',
      claim: 'block Volumes',
      'kept-claim': 'keep KeepMark',
    };
    expect(await verdicts('ns', objects, scope)).toEqual(expected);
    expect(await verdicts('ns', objects, { ...scope, deleteVolumes: true })).toEqual({ ...expected, claim: GOES });
    expect(await verdicts('ns', objects, { ...scope, unchecked: ['cm'] })).toEqual({
      ...expected,
      'kept-config': GOES,
    });
  });

  test('ownership is followed down, whether it is a controller or not', async () => {
    const [deep, plain, free] = ['deep', 'plain', 'free'].map((name) => make.configMap(name, {}, expired()));
    const web = make.deployment('web', { controller: deep });
    const current = make.replicaSet('web-1', { controller: web });
    const objects = [
      [deep, web, current, make.runningPod('a', { controller: current, labels: KEEP })],
      [
        plain,
        make.runningPod('b', { labels: KEEP, metadata: { ownerReferences: [make.ownerReference(plain, false)] } }),
      ],
      [free, make.runningPod('c', { controller: free, labels: { 'kubesweep/keep': 'false' } })],
    ];
    expect(await verdicts('cm', objects)).toEqual({ deep: 'keep KeepMark', plain: 'keep KeepMark', free: GOES });
  });

  test('what cannot be read keeps its neighbours, as an error, and no others', async () => {
    const broken = make.runningPod('a/p', { metadata: { finalizers: 'one' } });
    const objects = [make.configMap('a/near', {}, expired()), broken, make.configMap('b/far', {}, expired())];
    const found = await judge(objects, policyFor('cm'));
    expect(found.verdicts).toEqual({ near: 'keep Unreadable', far: GOES });
    expect(found.errors).toEqual([{ message: expect.stringContaining('Pod a/p') }]);
  });

  test('a claim needs deleteVolumes, and no pod that mounts it', async () => {
    const objects = [
      claim('free', expired()),
      claim('used', expired()),
      make.endedPod('p', mounting('used')),
      make.runningPod('other/p', mounting('free')),
    ];
    expect(await verdicts('pvc', objects)).toEqual({ free: 'block Volumes', used: 'keep Mounted' });
    expect(await verdicts('pvc', objects, { deleteVolumes: true })).toEqual({ free: GOES, used: 'keep Mounted' });
  });

  test('so does what would take a claim along, though its own pods may mount it', async () => {
    const [own, shared] = ['own', 'shared'].map((name) => make.statefulSet(name, expired()));
    const objects = [
      [own, claim('a', { controller: own }), make.runningPod('own-0', { controller: own, ...mounting('a') })],
      [shared, claim('b', { controller: shared }), make.runningPod('stranger', mounting('b'))],
    ];
    expect(await verdicts('sts', objects)).toEqual({ own: 'block Volumes', shared: 'keep Mounted' });
    expect(await verdicts('sts', objects, { deleteVolumes: true })).toEqual({ own: GOES, shared: 'keep Mounted' });
  });

  test('a volume needs deleteVolumes, and must not be bound', async () => {
    const volume = (name, phase) => make.persistentVolume(name, { ...expired(), claim: claim('data'), phase });
    const objects = [volume('bound', 'Bound'), volume('binding', 'Available'), volume('released', 'Released')];
    const kept = { bound: 'keep Bound', binding: 'keep Bound' };
    expect(await verdicts('pv', objects)).toEqual({ ...kept, released: 'block Volumes' });
    expect(await verdicts('pv', objects, { deleteVolumes: true })).toEqual({ ...kept, released: GOES });
  });

  test('what has no namespace stays for what it owns in a marked one', async () => {
    const disk = make.persistentVolume('disk', expired());
    const objects = [disk, make.namespace('lab', { labels: KEEP }), make.runningPod('lab/p', { controller: disk })];
    expect(await verdicts('pv', objects, { deleteVolumes: true })).toEqual({ disk: 'keep KeepMark' });
  });

  test('a Namespace that would go along counts with all that it holds', async () => {
    const tenant = (name) => ({
      ...make.persistentVolume(name, expired()),
      apiVersion: 'a.example/v1',
      kind: 'Tenant',
    });
    const of = (owner, name, options?) =>
      make.namespace(name, { ...options, metadata: { ownerReferences: [make.ownerReference(owner, false)] } });
    const [free, data, pod, marked, system, outside, deep] = 'free data pod marked system outside deep'
      .split(' ')
      .map(tenant);
    const parent = of(deep, 'parent');
    const objects = [
      [free, of(free, 'a'), make.runningPod('a/p')],
      [data, of(data, 'b'), claim('b/data'), make.runningPod('b/p', mounting('data'))],
      [pod, of(pod, 'c'), make.runningPod('c/p', { labels: KEEP })],
      [marked, of(marked, 'd', { labels: KEEP })],
      [system, of(system, 'kube-public')],
      [outside, of(outside, 'excluded')],
      [deep, parent, of(parent, 'child'), claim('child/data')],
    ];
    expect(await verdicts('tenants.a.example', objects, { namespaces: { exclude: ['excluded'] } })).toEqual({
      free: GOES,
      data: 'block Volumes',
      pod: 'keep KeepMark',
      marked: 'keep KeepMark',
      system: 'keep SystemNamespace',
      outside: 'keep OutOfScope',
      deep: 'block Volumes',
    });

    const preview = make.namespace('preview', expired());
    const found = await verdicts('ns', [preview, of(preview, 'database'), claim('database/data')]);
    expect(found.preview).toBe('block Volumes');
  });

  test('ownership is followed through custom objects, from a candidate of any kind', async () => {
    const custom = (apiVersion, kind, controller) => ({
      ...make.configMap(`${controller.metadata.name}-${kind.toLowerCase()}`, {}, { controller }),
      apiVersion,
      kind,
    });
    const database = (controller) => custom('pg.example/v1', 'Db', controller);
    const [near, far, free] = ['near', 'far', 'free'].map((name) => make.configMap(name, {}, expired()));
    const [direct, application] = [database(near), custom('sparkoperator.k8s.io/v1beta2', 'SparkApplication', far)];
    const workload = make.deployment('operator', { controller: application });
    const beyond = database(workload);
    const objects = [
      [near, direct, claim('a', { controller: direct })],
      [far, application, workload, beyond, make.runningPod('b', { controller: beyond, labels: KEEP })],
      [free, database(free)],
    ];
    expect(await verdicts('cm', objects)).toEqual({ near: 'block Volumes', far: 'keep KeepMark', free: GOES });

    const unseen = await judge([near, claim('a', { controller: direct })], policyFor('cm'));
    expect([unseen.verdicts, unseen.gaps]).toEqual([{ near: GOES }, [expect.stringContaining('db.pg.example')]]);
  });

  test('so is the ownership of a Namespace', async () => {
    const of = (kind, name, options) => ({ ...make.persistentVolume(name, options), apiVersion: 'a.example/v1', kind });
    const [marked, data, free] = ['marked', 'data', 'free'].map((name) => of('Tenant', name, expired()));
    const chain = (controller, name, options?) => {
      const between = of('Stage', name, { controller });
      return [controller, between, make.namespace(name, { ...options, controller: between })];
    };
    const objects = [chain(marked, 'a', { labels: KEEP }), chain(data, 'b'), claim('b/data'), chain(free, 'c')];
    const expected = { marked: 'keep KeepMark', data: 'block Volumes', free: GOES };
    expect(await verdicts('tenants.a.example', objects)).toEqual(expected);
  });

  test('a volume goes with the finalizer that attaching it left, and with no other', async () => {
    const volume = (name, finalizer) =>
      make.persistentVolume(name, { ...expired({ finalizers: [finalizer] }), claim: claim('data'), phase: 'Released' });
    const objects = [volume('ebs', 'external-attacher/ebs-csi-aws-com'), volume('held', 'example.com/backup')];
    expect(await verdicts('pv', objects, { deleteVolumes: true })).toEqual({ ebs: GOES, held: 'block Finalizers' });
  });

  test('a managed Job needs jobs.deleteManaged, even while that collector is off', async () => {
    const objects = [make.job('migrate', expired({ annotations: { 'helm.sh/hook': 'pre-install' } }))];
    expect(await verdicts('jobs', objects)).toEqual({ migrate: 'keep Managed' });
    expect(await verdicts('jobs', objects, { jobs: { deleteManaged: true } })).toEqual({ migrate: GOES });
  });

  test('a pod is evicted unless it has ended, and a mirror pod stays', async () => {
    const bare = (options?) => ({ owner: 'None', ...expired(options) });
    const objects = [
      make.runningPod('running', bare()),
      make.endedPod('ended', bare()),
      make.runningPod('mirror', bare({ annotations: { 'kubernetes.io/config.mirror': 'x' } })),
    ];
    expect(await verdicts('po', objects)).toEqual({
      running: `evict ${reason}`,
      ended: GOES,
      mirror: 'keep MirrorPod',
    });
  });
});

describe('under the default policy, and failing pods', () => {
  const policy = { pods: { failing: { after: '1h', ownerKinds: ['*'] } } };
  const pods = { dead: make.evictedPod, stuck: make.stuckPod, failing: make.failingPod };
  const each = async (options, others = []) => {
    const objects = Object.entries(pods).map(([name, pod]) => pod(name, { owner: 'None', node: 'gone', ...options }));
    const { verdicts } = await judge([make.node('other'), objects, others], policy, ['pods']);
    return Object.keys(pods).map((name) => verdicts[name]);
  };
  const all = (verdict) => [verdict, verdict, verdict];

  test.each([
    ['nothing', {}, ['delete Evicted', 'forceDelete StuckTerminating', 'evict Failing']],
    ['a mirror', { annotations: { 'kubernetes.io/config.mirror': '' } }, all('keep MirrorPod')],
    ['a finalizer', { finalizers: ['a/b'] }, all('block Finalizers')],
    ['a mark and a finalizer', { finalizers: ['a/b'], labels: KEEP }, all('keep KeepMark')],
  ])('a pod with %s', async (_, options, verdicts) => {
    expect(await each(options)).toEqual(verdicts);
  });

  test('a pod of a StatefulSet with whenScaled: Delete stays, unless it is terminating', async () => {
    const controller = make.statefulSet('db', {
      spec: { persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } },
    });
    const left = 'keep LeftToStatefulSet';
    expect(await each({ controller }, [controller])).toEqual([left, 'forceDelete StuckTerminating', left]);
  });

  test("a Job's failing pod is blocked, and the hint is about the Job", async () => {
    const pod = make.failingPod('p', { owner: 'Job', finalizers: ['batch.kubernetes.io/job-tracking'] });
    expect((await judge([pod], policy, ['pods'])).byName.p.verdict).toMatchObject({
      reason: 'Finalizers',
      hint: expect.stringContaining('Mend the Job'),
    });
  });

  test('a marked node keeps its conditions', async () => {
    const node = (name, labels?) => make.node(name, { labels, conditions: [{ type: 'Old', heartbeat: '2d' }] });
    const nodes = { conditions: [{ type: 'Old', heartbeatOlderThan: '1d' }] };
    expect((await judge([node('plain'), node('marked', KEEP)], { nodes }, ['nodes'])).verdicts).toEqual({
      plain: 'removeCondition StaleCondition',
      marked: 'keep KeepMark',
    });
  });
});

test('a Revision that has been terminating for over an hour is blocked', async () => {
  const leaving = (n, deleted) => make.revision(`web-${n}`, { deleted, finalizers: ['a/b'] });
  const family = [
    make.configuration('web', { latestReady: 'web-3' }),
    make.revision('web-3'),
    make.route('web'),
    make.podAutoscaler('web-3'),
  ];
  expect((await judge([family, leaving(1, '2h'), leaving(2, '5m')], {}, ['revisions'])).verdicts).toMatchObject({
    'web-1': 'block StuckDeleting',
    'web-2': 'keep BeingDeleted',
  });
});

describe('a Namespace that has expired stays', () => {
  const preview = make.namespace('pr-1', expired());
  const ownedBy = (owner) => ({ metadata: { ownerReferences: [make.ownerReference(owner, false)] } });

  test('for an object in it whose owner, outside it, is marked', async () => {
    const owner = make.namespace('platform', { labels: KEEP });
    const objects = [owner, preview, make.deployment('pr-1/app', { ...written(), ...ownedBy(owner) })];
    expect((await judge(objects, { expiry: { resources: ['ns'] } })).verdicts['pr-1']).toBe('keep KeepMark');
  });

  test("for a Namespace that it owns, and that the collector's own namespaces leave out", async () => {
    const objects = [preview, make.namespace('prod', ownedBy(preview))];
    const { verdicts } = await judge(objects, { expiry: { resources: ['ns'], namespaces: ['pr-*'] } });
    expect(verdicts['pr-1']).toBe('keep OutOfScope');
  });

  test.each([
    ['Delete', 'keep KeepMark'],
    ['Retain', 'delete Expired'],
  ])('and so does its claim, for a marked volume whose policy is %s: %s', async (policy, verdict) => {
    const data = claim('pr-1/data', expired());
    const spec = { persistentVolumeReclaimPolicy: policy, claimRef: { uid: served(data).metadata.uid } };
    const volume = make.persistentVolume('disk', { labels: KEEP, spec, status: { phase: 'Bound' } });
    const objects = [preview, data, volume, make.namespace('other'), claim('other/free', expired())];
    const { verdicts } = await judge(objects, { deleteVolumes: true, expiry: { resources: ['ns', 'pvc'] } });
    expect(verdicts).toMatchObject({ 'pr-1': verdict, data: verdict, free: 'delete Expired' });
  });
});

describe('a stuck pod', () => {
  const [web, db] = [make.replicaSet('a/web'), make.statefulSet('a/db')];
  const stuck = (name, controller, options = {}) =>
    make.stuckPod(`a/${name}`, { controller, spec: { nodeName: 'n' }, ...options });
  const verdicts = async (pods, policy) =>
    (await judge([web, db, make.node('n'), pods], policy, ['pods', 'rules'])).verdicts;

  test('is still forced, or blocked, where a rule matches it too', async () => {
    const labels = { swept: 'yes' };
    const rules = [{ name: 'r', resource: 'pods', labels, after: '1h', mode: 'apply' }];
    expect(await verdicts([stuck('web-1', web, { labels }), stuck('db-0', db, { labels })], { rules })).toEqual({
      'web-1': 'forceDelete StuckTerminating',
      'db-0': 'block MayStillRun',
    });
  });

  test('with an allowed finalizer counts towards an outage, and is not forced twice', async () => {
    const finalizers = ['example.com/hold'];
    const forced = stuck('forced', web, { finalizers });
    forced.metadata.deletionGracePeriodSeconds = 0;
    const pods = [stuck('one', web, { finalizers }), forced];
    const under = (outageAbove) => verdicts(pods, { pods: { finalizers, stuck: { outageAbove } } });
    expect(await under(2)).toEqual({ one: 'forceDelete StuckTerminating', forced: 'block StuckDeleting' });
    expect((await under(1)).one).toBe('block Outage');
  });
});
