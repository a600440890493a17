import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { actionsOf, fileWith, runJson } from '../cli/helpers.ts';
import * as make from '../support/fixtures/index.ts';
import { faults, GROUPS, runCli, tempDir, waitFor } from '../support/index.ts';
import { useControlPlane, useFaultProxy } from '../support/vitest/use.ts';
import { sweep } from '../sweep/run.ts';
import { expired, ONLY, rolledOut, written } from './verdicts.ts';

const plane = await useControlPlane({ knative: true });
const proxy = await useFaultProxy(plane);
const direct = (token = plane.tokens.admin) => ({ env: { KUBECONFIG: plane.kubeconfig({ token }) } });
const proxied = () => plane.kubeconfig({ server: { url: proxy.url, ca: proxy.ca } });
const configOf = (policy: object) => ['--config', fileWith(JSON.stringify(policy))];
const done = { outcome: 'Complete' } as const;

const POLICY = {
  ...ONLY,
  jobs: { completeAfter: '1h' },
  replicaSets: { after: '7d', keep: 1 },
  expiry: { resources: ['namespaces', 'configurations.serving.knative.dev'] },
  rules: [
    { name: 'helm', resource: 'secrets', labels: { status: 'superseded' }, after: '7d', mode: 'apply' },
    {
      name: 'debug',
      resource: 'po',
      when: 'object.kind == "Pod" && object.metadata.name == "debug"',
      after: '1d',
      mode: 'apply',
    },
    { name: 'empty', resource: 'cm', when: 'object.metadata.namespace == "shop" && !has(object.data)', after: '1d' },
  ],
};

function litter() {
  const investigated = make.job('shop/investigated', done);
  return [
    make.job('shop/import', done),
    [investigated, make.endedPod('shop/investigated-x', { controller: investigated, annotations: make.KEEP })],
    rolledOut('shop/web', 3),
    make.namespace('pr-1', expired()),
    [make.namespace('pr-2', expired()), make.persistentVolumeClaim('pr-2/data')],
    make.configuration('shop/demo', expired()),
    make.secret(
      'shop/v1',
      { release: 'hunter2' },
      { labels: { status: 'superseded' }, annotations: { copy: 'hunter2' } },
    ),
    make.secret('shop/v2', { release: 'hunter2' }, { labels: { status: 'deployed' } }),
    make.runningPod('shop/debug', { owner: 'None' }),
    make.configMap('shop/empty', {}),
  ].flat();
}

const TAKEN = [
  'Configuration shop/demo',
  'Job shop/import',
  'Namespace pr-1',
  'Pod shop/debug',
  'ReplicaSet shop/web-1',
  'Secret shop/v1',
];
const actionsWhere = (outcome: string) =>
  [...TAKEN.map((each) => `${outcome} ${each}`), 'blocked Namespace pr-2', 'planned ConfigMap shop/empty'].toSorted();

async function bind(user, args) {
  const { stdout } = await runCli(['rbac', '--group', GROUPS[user], ...args], direct());
  expect(await plane.kubectl(['apply', '-f', '-'], { input: stdout })).toMatchObject({ code: 0, stderr: '' });
  await waitFor('the rights', async () => (await runCli(['doctor', ...args], direct(plane.tokens[user]))).code === 0);
  return direct(plane.tokens[user]);
}

test('with the rights that rbac prints, all four plan, apply and archive, and a dump gives the same plan', async () => {
  await plane.seed(litter());
  const [config, store] = [configOf(POLICY), ['--store', tempDir('store')]];
  const bob = await bind('bob', [...config, '--context', 'test']);
  const kinds = 'ns,po,pvc,jobs,rs,deploy,secrets,cm,configurations';
  const dump = fileWith((await plane.kubectl(['get', kinds, '-A', '-o', 'json', '--show-managed-fields'])).stdout);

  const [plan, fromDump] = await Promise.all([
    runJson(['plan', ...config], bob),
    runJson(['plan', ...config, '--from', dump]),
  ]);
  expect([plan.code, actionsOf(plan.json)]).toEqual([0, actionsWhere('planned')]);
  expect([fromDump.code, actionsOf(fromDump.json)]).toEqual([0, actionsWhere('planned')]);

  const { code, json } = await runJson(['apply', '--yes', ...config, ...store], bob);
  const [{ actions, errors, warnings }] = json.clusters;
  const noCopies = expect.objectContaining({ message: expect.stringContaining('gets no undo copies') });
  expect([code, errors, warnings, actionsOf(json)]).toEqual([0, [], [noCopies], actionsWhere('applied')]);
  expect(Object.fromEntries(actions.map((action) => [action.name, action]))).toMatchObject({
    debug: { policy: 'rules', rule: 'debug', action: 'evict' },
    empty: { rule: 'empty', trial: true },
    'web-1': { policy: 'replicaSets', workload: 'Deployment/web' },
    'pr-2': { policy: 'expiry', reason: 'Volumes', hint: expect.stringContaining('deleteVolumes') },
  });
  expect(await plane.names('Job')).toEqual(['shop/investigated']);
  expect(await plane.names('ReplicaSet')).toEqual(['shop/web-2', 'shop/web-3']);
  expect(await plane.names('Secret', 'shop')).toEqual(['shop/v2']);
  expect(await plane.names('ConfigMap', 'shop')).toEqual(['shop/empty']);
  expect(await plane.names('Configuration')).toEqual([]);
  const isDeleted = async (kind, id) => 'deletionTimestamp' in (await plane.get(kind, id)).metadata;
  expect(
    await Promise.all([isDeleted('Namespace', 'pr-1'), isDeleted('Namespace', 'pr-2'), isDeleted('Pod', 'shop/debug')]),
  ).toEqual([true, false, true]);

  const [history, secret] = await Promise.all([
    runJson(['history', ...store]),
    runCli(['history', 'secret/v1', '-o', 'yaml', ...store]),
  ]);
  expect(history.json.map(({ kind }) => kind).toSorted()).toEqual(TAKEN.map((each) => each.split(' ')[0]));
  expect(secret.stdout).toContain('status: superseded');
  expect(secret.stdout).not.toMatch(/hunter2|aHVudGVy/);
});

test('explain takes any kind as kubectl names it', async () => {
  await plane.seed([litter(), make.namespace('pr-3', expired(written('1h')))]);
  const explain = async (object) => {
    const { json } = await runJson(['explain', object, '-n', 'shop', ...configOf({ ...POLICY, pods: {} })], direct());
    return [json.verdict, json.reasons[0].reason, json.eligibleAt !== undefined];
  };
  const expected = {
    'job.batch/investigated': ['keep', 'KeepMark', false],
    'rs/web-1': ['delete', 'OldReplicaSet', false],
    'ns/pr-2': ['blocked', 'Volumes', false],
    'namespace/pr-3': ['keep', 'NotExpired', true],
    'configuration/demo': ['delete', 'Expired', false],
    'pod/debug': ['evict', 'RuleMatched', false],
    'deploy/web': ['keep', 'Disabled', false],
  };
  for (const [object, answer] of Object.entries(expected))
    expect([object, await explain(object)]).toEqual([object, answer]);
  expect(await runCli(['explain', 'widget/x'], direct())).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no kind widget'),
  });
});

describe('what is read', () => {
  test('nothing of these kinds, and no discovery, while they are off', async () => {
    await plane.seed(litter());
    expect((await sweep('apply', proxied(), { revisions: { enabled: false } })).actions).toEqual([]);
    expect(new Set(proxy.requests.map(({ path }) => path))).toEqual(
      new Set(['/version', '/api/v1/namespaces', '/api/v1/pods']),
    );
  });

  test('only metadata for expiry and for labels, but for what may name a candidate, and what goes along only beside a candidate', async () => {
    await plane.seed([litter(), make.configMap('ci/old', {}, expired())]);
    const policy = { ...ONLY, expiry: { resources: ['cm'] }, rules: [POLICY.rules[0]] };
    const { outcomes } = await sweep('apply', proxied(), policy, '--store', tempDir('store'));
    expect(outcomes).toEqual({ 'ci/old': 'applied Expired', 'shop/v1': 'applied RuleMatched' });
    const lists = proxy.requests.filter(({ query }) => query.has('limit'));
    const whole = lists.filter(({ headers }) => !headers.accept.includes('PartialObjectMetadata'));
    expect(new Set(whole.map(({ path }) => path.split('/').at(-1)))).toEqual(
      new Set([
        'pods',
        'controllerrevisions',
        'replicasets',
        'deployments',
        'statefulsets',
        'daemonsets',
        'jobs',
        'cronjobs',
        'revisions',
      ]),
    );
    expect(new Set(lists.map(({ path }) => path).filter((path) => path.endsWith('/pods')))).toEqual(
      new Set(['/api/v1/namespaces/ci/pods', '/api/v1/namespaces/shop/pods']),
    );
  });
});

describe('discovery', () => {
  async function define(group: string, names: object) {
    const path = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const spec = { group, scope: 'Cluster', names, versions: [{ name: 'v2', served: true, storage: true, schema }] };
    await plane.send('POST', path, { body: { metadata: { name: `mice.${group}` }, spec } });
    onTestFinished(async () => {
      await plane.send('DELETE', `${path}/mice.${group}`);
      await waitFor('the kind to go', async () => (await plane.request('GET', `${path}/mice.${group}`)).status === 404);
    });
    const body = { apiVersion: `${group}/v2`, kind: 'Mouse', metadata: { name: 'm' }, spec: { tails: 1 } };
    await waitFor(
      'the kind',
      async () => (await plane.request('POST', `/apis/${group}/v2/mice`, { body })).status === 201,
    );
    await waitFor('its group', async () => JSON.stringify(await plane.send('GET', '/apis')).includes(group));
    return async () => (await plane.send('GET', `/apis/${group}/v2/mice`)).items.map(({ metadata }) => metadata.name);
  }
  const ruleFor = (resource: string) => ({
    ...ONLY,
    rules: [
      {
        name: 'r',
        resource,
        when: 'object.spec.tails + 1 == 2',
        since: 'now - duration("1h")',
        after: '1m',
        mode: 'apply',
      },
    ],
  });

  test("gives a custom kind's plural and scope, to a sweep and to rbac, and takes no name that fits two", async () => {
    const [inA, inB] = [
      await define('a.example', { kind: 'Mouse', plural: 'mice', shortNames: ['ms'] }),
      await define('b.example', { kind: 'Mouse', plural: 'mice' }),
    ];

    const ambiguous = await sweep('apply', plane.kubeconfig(), ruleFor('mouse'));
    expect([ambiguous.code, ambiguous.actions]).toEqual([1, []]);
    expect(ambiguous.errors[0].message).toMatch(/mouse could mean mice.[ab].example or mice.[ab].example/);

    const config = configOf(ruleFor('ms'));
    expect(await runCli(['rbac', ...config])).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(/only a cluster knows/),
    });
    const carol = await bind('carol', [...config, '--context', 'test']);
    expect(actionsOf((await runJson(['apply', '--yes', ...config], carol)).json)).toEqual(['applied Mouse m']);
    expect([await inA(), await inB()]).toEqual([[], ['m']]);
  });

  test('a custom object that owns a Namespace is blocked by a claim in it', async () => {
    const remaining = await define('c.example', { kind: 'Mouse', plural: 'mice' });
    const ownerReferences = [make.ownerReference(await plane.send('GET', '/apis/c.example/v2/mice/m'))];
    await plane.seed([
      make.namespace('hole', { metadata: { ownerReferences } }),
      make.persistentVolumeClaim('hole/data'),
    ]);
    const { outcomes } = await sweep('apply', plane.kubeconfig(), ruleFor('mice.c.example'));
    expect([outcomes, await remaining()]).toEqual([{ m: 'blocked Volumes' }, ['m']]);
  });

  test('so is one that owns a claim through another custom object, and it stays where that one cannot be read', async () => {
    const remaining = await define('d.example', { kind: 'Mouse', plural: 'mice' });
    await define('e.example', { kind: 'Mouse', plural: 'mice' });
    const [mouse, between] = ['/apis/d.example/v2/mice/m', '/apis/e.example/v2/mice/m'];
    const ownedBy = async (path) => ({
      metadata: { ownerReferences: [make.ownerReference(await plane.send('GET', path))] },
    });
    const patch = (body) =>
      plane.send('PATCH', between, { body, headers: { 'content-type': 'application/merge-patch+json' } });
    await patch(await ownedBy(mouse));
    await plane.seed([make.persistentVolumeClaim('hole/data', await ownedBy(between))]);
    const apply = () => sweep('apply', proxied(), ruleFor('mice.d.example'));

    expect((await apply()).outcomes).toEqual({ m: 'blocked Volumes' });

    await patch({ metadata: { ownerReferences: null } });
    proxy.hook = ({ path }) => (path.includes('/e.example/v2/mice') ? faults.status(403) : undefined);
    expect(await apply()).toMatchObject({
      code: 1,
      outcomes: { m: 'blocked Forbidden' },
      errors: [{ message: expect.stringContaining('list mice.e.example') }],
    });
    expect(await remaining()).toEqual(['m']);

    proxy.hook = undefined;
    expect([(await apply()).outcomes, await remaining()]).toEqual([{ m: expect.stringContaining('applied') }, []]);
  });

  test('a kind that is absent warns, one that is refused or down is an error, and the others are swept', async () => {
    await plane.seed([
      make.configMap('ci/old', {}, expired()),
      make.node('n1', expired()),
      make.replicaSet('ci/rs', expired()),
    ]);
    proxy.hook = ({ path }) => (path.startsWith('/apis/networking.k8s.io') ? faults.status(503) : undefined);
    const policy = {
      ...ONLY,
      expiry: { resources: ['no', 'rs', 'crd', 'cs', 'widgets.example.com', 'ingresses', 'configmaps'] },
    };

    const { code, outcomes, errors, warnings } = await sweep('apply', proxied(), policy);

    expect([code, outcomes]).toEqual([1, { 'ci/old': 'applied Expired' }]);
    expect(warnings.map(({ message }) => message)).toEqual([
      'this cluster has no kind widgets.example.com',
      expect.stringContaining('cannot be undone'),
    ]);
    expect(errors.map(({ message }) => message.replace(/[,:].*/, '')).toSorted()).toEqual([
      'cannot discover /apis/networking.k8s.io/v1',
      'crd means customresourcedefinitions.apiextensions.k8s.io',
      'cs means componentstatuses',
      'no means nodes',
      'rs means replicasets.apps',
    ]);
    expect([await plane.names('Node'), await plane.names('ReplicaSet')]).toEqual([['n1'], ['ci/rs']]);
  });

  test('doctor tells of both', async () => {
    const { code, stdout } = await runCli(
      ['doctor', '-o', 'json', ...configOf({ expiry: { resources: ['no', 'widgets'] } })],
      direct(),
    );
    expect([code, stdout]).toEqual([1, expect.stringMatching(/no kind widgets.*no means nodes/s)]);
  });
});

test('a Job is blocked, with an error, where its pods may not be read', async () => {
  await plane.seed([make.job('shop/import', done), make.job('etl/import', done)]);
  proxy.hook = ({ path }) => (path === '/api/v1/namespaces/shop/pods' ? faults.status(403) : undefined);
  const { code, outcomes, kept } = await sweep('apply', proxied(), { ...ONLY, jobs: POLICY.jobs });
  expect([code, outcomes, kept]).toEqual([
    1,
    { 'etl/import': 'applied JobComplete', 'shop/import': 'blocked Forbidden' },
    {},
  ]);
  expect(await plane.names('Job')).toEqual(['shop/import']);
});

test('what changes between the scan and the write is seen, though the object itself is the same', async () => {
  const [marked, claimed] = ['marked', 'claimed'].map((name) => make.job(`a/${name}`, done));
  await plane.seed([
    [marked, make.endedPod('a/p', { controller: marked }), claimed, make.job('a/untouched', done)],
    [...rolledOut('b/paused', 3), ...rolledOut('b/rolled-back', 3)],
    [make.namespace('redeployed', expired()), make.deployment('redeployed/web', written())],
    make.persistentVolumeClaim('c/data', expired()),
  ]);
  let hasActed = false;
  proxy.hook = async ({ path }) => {
    if (hasActed || !path.includes('/leases')) return undefined;
    hasActed = true;
    await plane.patch('Pod', 'a/p', { metadata: { annotations: make.KEEP } });
    await plane.patch('Deployment', 'b/paused', { spec: { paused: true } });
    await plane.patch('Deployment', 'b/rolled-back', {
      spec: { template: { metadata: { annotations: { back: 'yes' } } } },
    });
    await plane.patch('Deployment', 'redeployed/web', { spec: { replicas: 2 } });
    await plane.seed([
      make.persistentVolumeClaim('a/scratch', { controller: claimed, labels: make.KEEP }),
      make.runningPod('c/data', { spec: { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] } }),
    ]);
    // Past the time for which the sweep trusts what it has read.
    return { delayMs: 2100 };
  };

  const { actions } = await sweep('apply', proxied(), {
    ...POLICY,
    deleteVolumes: true,
    expiry: { resources: ['ns', 'pvc'] },
    rules: [],
  });

  expect(Object.fromEntries(actions.map(({ name, outcome, detail }) => [name, [outcome, detail]]))).toEqual({
    untouched: ['applied', undefined],
    marked: ['changed', expect.stringContaining('Pod p would go with it')],
    claimed: ['changed', expect.stringContaining('scratch would go with it')],
    'paused-1': ['changed', expect.stringContaining('is paused')],
    'rolled-back-1': ['changed', expect.stringContaining('has not caught up')],
    redeployed: ['changed', expect.stringContaining('runs out in')],
    data: ['changed', expect.stringContaining('mounts claim data')],
  });
  expect(await plane.names('Job')).toEqual(['a/claimed', 'a/marked']);
  expect(await plane.names('ReplicaSet')).toEqual(expect.arrayContaining(['b/paused-1', 'b/rolled-back-1']));
});

test('a rule that does not compile stops every command before any request', async () => {
  const config = configOf({ rules: [{ name: 'r', resource: 'pods', when: 'objet.a', after: '1d' }] });
  for (const command of [
    ['config', 'validate'],
    ['apply', '--yes'],
  ]) {
    const { code, stderr } = await runCli([...command, ...config], { env: { KUBECONFIG: proxied() } });
    expect([code, stderr]).toEqual([2, expect.stringMatching(/rules\[0\].when: line 1, column 1/)]);
  }
  expect(proxy.requests).toEqual([]);
});

test('CEL is loaded only for a policy that has an expression', async () => {
  const loadsCel = async (rules: object[]) => {
    const coverage = tempDir('coverage');
    const { code } = await runCli(['plan', ...configOf({ rules })], {
      env: { ...direct().env, NODE_V8_COVERAGE: coverage },
    });
    expect(code).toBe(0);
    return readdirSync(coverage)
      .flatMap((file) => JSON.parse(readFileSync(join(coverage, file), 'utf8')).result)
      .some(
        ({ url }) =>
          url.startsWith('file:') && readFileSync(fileURLToPath(url), 'utf8').includes('cel.expr.ParsedExpr'),
      );
  };
  expect([await loadsCel([POLICY.rules[0]]), await loadsCel([POLICY.rules[1]])]).toEqual([false, true]);
});

test('rbac needs a cluster for a Namespace, says why it lists Secrets, and says who can have things deleted', async () => {
  const namespaces = { expiry: { resources: ['ns'] } };
  const rbac = (policy) => runCli(['rbac', '--context', 'test', ...configOf(policy)], direct());
  expect(await runCli(['rbac', ...configOf(namespaces)])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('only a cluster knows which kinds could go along with ns'),
  });
  expect((await rbac(namespaces)).stdout).toMatch(
    /^# This may list Secrets[^*]*unchecked: \[secrets\][^*]*resources: [^*]*secrets[^*]*$/m,
  );
  expect((await rbac({ ...namespaces, unchecked: ['secrets'] })).stdout).not.toMatch(/secrets|\*/i);

  const { stdout } = await rbac(POLICY);
  expect(stdout).toMatch(/^# Whoever can patch .*\n# +namespaces, configurations.serving.knative.dev, secrets, po/m);
});
