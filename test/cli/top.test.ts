import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { Tally } from '../../lib/inspect/tally.ts';
import { renderTop } from '../../lib/render/top.ts';
import { evictedPod, namespace, runCli, runningPod, stuckPod, tempDir } from '../support/index.ts';
import { useControlPlane } from '../support/vitest/use.ts';
import { fileWith, runJson } from './helpers.ts';

const plane = await useControlPlane();
const env = { KUBECONFIG: plane.kubeconfig() };
const RELEASED = fileURLToPath(new URL('../store/fixtures/0.1.0/store', import.meta.url));

const seed = () =>
  plane.seed([
    ...[1, 2, 3].map((at) => evictedPod(`shop/debug-${at}`, { node: 'node-2', owner: 'None' })),
    evictedPod('blog/full', { message: 'The node was low on resource: ephemeral-storage.' }),
    stuckPod('blog/held', { finalizers: ['example.com/hold'] }),
    runningPod('shop/running'),
  ]);

test('live, it counts all litter whatever the limits, and a store in the environment does not hide the target', async () => {
  await seed();
  const policy = fileWith('limits: {maxChanges: 1, abortAbove: 2}');
  const args = ['top', '--kubeconfig', env.KUBECONFIG, '--config', policy, '--by', 'namespace'];
  const { code, json } = await runJson(args, { env: { KUBESWEEP_STORE: RELEASED } });

  expect([code, json.by]).toEqual([0, 'namespace']);
  expect(json.rows).toEqual([
    { key: 'shop', count: 3 },
    { key: 'blog', count: 2 },
  ]);
});

test('the finding outlives the pods', async () => {
  await seed();
  const store = tempDir('store');
  await runCli(['apply', '--yes', '--store', store], { env });
  const [table, csv] = await Promise.all([
    runCli(['top', '--by', 'cause'], { env: { ...env, KUBESWEEP_STORE: store } }),
    runCli(['top', '--store', store, '--by', 'node', '-n', 'shop', '-o', 'csv']),
  ]);

  expect(table.stdout).toMatch(/^4 objects removed in the last 30d\.$/m);
  expect(table.stdout).toMatch(/^3 +Evicted: memory +all of Pod\/debug-\*, all on node-2, all in namespace shop$/m);
  expect(table.stdout).toMatch(/^\d{4}-\d\d-\d\d +4 +#+ +Evicted: memory \(3\)$/m);
  expect(csv.stdout).toMatch(/^key,count,workload,.*\nnode-2,3,Pod\/debug-\*,3,Evicted: memory,3,shop,3,[^\n]*\n$/);
});

test('a Namespace that was removed is counted, and found, under its own name', async () => {
  await plane.seed([namespace('preview', { labels: { scratch: 'yes' } })]);
  const store = tempDir('store');
  const rule = { name: 'scratch', resource: 'namespaces', labels: { scratch: 'yes' }, after: '0s', mode: 'apply' };
  const policy = fileWith(JSON.stringify({ rules: [rule] }));
  expect(await runCli(['apply', '--yes', '--store', store, '--config', policy], { env })).toMatchObject({ code: 0 });

  const { json } = await runJson(['top', '--store', store, '--by', 'namespace', '-n', 'preview']);
  expect(json.rows).toEqual([{ key: 'preview', count: 1 }]);
});

test("the release's archive is counted, but for what may not have been removed", async () => {
  const { json } = await runJson([
    'top',
    '--store',
    RELEASED,
    '--since',
    '2020-01-01',
    '--by',
    'cause',
    '--only',
    'pods',
  ]);

  expect(json.rows).toEqual([
    { key: 'Evicted', count: 3 },
    { key: 'StuckTerminating', count: 1 },
  ]);
  expect(json.warnings).toMatchObject([{ message: expect.stringContaining('leaves out 2') }]);
});

test('a cluster that cannot be read is an error, and not an empty list', async () => {
  const { code, stdout } = await runCli(['top'], { env: { KUBECONFIG: plane.kubeconfig({ token: 'unknown' }) } });

  expect([code, stdout]).toEqual([1, '0 objects found as litter now, in what could be read.\n']);
});

test('a target and a store together are refused', async () => {
  expect(await runCli(['top', '--fleet', '--store', RELEASED])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('give one or the other'),
  });
});

test('one table tells who, why and where, keeps namesakes apart, and shows the quiet days', () => {
  const tally = new Tally();
  const add = (count: number, day: string, object: object) => {
    for (let n = 0; n < count; n += 1)
      tally.add(
        { name: 'prod' },
        { kind: 'Pod', reason: 'Evicted', namespace: 'shop', ...object },
        `2026-03-${day}T10:00:00Z`,
      );
  };
  const checkout = { workload: 'Deployment/checkout', cause: 'Evicted: memory', node: 'node-2' };
  add(36, '01', checkout);
  add(100, '03', checkout);
  add(2, '03', { workload: 'Deployment/web', node: 'node-1' });
  add(1, '03', { workload: 'Deployment/web', node: 'node-3' });
  add(1, '03', { workload: 'Deployment/web', node: 'node-1', namespace: 'blog' });
  add(1, '03', { workload: 'Deployment/web', node: 'node-2', namespace: 'blog' });
  const top = { ...tally.rankedBy('workload'), errors: [], warnings: [] };

  expect(
    renderTop(top, { objects: 'removed', day: 'DAY' }, { width: undefined, color: false }, false)
      .replaceAll(/ {2,}/g, ' | ')
      .split('\n'),
  ).toEqual([
    '141 objects removed.',
    '',
    'COUNT | WORKLOAD | IN COMMON',
    '136 | Deployment/checkout | all for Evicted: memory, all on node-2, all in namespace shop',
    '3 | shop/Deployment/web | all for Evicted, 2 on node-1, all in namespace shop',
    '2 | blog/Deployment/web | all for Evicted, 2 nodes, all in namespace blog',
    '',
    'DAY | COUNT | TREND | TOP WORKLOAD',
    '2026-03-01 | 36 | ####### | Deployment/checkout (36)',
    '2026-03-02 | 0',
    '2026-03-03 | 105 | #################### | Deployment/checkout (100)',
    '',
  ]);
});
