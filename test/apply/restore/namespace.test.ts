import { gunzipSync } from 'node:zlib';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import {
  faults,
  hasMicromamba,
  run,
  startControllers,
  startFaultProxy,
  tempDir,
  waitFor,
} from '../../support/index.ts';
import { deployerPrograms, writeChart } from '../../support/programs/deployers.ts';
import { LITTER, littered, object, podTemplate, rulesFor, undoByName, useUndoing, WHOLE } from './undoing.ts';

const { plane, KUBECONFIG, create, kubectl, names, read, withStore } = await useUndoing();

describe.skipIf(!hasMicromamba() && !process.env.CI)('with the real controllers, a Namespace', async () => {
  afterAll(
    await startControllers(plane, [
      'deployment',
      'replicaset',
      'garbage-collector',
      'job',
      'namespace',
      'serviceaccount',
    ]),
  );
  const rules = rulesFor('namespaces');
  const isGone = (name: string) =>
    waitFor(`${name} to go`, async () => !(await names('ns')).includes(`namespace/${name}`), 60_000);

  async function helmIn(namespace: string) {
    const chart = writeChart('version: "{{ .Values.version }}"');
    const env = { HOME: tempDir('home'), KUBECONFIG, HELM_NAMESPACE: namespace };
    const { helm } = await deployerPrograms();
    return (version: number) =>
      run(helm, ['upgrade', '--install', 'web', chart, '--set', `version=${version}`], { env });
  }

  test('comes back with its release, workload and Services, runs no Job again, and is not swept again', async () => {
    const labels = { ...LITTER, 'kubesweep/ttl': '1d' };
    await create([object('v1', 'Namespace', 'pr', { metadata: { labels } })]);
    const upgrade = await helmIn('pr');
    await upgrade(1);
    await create([
      object('apps/v1', 'Deployment', 'pr/web', {
        spec: { selector: { matchLabels: { app: 'web' } }, template: podTemplate('web') },
      }),
      object('v1', 'Service', 'pr/peers', { spec: { clusterIP: 'None', selector: { app: 'web' } } }),
      object('v1', 'Service', 'pr/outside', { spec: { ports: [{ port: 5432 }] } }),
      object('v1', 'Endpoints', 'pr/outside', {
        subsets: [{ addresses: [{ ip: '192.0.2.7' }], ports: [{ port: 5432 }] }],
      }),
      object('batch/v1', 'Job', 'pr/migrate', {
        spec: { template: podTemplate('migrate', { restartPolicy: 'Never' }) },
      }),
    ]);
    const ownerOf = ({ apiVersion, kind, metadata: { name, uid } }) => ({ apiVersion, kind, name, uid });
    const ownerReferences = [ownerOf(await read('deploy web -n pr'))];
    await create([object('v1', 'ConfigMap', 'pr/owned', { metadata: { ownerReferences }, data: { a: 'b' } })]);
    await waitFor('the account', async () => (await names('sa -n pr')).length > 0);
    await kubectl('patch sa default -n pr -p {"imagePullSecrets":[{"name":"registry"}]}');
    const jobPod = await waitFor('its pod', async () => (await names('pods -n pr -l app=migrate'))[0]);
    await kubectl(`patch ${jobPod} -n pr --subresource status -p {"status":{"phase":"Succeeded"}}`);
    await waitFor('the Job to finish', async () => (await read('job migrate -n pr')).status.completionTime);

    const { cli, sweep } = withStore();
    const report = await sweep({ ...WHOLE, rules });
    expect(report.clusters[0]!.actions).toMatchObject([
      {
        name: 'pr',
        outcome: 'applied',
        undo: 'full',
        along: { ConfigMap: 2, Deployment: 1, Job: 1, Pod: 2, Secret: 1, Service: 2 },
      },
    ]);
    await isGone('pr');

    const { code, stderr } = await cli('restore namespace/pr --yes');

    expect(code, stderr).toBe(0);
    expect(stderr).toMatch(/Job\/migrate +not restored +it would run its work again/);
    await waitFor('the pod to come back', async () => (await names('pods -n pr -l app=web')).length === 1);
    expect(await names('jobs,cm,svc,endpoints -n pr')).toEqual([
      'configmap/owned',
      'configmap/settings',
      'endpoints/outside',
      'service/outside',
      'service/peers',
    ]);
    expect((await read('cm owned -n pr')).metadata.ownerReferences).toEqual([ownerOf(await read('deploy web -n pr'))]);
    expect((await read('svc peers -n pr')).spec.clusterIP).toBe('None');
    expect((await read('sa default -n pr')).imagePullSecrets).toEqual([{ name: 'registry' }]);
    expect((await read('ns pr')).metadata.labels).not.toHaveProperty('kubesweep/ttl');
    await upgrade(2);
    expect([(await read('cm settings -n pr')).data, await names('secrets -n pr')]).toEqual([
      { version: '2' },
      ['secret/sh.helm.release.v1.web.v1', 'secret/sh.helm.release.v1.web.v2'],
    ]);
    expect((await sweep({ ...WHOLE, rules })).clusters[0]).toMatchObject({
      actions: [],
      kept: { KeepMark: expect.any(Number) },
    });
    expect(await cli('restore namespace/pr --yes')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('0 came back'),
    });
  });

  test('is saved without the data of its Secrets by default, and restore lists those', async () => {
    const secret = { metadata: { annotations: { note: 'hunter3' } }, stringData: { password: 'hunter2' } };
    await create([object('v1', 'Namespace', 'plain', littered), object('v1', 'Secret', 'plain/db', secret)]);
    const { cli, sweep, store } = withStore();
    const report = await sweep({ archive: { redact: false }, rules });
    expect([undoByName(report), report.clusters[0]!.warnings]).toMatchObject([
      { plain: 'applied partial' },
      [{ hint: expect.stringContaining('archive.secrets') }],
    ]);

    const texts = [...store.files()].map(([key, data]) => String(key.endsWith('.gz') ? gunzipSync(data) : data));
    expect(texts.join()).not.toMatch(new RegExp(`hunter|${btoa('hunter2').slice(0, 8)}`));
    await isGone('plain');
    const { stderr } = await cli('restore ns/plain --yes');
    expect([stderr, await names('secrets -n plain')]).toEqual([expect.stringMatching(/Secret\/db +not restored/), []]);
  });

  test('that has a controller is saved too, with what only claims to have one', async () => {
    const controlledBy = async (what: string) => {
      const { apiVersion, kind, metadata } = await read(what);
      return [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
    };
    await kubectl('create clusterrole tenant --verb get --resource pods');
    const ownerReferences = await controlledBy('clusterrole tenant');
    await create([object('v1', 'Namespace', 'owned', { metadata: { labels: LITTER, ownerReferences } })]);
    await kubectl('create serviceaccount robot -n owned');
    const metadata = { ownerReferences: await controlledBy('sa robot -n owned') };
    await create([object('v1', 'ConfigMap', 'owned/notes', { metadata, data: { a: 'b' } })]);
    const { cli, sweep } = withStore();

    const report = await sweep({ ...WHOLE, rules: [{ ...rules[0], ownerKinds: ['ClusterRole'] }] });
    await isGone('owned');
    await cli('restore ns/owned --yes');

    expect([undoByName(report), (await read('cm notes -n owned')).data]).toEqual([
      { owned: 'applied full' },
      { a: 'b' },
    ]);
  });

  test('is not restored into another of its name', async () => {
    await create([object('v1', 'Namespace', 'reused', littered), object('v1', 'Secret', 'reused/db')]);
    const { cli, sweep } = withStore();
    const { runId } = await sweep({ ...WHOLE, rules });
    await isGone('reused');
    await create([object('v1', 'Namespace', 'reused')]);

    for (const what of ['ns/reused', `--run ${runId}`]) {
      const { code, stderr } = await cli(`restore ${what} --yes`);
      expect([code, stderr]).toEqual([1, expect.stringContaining('another Namespace has that name')]);
    }
    expect(await names('secrets -n reused')).toEqual([]);
  });

  test('that cannot be copied stays, and holds up no other', async () => {
    await create([
      ...['a-unread', 'b-read'].map((name) => object('v1', 'Namespace', name, littered)),
      object('v1', 'Service', 'a-unread/outside', { spec: { ports: [{ port: 5432 }] } }),
    ]);
    const proxy = await startFaultProxy(plane, {
      hook: ({ path }) => (path.endsWith('/endpoints') ? faults.status(403) : undefined),
    });
    onTestFinished(() => proxy.stop());

    const report = await withStore(undefined, { KUBECONFIG: plane.kubeconfig({ server: proxy }) }).sweep({
      ...WHOLE,
      rules,
    });

    expect([report.status, undoByName(report)]).toEqual([
      'partial',
      { 'a-unread': 'failed full', 'b-read': 'applied full' },
    ]);
    await kubectl('label ns a-unread litter-');
    await isGone('b-read');
  });

  test('that is too large to copy is blocked, in the plan too, and holds up no other', async () => {
    const data = { filler: 'x'.repeat(1_000_000) };
    await create([object('v1', 'Namespace', 'large', littered), object('v1', 'Namespace', 'small', littered)]);
    for (let n = 0; n < 17; n++) await plane.create(object('v1', 'ConfigMap', `large/c${n}`, { data }));
    const { plan, sweep } = withStore();
    expect(undoByName(await plan({ ...WHOLE, rules }))).toEqual({ large: 'blocked full', small: 'planned full' });
    expect(undoByName(await sweep({ ...WHOLE, rules }))).toEqual({ large: 'blocked full', small: 'applied full' });
    expect((await read('ns large')).status.phase).toBe('Active');
  });
});
