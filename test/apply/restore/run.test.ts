import { gunzipSync, gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fileWith, startOnTerminal } from '../../cli/helpers.ts';
import { inBucket, inFolder, putBatch } from '../../store/stores.ts';
import { kill, startCli, startFaultProxy, waitFor } from '../../support/index.ts';
import { useLocalAws } from '../../support/vitest/use.ts';
import { littered, object, podTemplate, rulesFor, undoByName, useUndoing, WHOLE } from './undoing.ts';

const { plane, KUBECONFIG, create, kubectl, names, read, withStore } = await useUndoing();
const aws = await useLocalAws();

const KEY = 'arn:aws:kms:us-east-1:111111111111:key/undo';
const sealed = () => withStore(inBucket(aws), { ...aws.env, KUBESWEEP_UNDO_KEY_ARN: KEY });

let namespaces = 0;
/** A new Namespace with these ConfigMaps in it, and a policy that takes them. */
async function litter(...configMaps: string[]) {
  const ns = `n${namespaces++}`;
  const objects = configMaps.map((name) =>
    object('v1', 'ConfigMap', `${ns}/${name}`, { ...littered, data: { is: `data of ${name}` } }),
  );
  await create([object('v1', 'Namespace', ns), ...objects]);
  const dataLeft = async () =>
    Object.fromEntries((await read(`cm -n ${ns}`)).items.map(({ metadata, data }) => [metadata.name, data.is]));
  return { ns, dataLeft, policy: { namespaces: { include: [ns] }, rules: rulesFor('configmaps') } };
}

describe('under a key', () => {
  test('a copy is made by default, is encrypted, and is the only place that has the data', async () => {
    const { policy, dataLeft } = await litter('a', 'b');
    const { cli, sweep, store } = sealed();
    const report = await sweep(policy);
    expect([undoByName(report), report.clusters[0]!.warnings]).toEqual([{ a: 'applied full', b: 'applied full' }, []]);
    const withData = [...store.files()].filter(([key, data]) =>
      String(key.endsWith('.gz') ? gunzipSync(data) : data).includes('data of'),
    );
    const encrypted = aws.calls.filter(({ input }) => input.SSEKMSKeyId === KEY).map(({ input }) => input.Key);
    expect([withData.map(([key]) => key.split('/')[0]), encrypted]).toEqual([['undo'], [`team/a/${withData[0]![0]}`]]);

    const dry = await cli(`restore --run ${report.runId} --dry-run`);
    expect([dry.stdout, await dataLeft()]).toEqual([expect.stringMatching(/ConfigMap\/a +create/), {}]);
    expect((await cli(`restore --run ${report.runId} --yes`)).code).toBe(0);
    expect(await dataLeft()).toEqual({ a: 'data of a', b: 'data of b' });
  });

  test('nothing is deleted whose copy could not be written', async () => {
    const { policy, dataLeft } = await litter('a');
    aws.hook = ({ input }) => (String(input.Key).includes('/undo/') ? { error: 'denied' } : undefined);
    const { status, clusters } = await sealed().sweep(policy);
    expect([status, clusters[0]!.errors[0]!.hint, await dataLeft()]).toEqual([
      'partial',
      expect.stringContaining('kms:GenerateDataKey'),
      { a: 'data of a' },
    ]);
  });
});

test('with no copies, the plan, doctor, the question and history say so, and what would change it', async () => {
  const { ns, policy } = await litter('a');
  const { cli, plan, store } = withStore();
  const hint = expect.stringContaining('archive.redact: false');
  expect((await plan(policy)).clusters).toMatchObject([{ actions: [{ undo: 'none' }], warnings: [{ hint }] }]);
  expect(JSON.parse((await cli('doctor -o json', policy)).stdout).checks).toContainEqual(
    expect.objectContaining({ check: 'undo', result: 'warning', hint }),
  );
  const args = ['apply', '--config', fileWith(JSON.stringify(policy)), '--store', store.location];
  const asking = await startOnTerminal(args, { env: { KUBECONFIG } });
  await asking.waitForOutput(/Make 1 change \(1 cannot be undone\)/);
  asking.child.stdin.write('y\r');
  await asking.done;
  expect((await cli(`history configmap/a -n ${ns} -o yaml`)).stderr).toMatch(/^warning: this manifest is not whole/);
  expect(await cli(`restore configmap/a -n ${ns} --yes`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no undo copy'),
  });
  const [{ runId }] = JSON.parse((await cli('history -o json')).stdout);
  expect(await cli(`restore --run ${runId} --yes`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('1 object cannot come back'),
  });
});

test('a saved plan that could be undone is not applied where it cannot', async () => {
  const { policy, dataLeft } = await litter('a');
  const file = fileWith(JSON.stringify(await sealed().plan(policy)), 'plan.json');
  const { stdout } = await withStore().cli(`apply --yes --plan ${file} -o json`, policy);
  expect([undoByName(JSON.parse(stdout)), await dataLeft()]).toEqual([{ a: 'deferred none' }, { a: 'data of a' }]);
});

test('restore --run keeps to a kind and a namespace, overwrites nothing, and can be run again', async () => {
  const [one, two] = [await litter('a', 'b'), await litter('c')];
  await create([object('v1', 'ServiceAccount', `${one.ns}/robot`, littered)]);
  const { cli, sweep } = withStore();
  const { runId } = await sweep({
    ...WHOLE,
    namespaces: { include: [one.ns, two.ns] },
    rules: rulesFor('configmaps', 'sa'),
  });
  await create([object('v1', 'ConfigMap', `${one.ns}/b`, { data: { is: 'newer' } })]);

  const { stderr } = await cli(`restore --run ${runId} configmaps -n ${one.ns} --yes`);
  expect(stderr).toContain('1 came back, 1 there already, 0 failed');
  expect([await one.dataLeft(), await two.dataLeft(), await names(`sa -n ${one.ns}`)]).toEqual([
    { a: 'data of a', b: 'newer' },
    {},
    [],
  ]);
  expect((await cli(`restore --run ${runId} --yes`)).code).toBe(0);
  expect([await two.dataLeft(), await names(`sa -n ${one.ns}`)]).toEqual([
    { c: 'data of c' },
    ['serviceaccount/robot'],
  ]);
});

test('a whole object that an earlier release archived can be restored', async () => {
  const { ns, dataLeft } = await litter();
  const store = inFolder();
  putBatch(store, [object('v1', 'ConfigMap', `${ns}/old`, { metadata: { uid: 'former' }, data: { is: 'old' } })]);
  await withStore(store).cli(`restore cm/old -n ${ns} --yes`);
  expect(await dataLeft()).toEqual({ old: 'old' });
});

test('a Service whose node port has been taken comes back with another', async () => {
  const { ns } = await litter();
  const service = (name: string, more = {}) =>
    object('v1', 'Service', `${ns}/${name}`, {
      ...more,
      spec: { type: 'NodePort', ports: [{ port: 80, nodePort: 31_234 }] },
    });
  await create([service('web', littered)]);
  const { cli, sweep } = withStore();
  await sweep({ ...WHOLE, namespaces: { include: [ns] }, rules: rulesFor('services') });
  await create([service('rival')]);
  const { code, stderr } = await cli(`restore svc/web -n ${ns} --yes`);
  expect([code, stderr]).toEqual([0, expect.stringContaining('taken its node port')]);
  await kubectl(`delete svc --all -n ${ns}`);
});

describe.each([
  ['under a key', sealed, 'undo/', {}],
  ['in the archive', () => withStore(), 'archive/', WHOLE],
])('a copy %s', (_, open, folder, settings) => {
  const edit = (before: RegExp, after: string) => (data: Buffer) =>
    gzipSync(String(gunzipSync(data)).replace(before, after));

  test.for([
    ['whose data was edited', edit(/data of a/, 'planted'), { b: 'data of b' }],
    [
      'that was moved to another namespace',
      edit(/("metadata":\{"name":"a","namespace":")\w+/, '$1default'),
      { b: 'data of b' },
    ],
    ['that was cut short', (data: Buffer) => data.subarray(0, data.length - 20), {}],
  ] as const)('%s is an error, and nothing is created from it', async ([, spoil, expected]) => {
    const { policy, dataLeft } = await litter('a', 'b');
    const { cli, sweep, store } = open();
    const { runId } = await sweep({ ...policy, ...settings });
    const [key, data] = [...store.files()].find(([each]) => each.startsWith(folder) && each.endsWith('.gz'))!;
    store.put(key, spoil(data));
    const { code, stderr } = await cli(`restore --run ${runId} --yes`);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/was edited|not whole gzip/)]);
    expect([await dataLeft(), await names('cm -n default')]).toEqual([expected, []]);
  });
});

test.for([
  ['the write of the copies', '/undo/', 0],
  ['the write of the batch', '/archive/', 0],
  ['the first delete', 'DELETE', 0],
  ['a later delete', 'DELETE', 2],
  ['the write of the outcomes', 'outcomes', 0],
] as const)('after a kill at %s, all that was deleted comes back', async ([, point, skipped]) => {
  const { policy, dataLeft } = await litter('a', 'b', 'c', 'd');
  const before = await dataLeft();
  const { cli, plan, store } = sealed();
  await plan(policy);
  let seen = 0;
  const killAt = (what: unknown) =>
    String(what).includes(point) && seen++ === skipped ? () => kill(running) : undefined;
  const proxy = await startFaultProxy(plane, { hook: ({ method }) => ({ after: killAt(method) }) });
  aws.hook = async ({ action, input }) => {
    if (action === 'PutObject') await killAt(input.Key)?.();
  };
  const env = { ...aws.env, KUBESWEEP_UNDO_KEY_ARN: KEY, KUBECONFIG: plane.kubeconfig({ server: proxy }) };
  const config = fileWith(JSON.stringify({ ...policy, limits: { concurrency: 1 } }));
  const running = await startCli(['apply', '--yes', '--config', config, '--store', store.location], { env });
  expect((await running.done).signal).toBe('SIGKILL');
  await proxy.stop();
  await kubectl('delete lease kubesweep -n kube-system');

  const runId = await waitFor(
    'a file',
    () => [...store.files().keys()].find((key) => key.endsWith('.gz'))?.split('/')[2],
  );
  await cli(`restore --run ${runId} --yes`);
  expect(await dataLeft()).toEqual(before);
});

test('for random objects of the usual kinds, a sweep and a restore give what the user wrote', async () => {
  const word = fc.stringMatching(/^[a-z][a-z0-9]{0,8}$/);
  const text = fc.string({ unit: 'grapheme', maxLength: 20 });
  const pairs = (value: fc.Arbitrary<string>) =>
    fc.dictionary(word, value, { minKeys: 1, maxKeys: 3, noNullPrototype: true });
  const port = fc.integer({ min: 1, max: 65_535 });
  const workload = word.map((app) => ({ selector: { matchLabels: { app } }, template: podTemplate(app) }));
  const kinds = {
    'v1 ConfigMap': fc.record({ data: pairs(text), immutable: fc.boolean() }),
    'v1 Secret': fc.record({ data: pairs(fc.base64String({ minLength: 4 })) }),
    'v1 ServiceAccount': fc.record({ imagePullSecrets: fc.tuple(fc.record({ name: word })) }),
    'v1 Service': fc.record({
      spec: fc.record({
        selector: pairs(word),
        ports: fc.tuple(fc.record({ port })),
        clusterIP: fc.constantFrom('None', undefined),
      }),
    }),
    'apps/v1 Deployment': fc.record({
      spec: fc.tuple(workload, fc.nat(5)).map(([spec, replicas]) => ({ ...spec, replicas })),
    }),
    'apps/v1 StatefulSet': fc.record({ spec: workload }),
    'batch/v1 CronJob': fc.record({
      spec: fc.record({
        schedule: fc.nat(59).map((minute) => `${minute} * * * *`),
        jobTemplate: fc.constant({ spec: { template: podTemplate('cron', { restartPolicy: 'Never' }) } }),
      }),
    }),
    'networking.k8s.io/v1 NetworkPolicy': fc.record({
      spec: fc.record({ podSelector: fc.record({ matchLabels: pairs(word) }) }),
    }),
    'rbac.authorization.k8s.io/v1 Role': fc.record({
      rules: word.map((each) => [{ apiGroups: [''], resources: [each], verbs: ['get'] }]),
    }),
  };
  const { ns } = await litter();
  const seed = Number(process.env.KUBESWEEP_PROPERTY_SEED ?? 1);
  const written = Object.entries(kinds).flatMap(([type, fields]) => {
    const [apiVersion = '', kind = ''] = type.split(' ');
    return fc
      .sample(fc.tuple(fields, pairs(word), pairs(text)), { seed, numRuns: 6 })
      .map(([own, labels, annotations], n) =>
        object(apiVersion, kind, `${ns}/o${n}`, {
          ...own,
          metadata: { labels: { ...labels, litter: 'yes' }, annotations },
        }),
      );
  });
  await create(written);
  const resources = ['cm', 'secrets', 'sa', 'svc', 'deploy', 'sts', 'cronjobs', 'netpol', 'roles'];
  const asUserWrote = async () =>
    (await read(`${resources.join()} -n ${ns}`)).items.map(({ metadata, status: _status, spec, ...rest }) => {
      const { 'kubesweep/keep-until': _until, 'kubesweep/restored-from': _from, ...annotations } = metadata.annotations;
      const address = spec?.clusterIP && spec.clusterIP !== 'None' && { clusterIP: 'assigned', clusterIPs: [] };
      return { ...rest, spec: { ...spec, ...address }, name: metadata.name, labels: metadata.labels, annotations };
    });
  const before = await asUserWrote();
  const { cli, sweep } = sealed();

  const { runId } = await sweep({
    archive: { secrets: true },
    namespaces: { include: [ns] },
    rules: rulesFor(...resources),
  });
  expect([before.length, await asUserWrote()]).toEqual([written.length, []]);
  await cli(`restore --run ${runId} --yes`);

  expect(await asUserWrote()).toEqual(before);
});
