import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { evictedPod, run, runningPod, safeEnvironment, start } from '../support/index.ts';
import { useControlPlane, useLocalAws } from '../support/vitest/use.ts';
import { copyOfCheckout, emptyProject, ROOT } from './checkout.ts';

async function packAndInstall() {
  const [checkout, folder] = [await copyOfCheckout(), emptyProject()];
  symlinkSync(join(ROOT, 'node_modules'), join(checkout, 'node_modules'));
  const env = await safeEnvironment({ npm_config_offline: 'true', npm_config_update_notifier: 'false' });
  const [packed] = JSON.parse(await run('npm', ['pack', '--json'], { cwd: checkout, env }));
  await run('npm', ['install', '--no-audit', '--no-fund', join(checkout, packed.filename)], { cwd: folder, env });
  return { project: folder, files: packed.files.map(({ path }) => path) };
}

const [{ project, files }, plane, aws] = await Promise.all([packAndInstall(), useControlPlane(), useLocalAws()]);
const bin = join(project, 'node_modules/.bin');
const installed = (file) => readFileSync(join(project, 'node_modules/kubesweep', file), 'utf8');
const seed = () => plane.seed([evictedPod('shop/evicted'), runningPod('shop/running')]);

test('kubesweep apply sweeps the cluster in KUBECONFIG', async () => {
  await seed();
  const env = await safeEnvironment({ KUBECONFIG: plane.kubeconfig() });

  const { code, stdout, stderr } = await start(join(bin, 'kubesweep'), ['apply', '--yes'], { env }).done;

  expect(code, stderr).toBe(0);
  expect(stdout).toContain('Pod/evicted');
  expect(await plane.names('Pod')).toEqual(['shop/running']);
});

test('it runs as kubectl sweep, and its help calls it that', async () => {
  await seed();
  const env = await safeEnvironment({ KUBECONFIG: plane.kubeconfig(), PATH: bin + delimiter + process.env.PATH });
  const kubectl = (...args) => start(plane.programs.kubectl, ['sweep', ...args], { env }).done;

  const [applied, help, misused] = await Promise.all([
    kubectl('apply', '--yes', '-n', 'shop'),
    kubectl('plan', '--help'),
    kubectl('plan', '--bogus'),
  ]);

  expect([applied.code, help.code, misused.code]).toEqual([0, 0, 2]);
  expect(await plane.names('Pod')).toEqual(['shop/running']);
  expect(help.stdout).toMatch(/^Usage: kubectl sweep plan.*Examples:\n {2}kubectl sweep plan/s);
});

test('every handler can be imported, and the default one sweeps a fleet', async () => {
  await seed();
  await aws.eks.add('prod', plane);
  aws.ssm.put('/kubesweep/policy', 'mode: apply');
  writeFileSync(
    join(project, 'lambda.js'),
    `import { writeFileSync } from 'node:fs';
     import * as all from 'kubesweep';
     const same = {};
     for (const name of ['sweep', 'discover', 'worker', 'summarize']) {
       const { handler } = await import('kubesweep/' + name);
       same[name] = typeof handler === 'function' && handler === all[name];
     }
     same.relay = (await (await import('kubesweep/relay')).handler({})).outcome === 'refused';
     const { status } = await all.handler({}, { awsRequestId: 'r1', getRemainingTimeInMillis: () => 900_000 });
     writeFileSync('result.json', JSON.stringify({ same, status }));`,
  );

  await run(process.execPath, ['lambda.js'], { cwd: project, env: await safeEnvironment(aws.env) });

  expect(JSON.parse(readFileSync(join(project, 'result.json'), 'utf8'))).toEqual({
    same: { sweep: true, discover: true, worker: true, summarize: true, relay: true },
    status: 'ok',
  });
  expect(await plane.names('Pod')).toEqual(['shop/running']);
});

test.for([
  ['nodenext', 'nodenext'],
  ['preserve', 'bundler'],
])('its types stand alone and refuse misuse, with module %s', async ([module, moduleResolution]) => {
  writeFileSync(
    join(project, 'consumer.ts'),
    `import { handler, type Action, type LambdaContext, type Report, type SweepEvent } from 'kubesweep';
     import { handler as worker } from 'kubesweep/worker';
     import type { WorkerInput, WorkerOutput } from 'kubesweep';
     declare const context: LambdaContext;
     declare const input: WorkerInput;
     const event: SweepEvent = { mode: 'plan', clusters: ['prod'], policies: ['pods'] };
     const report: Report = await handler(event, context);
     export const actions: readonly Action[] = report.clusters.flatMap((cluster) => cluster.actions);
     export const output: WorkerOutput = await worker(input, context);
     // @ts-expect-error
     export const badMode: SweepEvent = { mode: 'destroy' };
     // @ts-expect-error
     export const badTotal: string = (await handler(event, context)).totals.applied;`,
  );
  const compilerOptions = { module, moduleResolution, target: 'es2022', lib: ['es2022'], types: [], strict: true };
  writeFileSync(join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions, files: ['consumer.ts'] }));

  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  const { code, stdout } = await start(process.execPath, [tsc, '--noEmit'], { cwd: project }).done;

  expect({ code, stdout }).toEqual({ code: 0, stdout: '' });
});

test('it holds only the build, its types, the Terraform module and the licences, and brings no other package', () => {
  const needed =
    /^(package\.json|README\.md|CHANGELOG\.md|LICENSE|stack\/([\w-]+\.yml|terraform\/[\w/-]+\.tf)|dist\/(package\.json|(cli\/)?THIRD-PARTY-NOTICES\.txt|((chunks|cli)\/)?[\w.-]+\.js|types\/(handlers|lib\/(base|contract))\/[\w-]+\.d\.ts))$/;

  expect(files.filter((file) => !needed.test(file))).toEqual([]);
  expect(files).toContain('LICENSE');
  expect(installed('dist/THIRD-PARTY-NOTICES.txt')).toMatch(/^@aws-sdk\/client-eks .*^zod /ms);
  expect(readdirSync(join(project, 'node_modules')).filter((name) => !name.startsWith('.'))).toEqual(['kubesweep']);
});

test('client-node is in no handler, and in the CLI only in a chunk for the sign-in from a pod', () => {
  const holding = files.filter((file) => file.endsWith('.js') && installed(file).includes('loadFromCluster'));

  expect(holding).toEqual([expect.stringMatching(/^dist\/cli\/in-cluster-\w+\.js$/)]);
  // Each of these lists every package that its bundle took any code from.
  expect(installed('dist/THIRD-PARTY-NOTICES.txt')).not.toContain('@kubernetes/client-node');
  expect(installed('dist/cli/THIRD-PARTY-NOTICES.txt')).toContain('@kubernetes/client-node');
});

test('no bundle starts by importing node:http, which from Node 22 loads all of undici', () => {
  const loading = (how: RegExp) => files.filter((file) => file.endsWith('.js') && how.test(installed(file)));

  expect(loading(/(from|import) ?"(node:)?http"/)).toEqual([]);
  expect(loading(/require\("node:http"\)/)).not.toEqual([]);
});

test("a handler's stack trace names our functions", async () => {
  const script = `import { handler } from 'kubesweep';
    const context = { awsRequestId: 'r1', getRemainingTimeInMillis: () => 900_000 };
    await handler({ mode: 'destroy' }, context).catch((error) => console.log('\\nSTACK', error.stack));`;

  const stdout = await run(process.execPath, ['--input-type=module', '--eval', script], {
    cwd: project,
    env: await safeEnvironment(aws.env),
  });

  expect(stdout.slice(stdout.indexOf('\nSTACK'))).toMatch(/at parseEvent\b/);
});
