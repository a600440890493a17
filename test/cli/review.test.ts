import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { evictedPod, faults, KEEP, runCli, runningPod, stuckPod, tempDir } from '../support/index.ts';
import { useControlPlane, useFaultProxy, useLocalAws } from '../support/vitest/use.ts';
import { actionsOf, fileWith, runJson } from './helpers.ts';

const plane = await useControlPlane();
const proxy = await useFaultProxy(plane);
const aws = await useLocalAws();
const env = { ...aws.env, KUBECONFIG: plane.kubeconfig({ server: proxy }) };
const cli = (...args) => runCli(args, { env });
const json = (...args) => runJson(args, { env });
const after = (age, more = {}) => fileWith(JSON.stringify({ pods: { dead: { after: age } }, ...more }));
const names = (actions) => actions.map(({ name }) => name).toSorted();
const seedAges = () =>
  plane.seed([
    evictedPod('shop/2d', { ended: '2d' }),
    evictedPod('shop/3h'),
    evictedPod('shop/5m', { ended: '5m' }),
    runningPod('shop/running'),
  ]);

async function savedPlan(...args) {
  const file = fileWith('', 'plan.json');
  const { code, stderr } = await cli('plan', '--out', file, ...args);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return file;
}

describe('plan', () => {
  test('--at judges for later, and --detailed-exitcode tells whether there are changes', async () => {
    await seedAges();
    const args = ['plan', '--detailed-exitcode', '--config', after('3d')];
    const [now, later] = await Promise.all([json(...args), json(...args, '--at', '+25h')]);

    expect([now.code, actionsOf(now.json)]).toEqual([0, []]);
    expect([later.code, actionsOf(later.json)]).toEqual([3, ['planned Pod shop/2d']]);
    expect(later.json.warnings).toMatchObject([{ message: expect.stringContaining('1d1h later') }]);
  });

  test('a plan that failed in part exits 1, changes or not, and CSV does not hide why', async () => {
    await seedAges();
    proxy.hook = ({ path }) => (path.includes('knative') ? faults.status(400) : undefined);
    const { code, stdout, stderr } = await cli('plan', '--detailed-exitcode', '-o', 'csv');

    expect([code, stderr]).toEqual([1, expect.stringContaining('cannot list revisions')]);
    expect(stdout).toMatch(/Pod.*2d/);
  });

  test("--config alone says that it leaves out the clusters' parameters, and with --ssm they hold", async () => {
    await Promise.all([seedAges(), aws.eks.add('prod', plane)]);
    aws.ssm.put('/kubesweep/policy', '{broken');
    aws.ssm.put('/kubesweep/clusters/prod', 'pods: {dead: {after: 1m}}');
    const args = ['plan', '--fleet', '--config', after('1d')];
    for (const command of [['rbac'], ['config', 'show']])
      expect((await cli(...command, '--cluster', 'prod', '--config', after('1d'))).stderr).toContain('were left out');
    const [alone, both] = await Promise.all([json(...args), json(...args, '--ssm', '/kubesweep')]);

    expect(names(alone.json.clusters[0].actions)).toEqual(['2d']);
    expect(alone.json.warnings).toMatchObject([{ hint: expect.stringContaining('--ssm') }]);
    expect([names(both.json.clusters[0].actions), both.json.warnings]).toEqual([['2d', '3h', '5m'], []]);
  });

  test('explain says so too, and a mistyped --ssm beside --config is not taken in silence', async () => {
    await Promise.all([seedAges(), aws.eks.add('prod', plane)]);
    aws.ssm.put('/kubesweep/clusters/prod', 'pods: {dead: {after: 1m}}');
    const target = ['--cluster', 'prod', '--config', after('1d')];
    const [explained, mistyped] = await Promise.all([
      json('explain', 'pod/3h', '-n', 'shop', ...target),
      json('plan', ...target, '--ssm', '/kubeswep'),
    ]);

    expect(explained.json.warnings).toContainEqual(expect.objectContaining({ hint: expect.stringContaining('--ssm') }));
    expect(mistyped.json.warnings).toMatchObject([
      { message: expect.stringContaining('no parameter under /kubeswep') },
    ]);
  });
});

describe('while paused', () => {
  test('status says so at once, with no prefix given, and stops saying so on resume', async () => {
    await aws.eks.add('prod', plane);
    aws.ssm.put('/team/policy', 'mode: apply');
    const store = ['--store', tempDir('store')];
    await cli('apply', '--fleet', '--yes', '--ssm', '/team', ...store);

    await cli('pause', '--ssm', '/team');
    const [table, data] = await Promise.all([cli('status', ...store), json('status', ...store)]);
    expect(table.stdout).toMatch(/^warning: sweeping is paused.*kubesweep resume --ssm \/team.*prod/s);
    expect(data.json).toMatchObject([{ name: 'prod', paused: true }]);

    await cli('resume', '--ssm', '/team');
    expect((await cli('status', ...store)).stdout).not.toContain('paused');
  });

  test('plan gives the plan with a warning, and apply --config stops where the prefix is named, or says that nothing binds it', async () => {
    await Promise.all([seedAges(), aws.eks.add('prod', plane)]);
    aws.ssm.put('/team/policy', 'mode: apply');
    aws.ssm.put('/team/paused', 'true');
    const apply = ['apply', '--fleet', '--yes', '--config', after('1d')];

    const [plan, byFlag, byVariable] = await Promise.all([
      json('plan', '--fleet', '--ssm', '/team'),
      json(...apply, '--ssm', '/team'),
      runJson(apply, { env: { ...env, KUBESWEEP_SSM_PREFIX: '/team' } }),
    ]);
    expect([plan.code, names(plan.json.clusters[0].actions)]).toEqual([0, ['2d', '3h']]);
    expect(plan.json.warnings).toMatchObject([{ message: expect.stringContaining('paused') }]);
    for (const { code, json: report } of [byFlag, byVariable]) expect([code, report.status]).toEqual([1, 'paused']);
    expect(await plane.audit.writes()).toEqual([]);

    expect((await cli(...apply)).stderr).toContain('no pause binds this run');
    expect(await plane.names('Pod')).toEqual(['shop/3h', 'shop/5m', 'shop/running']);
  });
});

describe('apply --plan', () => {
  test('makes only what the file lists and is still litter, and no more than was listed', async () => {
    const turning = evictedPod('shop/turns-stuck');
    await plane.seed([evictedPod('shop/listed'), evictedPod('shop/marked'), evictedPod('shop/vanishes'), turning]);
    const file = await savedPlan();
    await plane.patch('Pod', 'shop/marked', { metadata: { labels: KEEP } });
    await plane.delete('Pod', 'shop/vanishes');
    await plane.seed([
      evictedPod('shop/new'),
      stuckPod('shop/turns-stuck', { metadata: { uid: turning.metadata.uid } }),
    ]);

    const { code, json: report } = await json('apply', '--plan', file, '--yes');

    expect([code, actionsOf(report)]).toEqual([
      0,
      [
        'applied Pod shop/listed',
        'changed Pod shop/marked',
        'deferred Pod shop/new',
        'deferred Pod shop/turns-stuck',
        'gone Pod shop/vanishes',
      ],
    ]);
    expect(await plane.names('Pod')).toEqual(['shop/marked', 'shop/new', 'shop/turns-stuck']);
  });

  test('never makes what the file has on trial, deferred or blocked', async () => {
    await seedAges();
    const plan = JSON.parse(readFileSync(await savedPlan('--at', '1h'), 'utf8'));
    const [trial, deferred] = plan.clusters[0].actions;
    Object.assign(trial, { trial: true });
    Object.assign(deferred, { outcome: 'deferred' });

    expect((await cli('apply', '--plan', fileWith(JSON.stringify(plan)), '--yes')).code).toBe(0);
    expect(await plane.audit.writes()).toEqual([]);
  });

  test('a file that is damaged, foreign or for another policy is exit 2, with nothing done', async () => {
    await seedAges();
    const file = await savedPlan();
    const text = readFileSync(file, 'utf8');
    const cases = [
      [[fileWith(text.slice(0, -40))], /is not whole JSON/],
      [[fileWith('{"format_version": "1.2"}')], /is not a plan that this kubesweep can read/],
      [[fileWith(text.replace('"name": "test"', '"name": "prod"'))], /for cluster prod, which is not in this target/],
      [[fileWith(text.replace('"mode": "plan"', '"mode": "apply"'))], /report of an apply/],
      [[fileWith(text.replace(/"policyDigest": "\w+",/, ''))], /not the one that the plan was made with/],
      [[file, '--config', after('2h')], /not the one that the plan was made with/],
    ];
    for (const [args, message] of cases)
      expect(await cli('apply', '--yes', '--plan', ...args)).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(message),
      });
    expect(await plane.audit.writes()).toEqual([]);
  });
});

describe('diff', () => {
  test('reads the cluster once, and tells what only each policy changes, whatever the cap', async () => {
    await seedAges();
    await plane.seed([evictedPod('etl/old', { ended: '2d' })]);
    const next = after('1m', { namespaces: { exclude: ['etl'] }, limits: { maxChanges: 1 } });

    const { code, json: diff } = await json('diff', after('1d'), next, '--detailed-exitcode');

    const [{ name, added, removed }] = diff.clusters;
    expect([code, name, names(added), names(removed)]).toEqual([3, 'test', ['3h', '5m'], ['old']]);
    const asked = proxy.requests.map(({ method, url }) => `${method} ${url}`);
    expect(asked).toEqual([...new Set(asked)]);
    expect(await plane.audit.writes()).toEqual([]);
  });

  test("with one file the old policy is Parameter Store's, and a cluster that leaves or starts to apply shows", async () => {
    await Promise.all([seedAges(), aws.eks.add('prod', plane), aws.eks.add('leaves', plane)]);
    aws.ssm.put('/kubesweep/policy', '{}');
    aws.ssm.put('/kubesweep/clusters/prod', 'pods: {dead: {after: 1d}}');
    const args = ['diff', fileWith('{mode: apply, clusters: {exclude: [leaves]}}'), '--fleet'];

    const [{ code, json: diff }, markdown, table] = await Promise.all([
      json(...args),
      cli(...args, '-o', 'markdown'),
      cli(...args),
    ]);

    expect([
      code,
      diff.clusters.map(({ name, added, removed, mode }) => [name, names(added), names(removed), mode]),
    ]).toEqual([
      0,
      [
        ['leaves', [], ['2d', '3h'], { before: 'plan', after: 'skipped', changes: 0 }],
        ['prod', [], [], { before: 'plan', after: 'apply', changes: 1 }],
      ],
    ]);
    expect(markdown.stdout).toMatch(
      /Only the old policy makes 2 changes.*`Pod\/2d`.*`prod` \| `plan` \| `apply` \| 1/s,
    );
    expect(table.stdout).toMatch(/Pod\/2d.*prod +plan +apply +1.*The mode differs in 2 clusters/s);
  });

  test('no difference is exit 0, and a cluster that cannot be read is never shown as none', async () => {
    await seedAges();
    const args = ['diff', after('20h'), after('1d'), '--detailed-exitcode'];
    expect(await cli(...args)).toMatchObject({ code: 0, stdout: expect.stringContaining('the same changes') });

    proxy.hook = ({ path }) => (path.endsWith('/pods') ? faults.status(403) : undefined);
    expect(await cli(...args)).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/cannot list pods.*incomplete/s),
    });
  });
});

test('config push --dry-run shows the difference and checks the size, and writes nothing', async () => {
  aws.ssm.put('/kubesweep/policy', 'mode: plan\n');
  const [fits, tooBig] = await Promise.all(
    ['mode: apply\n', `# ${'x'.repeat(5000)}\nmode: apply\n`].map((text) =>
      cli('config', 'push', fileWith(text), '--dry-run'),
    ),
  );

  expect([fits.code, fits.stdout]).toEqual([0, expect.stringContaining('-mode: plan\n+mode: apply')]);
  expect([tooBig.code, tooBig.stderr]).toEqual([2, expect.stringContaining('4096 bytes')]);
  expect(aws.ssm.get('/kubesweep/policy').value).toBe('mode: plan\n');
});
