import { expect, test } from 'vitest';
import {
  builtFile,
  configGc,
  configuration,
  evictedPod,
  KEEP,
  namespace,
  node,
  podAutoscaler,
  revision,
  route,
  runCli,
  runningPod,
  safeEnvironment,
  service,
  start,
  stuckPod,
  tempDir,
} from '../support/index.ts';
import { borrowControlPlane } from '../support/vitest/use.ts';
import { actionsOf, asPowerShellSaves, fileWith, runJson } from './helpers.ts';

const plane = await borrowControlPlane({ knative: true });
await plane.seed([
  namespace('bank', { labels: KEEP }),
  node('alive'),
  evictedPod('bank/marked'),
  evictedPod('shop/evicted', { labels: { version: '1e3', on: 'no' } }),
  runningPod('shop/running'),
  stuckPod('shop/on-dead-node', { owner: 'StatefulSet' }),
  stuckPod('shop/on-live-node', { owner: 'StatefulSet', node: 'alive' }),
  service('shop/web', { traffic: ['web-00002'] }),
  configuration('shop/web', { latestReady: 'web-00005', service: 'web' }),
  ...[1, 2, 3, 4, 5].map((number) => revision(`shop/web-0000${number}`, { service: 'web' })),
  route('shop/canary', { traffic: ['web-00003'] }),
  podAutoscaler('shop/web-00004', { scale: 1 }),
  configGc({ 'min-non-active-revisions': '0' }),
]);

const KNATIVE = ['revisions', 'configurations', 'routes', 'services'].map((plural) => `${plural}.serving.knative.dev`);
const ALL = ['namespaces', 'nodes', 'pods', ...KNATIVE, 'podautoscalers.autoscaling.internal.knative.dev'];
const PODS = ['blocked Pod shop/on-live-node', 'planned Pod shop/evicted', 'planned Pod shop/on-dead-node'];
const EXPECTED = [...PODS, 'blocked Revision shop/web-00004', 'planned Revision shop/web-00001'].toSorted();

async function kubectl(...args) {
  const { code, stdout, stderr } = await plane.kubectl(args);
  if (code !== 0) throw new Error(stderr);
  return stdout;
}
const dump = (kinds, format = 'json') => kubectl('get', kinds.join(), '-A', '-o', format);
const [json, yaml, gc] = await Promise.all([
  dump(ALL),
  dump(ALL, 'yaml'),
  kubectl('get', 'configmap', 'config-gc', '-n', 'knative-serving', '-o', 'yaml'),
]);
const without = (...kinds) =>
  JSON.stringify({ ...JSON.parse(json), items: JSON.parse(json).items.filter(({ kind }) => !kinds.includes(kind)) });
const from = (...texts) => ['plan', ...texts.flatMap((text) => ['--from', fileWith(text, 'dump')])];
const NO_CREDENTIALS = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };

test('a whole dump gives the plan that the cluster gives, with no credentials', async () => {
  const plans = await Promise.all([
    runJson(['plan'], { env: { KUBECONFIG: plane.kubeconfig() } }),
    runJson(from(json, gc), { env: NO_CREDENTIALS }),
    runJson(from(`${yaml}---\n${gc}`), { env: NO_CREDENTIALS }),
    runJson([...from(gc, yaml), '--from', '-'], { input: `\uFEFF${json.replaceAll('\n', '\r\n')}` }),
    runJson(from(asPowerShellSaves(json), asPowerShellSaves(gc))),
  ]);

  for (const { code, json: report } of plans) {
    expect([code, actionsOf(report)]).toEqual([0, EXPECTED]);
    // Nodes are counted too, where the cluster's version would have ruled them out.
    expect(report.clusters[0].kept).toMatchObject(plans[0].json.clusters[0].kept);
  }
});

test.for([
  ['Route', /no routes\.serving/, PODS],
  ['Service', /no services\.serving/, PODS],
  ['Configuration', /no configurations\.serving/, PODS],
  ['PodAutoscaler', /no podautoscalers\./, PODS],
  ['Node', /no nodes/, EXPECTED.map((action) => action.replace(/planned(?=.*dead-node)/, 'blocked')).toSorted()],
])('a dump with no %s says so, and plans nothing that turns on one', async ([kind, message, actions]) => {
  const { code, json: report } = await runJson(from(without(kind), gc));

  expect([code, actionsOf(report)]).toEqual([1, actions]);
  expect(report.clusters[0].errors).toMatchObject([{ message: expect.stringMatching(message) }]);
});

test('the commands that it offers for what is missing make the dump whole', async () => {
  const first = await dump(['pods', KNATIVE[0]]);
  const { errors, warnings } = (await runJson(from(first))).json.clusters[0];
  const commands = [...errors, ...warnings].flatMap(({ hint }) => /kubectl (get .*)$/.exec(hint)?.[1] ?? []);

  expect(warnings.map(({ message }) => message).join()).toMatch(
    /no Namespaces, so their keep marks.*no ConfigMap knative-serving\/config-gc/,
  );
  const added = await Promise.all(commands.map((command) => kubectl(...command.split(' '))));
  const { code, json: report } = await runJson(from(first, ...added));
  expect([code, actionsOf(report)]).toEqual([0, EXPECTED]);
});

test('a dump without config-autoscaler is warned of that alone, and only where a verdict can turn on it', async () => {
  const atTwoPods = json.replace('"actualScale": 1', '"actualScale": 2');
  const warningsOf = async (text) =>
    (await runJson([...from(text, gc), '--only', 'revisions'])).json.clusters[0].warnings.filter(
      ({ message }) => !/they may protect litter|cannot be undone/.test(message),
    );

  expect(await warningsOf(atTwoPods)).toEqual([]);
  expect(await warningsOf(json)).toMatchObject([
    { message: expect.stringMatching(/^the dump has no ConfigMap knative-serving\/config-autoscaler(?!.*retention)/) },
  ]);
});

test('overrides apply only once --cluster says whose dump it is', async () => {
  const args = [
    ...from(json),
    '--only',
    'pods',
    '--config',
    fileWith('overrides: [{match: {name: prod}, pods: {dead: {after: 1d}}}]'),
  ];

  const [anonymous, named] = await Promise.all([runJson(args), runJson([...args, '--cluster', 'prod'])]);

  expect(actionsOf(anonymous.json)).toEqual(PODS);
  expect(anonymous.json.clusters[0].warnings).toMatchObject([
    { message: expect.stringMatching(/^the dump has no .*replicasets.apps/) },
    { hint: expect.stringContaining('--cluster') },
  ]);
  expect(actionsOf(named.json)).toEqual(PODS.filter((action) => !action.includes('evicted')));
});

test('-o html is one page that holds the plan', async () => {
  const { code, stdout } = await runCli([...from(json, gc), '-o', 'html']);

  expect(code).toBe(0);
  expect(stdout).toMatch(/^<!doctype html>.*web-00001.*<\/html>\n?$/is);
});

test.concurrent.for([
  ['empty', '', /dump is empty/],
  ['a table', 'NAME  READY\nweb   hunter2\n', /is not what `kubectl get -o json`/],
  ['cut short', '{"items": [{"password": "hunter2', /not valid JSON: the file may be cut short/],
  ['two YAML dumps run together', yaml + yaml, /dump:\d+ is not valid YAML.*its own --from/],
])('a file that is %s is refused, and not quoted', async ([, text, cause]) => {
  const { code, stderr } = await runCli(from(text));

  expect(code).toBe(2);
  expect(stderr).toMatch(cause);
  expect(stderr).not.toContain('hunter2');
});

test('it takes the folder that `kubectl cluster-info dump` writes, and names that flag when given its one file', async () => {
  const [folder, bare] = [tempDir('dump'), tempDir('dump')];
  const command = ['cluster-info', 'dump', '--namespaces', 'shop', '--pod-running-timeout', '1s'];
  await kubectl(...command, '--output-directory', folder);
  const oneFile = await kubectl(...command);

  const [fromFolder, fromFile, fromNothing] = await Promise.all([
    runJson(['plan', '--from', folder]),
    runCli(from(oneFile)),
    runCli(['plan', '--from', bare]),
  ]);

  expect([fromFolder.code, actionsOf(fromFolder.json)]).toEqual([0, PODS]);
  expect([fromFile, fromNothing]).toMatchObject([
    { code: 2, stderr: expect.stringContaining('--output-directory') },
    { code: 2, stderr: expect.stringContaining('holds no .json or .yaml file') },
  ]);
});

test.runIf(process.platform === 'linux')('output to a full disk gives one line, and exit code 1', async () => {
  const args = ['-c', 'exec "$@" > /dev/full', 'sh', process.execPath, builtFile('cli'), ...from(json, gc)];
  const { code, stderr } = await start('/bin/sh', args, { env: await safeEnvironment() }).done;

  expect(code).toBe(1);
  expect(stderr).toMatch(/^error: the output could not be written: ENOSPC[^\n]*\n$/);
});
