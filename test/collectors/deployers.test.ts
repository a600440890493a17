import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import * as make from '../support/fixtures/index.ts';
import { hasMicromamba, namespace, run, start, tempDir, waitFor } from '../support/index.ts';
import { deployerPrograms, writeChart } from '../support/programs/deployers.ts';
import { useControllers } from '../support/vitest/use.ts';
import { sweep } from '../sweep/run.ts';

// After a sweep, the real tools must still be able to go back.

const { plane, startControllers } = await useControllers(['deployment', 'replicaset', 'garbage-collector'], {
  addOns: true,
});
const kubeconfig = plane.kubeconfig();

/** Applies until the server's clock, which has whole seconds, has passed the last write. */
const sweepUntil = (policy, isDone) =>
  waitFor('the sweep', async () => {
    expect((await sweep('apply', kubeconfig, policy)).status).toBe('ok');
    return isDone();
  });

describe.skipIf(!hasMicromamba() && !process.env.CI)('with the real', () => {
  async function helmRelease() {
    const { helm: program } = await deployerPrograms();
    const chart = writeChart('"{{ .Values.key }}": "{{ .Values.n }}"');
    await plane.seed([namespace('shop')]);
    const options = {
      env: { HOME: tempDir('home'), KUBECONFIG: kubeconfig, HELM_NAMESPACE: 'shop', HELM_MAX_HISTORY: '0' },
    };
    const helm = (...args) => run(program, args, options);
    const upgradeArgs = (n, key) => ['upgrade', '--install', 'web', chart, '--set', `n=${n},key=${key}`];
    return {
      helm,
      upgrade: (n) => helm(...upgradeArgs(n, 'n')),
      // The server refuses a key with a space, and by then Helm has written its record.
      failToUpgrade: async () => expect((await start(program, upgradeArgs(0, 'no good'), options).done).code).toBe(1),
      history: async () =>
        JSON.parse(await helm('history', 'web', '-o', 'json')).map(({ revision, status }) => `${revision} ${status}`),
      deployed: async () => (await plane.get('ConfigMap', 'shop/settings')).data.n,
    };
  }
  const HELM = { helm: { after: '0s', keep: 2 } };
  const recordsLeft = (count) => async () => (await plane.names('Secret', 'shop')).length <= count;

  test('helm: history, rollback and upgrade work after a sweep', async () => {
    const { helm, upgrade, history, deployed } = await helmRelease();
    for (const n of [1, 2, 3, 4]) await upgrade(n);

    await sweepUntil(HELM, recordsLeft(2));

    expect(await history()).toEqual(['3 superseded', '4 deployed']);
    await helm('rollback', 'web');
    expect(await deployed()).toBe('3');
    await upgrade(6);
    expect([await deployed(), (await history()).at(-1)]).toEqual(['6', '6 deployed']);
  });

  test('helm: they also work after upgrades that failed', async () => {
    const { helm, upgrade, failToUpgrade, history, deployed } = await helmRelease();
    for (const n of [1, 2, 3]) await upgrade(n);
    await failToUpgrade();
    await sweepUntil(HELM, recordsLeft(3));
    expect(await history()).toEqual(['2 superseded', '3 deployed', '4 failed']);
    await helm('rollback', 'web');
    expect(await deployed()).toBe('3');

    for (let failures = 0; failures < 3; failures += 1) await failToUpgrade();
    await sweepUntil(HELM, recordsLeft(4));

    expect(await history()).toEqual(['3 superseded', '5 deployed', '7 failed', '8 failed']);
    await upgrade(9);
    expect(await deployed()).toBe('9');
    await helm('rollback', 'web', '5');
    expect(await deployed()).toBe('3');
  });

  test('kustomize: after a sweep by the example, rollout undo finds its ConfigMap', async () => {
    const { kustomize } = await deployerPrograms();
    const folder = tempDir('kustomize');
    const { apiVersion, kind, spec } = make.deployment('web', {
      spec: { replicas: 0, revisionHistoryLimit: 1 },
      podSpec: { volumes: [{ name: 'settings', configMap: { name: 'settings' } }] },
    });
    writeFileSync(join(folder, 'web.json'), JSON.stringify({ apiVersion, kind, metadata: { name: 'web' }, spec }));
    await plane.seed([make.configMap('shop/by-hand', {})]);
    await startControllers();
    const mounted = async () =>
      (await plane.get('Deployment', 'shop/web')).spec.template.spec.volumes[0].configMap.name;
    const revision = async () =>
      (await plane.get('Deployment', 'shop/web')).metadata.annotations['deployment.kubernetes.io/revision'];
    const generated: string[] = [];
    for (const n of ['1', '2', '3', '4']) {
      const configMapGenerator = [{ name: 'settings', literals: [`n=${n}`] }];
      const kustomization = { namespace: 'shop', resources: ['web.json'], configMapGenerator };
      writeFileSync(join(folder, 'kustomization.yaml'), JSON.stringify(kustomization));
      const input = await run(kustomize, ['build', folder], { env: { HOME: folder } });
      expect(await plane.kubectl(['apply', '-f', '-'], { input })).toMatchObject({ code: 0 });
      await waitFor(`revision ${n}`, async () => (await revision()) === n);
      generated.push(`shop/${await mounted()}`);
    }
    await waitFor('the history to be trimmed', async () => (await plane.names('ReplicaSet', 'shop')).length === 2);
    const [rule] = parse(
      readFileSync(new URL('../../examples/kustomize-configmaps.yaml', import.meta.url), 'utf8'),
    ).rules;

    const left = () => plane.names('ConfigMap', 'shop');
    await sweepUntil({ rules: [{ ...rule, after: '0s', mode: 'apply' }] }, async () => (await left()).length <= 3);

    expect(await left()).toEqual(['shop/by-hand', ...generated.slice(2)].toSorted());
    expect(await plane.kubectl(['rollout', 'undo', 'deployment/web', '-n', 'shop'])).toMatchObject({ code: 0 });
    expect((await plane.get('ConfigMap', `shop/${await mounted()}`)).data).toEqual({ n: '3' });
  });
});

test('the garbage collector takes the steps and pods of a run that goes, and a marked pod keeps its run', async () => {
  const family = (name, labels) => {
    const top = make.tektonRun('PipelineRun', `ci/${name}`, { ended: '9d' });
    const step = make.tektonRun('TaskRun', `ci/${name}`, { ended: '9d', controller: top });
    return [top, step, make.endedPod(`ci/${name}`, { controller: step, exitCode: 0, labels })];
  };
  const flow = make.workflow('ci/flow', { ended: '9d' });
  await plane.seed([
    family('plain', {}),
    family('marked', make.KEEP),
    flow,
    make.endedPod('ci/flow', { controller: flow }),
  ]);
  await startControllers();

  const { outcomes } = await sweep('apply', kubeconfig, { pipelines: { succeededAfter: '1d', keep: 0 } });

  expect(outcomes).toEqual({ 'ci/plain': 'applied RunSucceeded', 'ci/flow': 'applied RunSucceeded' });
  await waitFor('the pods to go', async () => (await plane.names('Pod')).length <= 1);
  const left = await Promise.all(['PipelineRun', 'TaskRun', 'Pod'].map((kind) => plane.names(kind)));
  expect(left).toEqual([['ci/marked'], ['ci/marked'], ['ci/marked']]);
});
