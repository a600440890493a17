import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { isDelete, once } from '../apply/sandbox.ts';
import { actionsOf, fileWith, runJson } from '../cli/helpers.ts';
import * as make from '../support/fixtures/index.ts';
import { childClock, GROUPS, runCli, tempDir, waitFor } from '../support/index.ts';
import { useControlPlane, useFaultProxy } from '../support/vitest/use.ts';
import { several } from '../sweep/run.ts';

// helm, pipelines and rules that keep the newest, against a real server.

const plane = await useControlPlane({ addOns: true });
const proxy = await useFaultProxy(plane);
const env = { KUBECONFIG: plane.kubeconfig({ server: proxy }) };

const config = (policy) => ['--config', fileWith(JSON.stringify(policy))];
const record = (release, revision) => `shop/sh.helm.release.v1.${release}.v${revision}`;
const HELM = { helm: { after: '1d', keep: 2 } };

/** Applies one change at a time, and lets `change` happen, and its window pass, just ahead of the first. */
async function applyWhile(policy, change) {
  const clock = childClock();
  proxy.hook = once(isDelete, async () => {
    await change();
    clock.advance('10s');
  });
  const args = ['apply', '--yes', ...config({ ...policy, limits: { concurrency: 1 } })];
  const { json } = await runJson(args, { env, nodeArgs: clock.nodeArgs });
  expect(json.status).toBe('ok');
  return json.clusters[0].actions.map(({ name, outcome }) => `${name.replace('sh.helm.release.v1.', '')} ${outcome}`);
}

describe('helm', () => {
  test.each([{}, { redact: false, secrets: true }])(
    "no answer and no archive holds a Secret's data under %j",
    async (archive) => {
      const store = tempDir('store');
      const held = make.helmRecord('shop/web', 1, 'superseded', { created: '400d', finalizers: ['example.com/hold'] });
      await plane.seed([
        held,
        make.helmHistory('shop/web', 5).slice(1),
        make.secret('shop/db', { key: make.HELM_PAYLOAD }),
      ]);
      const clock = childClock();
      const answers: string[] = [];
      proxy.hook = ({ method, path }) => {
        if (method === 'DELETE') clock.advance('3s');
        return path.includes('/secrets') ? { json: (body) => void answers.push(JSON.stringify(body)) } : undefined;
      };
      // With its finalizer allowed, the first record is itself the answer to its delete.
      const policy = config({
        helm: { ...HELM.helm, finalizers: ['*'] },
        archive,
        limits: { concurrency: 1 },
      });

      const explained = await runJson(['explain', 'secret/sh.helm.release.v1.web.v4', '-n', 'shop', ...policy], {
        env,
      });
      await runCli(['survey', ...policy], { env });
      const before = proxy.requests.length;
      const { json } = await runJson(['apply', '--yes', '--store', store, ...policy], {
        env,
        nodeArgs: clock.nodeArgs,
      });

      expect(explained.json.reasons[0].reason).toBe('RollbackTarget');
      expect(actionsOf(json)).toEqual([1, 2, 3].map((n) => `applied Secret ${record('web', n)}`));
      const methods = proxy.requests
        .slice(before)
        .flatMap(({ method, path }) => (path.includes('/secrets') ? method : []));
      expect(methods.join(' ')).toContain('DELETE GET DELETE');
      const archived = readdirSync(store, { recursive: true, encoding: 'utf8' })
        .filter((file) => file.endsWith('.gz'))
        .map((file) => gunzipSync(readFileSync(join(store, file))).toString());
      for (const text of [answers.join(), archived.join()]) {
        expect(text).toContain('sh.helm.release.v1.web.v1');
        expect(text).not.toContain(btoa(make.HELM_PAYLOAD));
      }
    },
  );

  test('a release that becomes busy during the sweep loses nothing more', async () => {
    await plane.seed([make.helmHistory('shop/api', 4), make.helmHistory('shop/web', 4)]);
    const rollBack = () => plane.seed([make.helmRecord('shop/web', 5, 'pending-rollback', { created: '0s' })]);
    expect((await applyWhile(HELM, rollBack)).toSorted()).toEqual([
      'api.v1 applied',
      'api.v2 applied',
      'web.v1 changed',
      'web.v2 changed',
    ]);
  });

  test('in a large list, a watch of metadata shows that one of the newest was deleted', async () => {
    const others = several(500, (n) => make.helmHistory(`shop/other-${n}`, 2));
    await plane.seed([make.helmHistory('shop/web', ['failed', 'failed', 'failed', 'failed']), ...others]);

    const outcomes = await applyWhile(HELM, () => plane.delete('Secret', record('web', 4)));

    expect(outcomes).toEqual(['web.v1 applied', 'web.v2 changed']);
    const reads = proxy.requests.filter(({ path, method }) => method === 'GET' && path.endsWith('/secrets'));
    expect(reads.at(-1).query.get('watch')).toBe('true');
    expect(new Set(reads.map(({ query }) => query.get('labelSelector')))).toEqual(new Set(['owner=helm']));
    expect(reads.filter(({ headers }) => !headers.accept.split(',')[0].includes('as=PartialObjectMetadata'))).toEqual(
      [],
    );
  });
});

describe('pipelines', () => {
  const PIPELINES = { pipelines: { succeededAfter: '1d', keep: 1 } };
  const runs = (template) => several(3, (n) => make.workflow(`ci/${template}-${n}`, { template, ended: `${10 - n}d` }));
  const retry = (id) =>
    plane.patch('Workflow', id, { metadata: { labels: { 'workflows.argoproj.io/completed': 'false' } } });

  test('a run that is retried stays, and so does the one that becomes the newest in its place', async () => {
    await plane.seed([runs('build'), runs('test')]);
    const outcomes = await applyWhile(PIPELINES, () => Promise.all([retry('ci/build-1'), retry('ci/test-3')]));
    expect(outcomes.toSorted()).toEqual(['build-1 changed', 'build-2 applied', 'test-1 applied', 'test-2 changed']);
  });

  test("one project's API that fails does not stop the other's", async () => {
    await plane.seed([
      runs('build'),
      several(2, (n) => make.tektonRun('TaskRun', `ci/task-${n}`, { ended: `${9 - n}d` })),
    ]);
    proxy.hook = ({ path }) => (path.endsWith('/workflows') ? { reply: { status: 403 } } : undefined);
    const { json } = await runJson(['apply', '--yes', ...config(PIPELINES)], { env });
    expect([json.status, actionsOf(json)]).toEqual(['partial', ['applied TaskRun ci/task-1']]);
  });

  test('a cluster with neither project is no error, and needs no right to them', async () => {
    await plane.seed([make.evictedPod('shop/evicted')]);
    const isAddOn = (name) => /tekton|argoproj/.test(name);
    proxy.hook = ({ path, body }) => {
      if (path === '/apis') return { json: ({ groups }) => ({ groups: groups.filter(({ name }) => !isAddOn(name)) }) };
      return isAddOn(path + body) ? { reply: { status: 403 } } : undefined;
    };
    const { json } = await runJson(['plan', ...config(PIPELINES)], { env });
    expect(json.clusters[0]).toMatchObject({ status: 'ok', errors: [], warnings: [] });
    expect((await runJson(['plan', '--only', 'pipelines', ...config(PIPELINES)], { env })).json.status).toBe('ok');
    expect((await runCli(['doctor', ...config(PIPELINES)], { env })).code).toBe(0);
  });
});

describe('a rule that keeps the newest', () => {
  const rule = {
    name: 'r',
    resource: 'configmaps',
    labels: { app: 'web' },
    per: 'part',
    keep: 2,
    after: '1d',
    mode: 'apply',
  };
  const labels = { app: 'web', part: 'nginx' };

  test('reads only metadata, and keeps two even if one of them is deleted during the sweep', async () => {
    await plane.seed(several(5, (n) => make.configMap(`shop/c${n}`, {}, { labels, created: `${10 - n}d` })));
    const outcomes = await applyWhile({ rules: [rule] }, () => plane.delete('ConfigMap', 'shop/c5'));

    expect(outcomes).toEqual(['c1 applied', 'c2 applied', 'c3 changed']);
    expect(await plane.names('ConfigMap', 'shop')).toEqual(['shop/c3', 'shop/c4']);
    const forms = proxy.requests.flatMap(({ path, headers }) => (path.endsWith('/configmaps') ? headers.accept : []));
    expect(new Set(forms.map((accept) => accept.includes('as=PartialObjectMetadataList')))).toEqual(new Set([true]));
  });

  test('rbac grants the watch', async () => {
    const { stdout } = await runCli(['rbac', ...config({ rules: [rule] })]);
    const [{ rules }] = parseAllDocuments(stdout).map((document) => document.toJS());
    expect(
      rules.find(({ resources, resourceNames }) => resources.includes('configmaps') && !resourceNames).verbs,
    ).toEqual(['list', 'watch', 'delete']);
  });
});

test('the roles that rbac prints are enough to sweep both, and reach no further than their namespaces', async () => {
  const family = (name, labels) => {
    const run = make.tektonRun('PipelineRun', `ci/${name}`, { ended: '9d' });
    const step = make.tektonRun('TaskRun', `ci/${name}-step`, { ended: '9d', controller: run });
    return [run, step, make.endedPod(`ci/${name}-pod`, { controller: step, exitCode: 0, labels })];
  };
  await plane.seed([make.helmHistory('shop/web', 3), family('plain', {}), family('marked', make.KEEP)]);
  const policy = config({
    ...Object.fromEntries(['pods', 'revisions', 'nodes'].map((name) => [name, { enabled: false }])),
    helm: { ...HELM.helm, namespaces: ['shop'] },
    pipelines: { succeededAfter: '1d', keep: 0, namespaces: ['ci'] },
  });
  const alice = { env: { KUBECONFIG: plane.kubeconfig({ token: plane.tokens.alice }) } };

  const { stdout } = await runCli(['rbac', '--group', GROUPS.alice, ...policy]);
  const roles = parseAllDocuments(stdout).map((document) => document.toJS());
  const where = (resource) =>
    roles.flatMap(({ metadata, rules = [] }) =>
      rules.some(({ resources, verbs }) => resources.includes(resource) && verbs.includes('list'))
        ? metadata.namespace
        : [],
    );
  expect([where('secrets'), where('pipelineruns')]).toEqual([['shop'], ['ci']]);
  expect((await runCli(['doctor', ...policy], alice)).stdout).toMatch(
    /may not .*secrets in shop[^]*taskruns.tekton.dev in ci/,
  );
  await plane.kubectl(['apply', '-f', '-'], { input: stdout });
  await waitFor('the rights', async () => (await runCli(['doctor', ...policy], alice)).code === 0);

  const { json } = await runJson(['apply', '--yes', '--store', tempDir('store'), ...policy], alice);
  expect([json.status, actionsOf(json)]).toEqual([
    'ok',
    ['applied PipelineRun ci/plain', `applied Secret ${record('web', 1)}`],
  ]);
});
