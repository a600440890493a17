import { expect, test } from 'vitest';
import { judge } from '../plan/verdicts.ts';
import * as make from '../support/fixtures/index.ts';
import { stopClock } from './judge.ts';

stopClock();

const { addOn, tektonRun, workflow } = make;
const ARGO = 'workflows.argoproj.io';
const old = { ended: '9d' };

const verdicts = async (objects, own = {}) =>
  (await judge(objects, { pipelines: { succeededAfter: '1d', failedAfter: '7d', keep: 0, ...own } })).verdicts;

test('a Workflow goes once Argo is done with it', async () => {
  const [cron, sensor] = [addOn('CronWorkflow', 'nightly'), addOn('Gadget', 'operator')];
  const parent = workflow('running');
  const objects = [
    [cron, sensor, parent],
    workflow('succeeded', { ended: '2d' }),
    workflow('failed', { ended: '8d', failed: true }),
    workflow('errored', { ...old, status: { phase: 'Error' } }),
    workflow('failed-lately', { ended: '2d', failed: true }),
    workflow('retried', { ...old, labels: { [`${ARGO}/completed`]: 'false' } }),
    workflow('unarchived', { ...old, labels: { [`${ARGO}/workflow-archiving-status`]: 'Pending' } }),
    workflow('archived', { ...old, labels: { [`${ARGO}/workflow-archiving-status`]: 'Archived' } }),
    workflow('with-ttl', { ...old, spec: { ttlStrategy: { secondsAfterCompletion: 9_000_000 } } }),
    workflow('with-other-ttl', { ...old, spec: { ttlStrategy: { secondsAfterFailure: 60 } } }),
    workflow('untimed', { ...old, status: { finishedAt: null } }),
    workflow('scheduled', { ...old, controller: cron }),
    workflow('operated', { ...old, controller: sensor }),
    workflow('step', { ...old, metadata: { ownerReferences: [make.ownerReference(parent, false)] } }),
    workflow('with-artifacts', { ...old, finalizers: [`${ARGO}/artifact-gc`] }),
    workflow('held', { ...old, finalizers: ['example.com/hold'] }),
  ];
  expect(await verdicts(objects)).toEqual({
    running: 'keep RunNotFinished',
    succeeded: 'delete RunSucceeded',
    failed: 'delete RunFailed',
    errored: 'delete RunFailed',
    'failed-lately': 'keep RecentRun',
    retried: 'keep RunNotFinished',
    unarchived: 'keep AwaitingArchive',
    archived: 'delete RunSucceeded',
    'with-ttl': 'keep RunHasTtl',
    'with-other-ttl': 'delete RunSucceeded',
    untimed: 'keep Unreadable',
    scheduled: 'delete RunSucceeded',
    operated: 'keep Controlled',
    step: 'keep Controlled',
    'with-artifacts': 'delete RunSucceeded',
    held: 'block Finalizers',
  });
});

test('a Tekton run goes once it has finished and is stored, whatever it inherited', async () => {
  const running = tektonRun('PipelineRun', 'running');
  const finalizers = ['results.tekton.dev/pipelinerun', 'chains.tekton.dev/pipelinerun'];
  const stored = (value) => ({ 'results.tekton.dev/stored': value });
  const objects = [
    running,
    tektonRun('TaskRun', 'step', { ...old, controller: running }),
    tektonRun('TaskRun', 'standalone', { ...old, failed: true, finalizers: ['chains.tekton.dev'] }),
    tektonRun('PipelineRun', 'unstored', { ...old, finalizers }),
    tektonRun('PipelineRun', 'storing', { ...old, annotations: stored('false') }),
    tektonRun('PipelineRun', 'stored', { ...old, finalizers, annotations: stored('true') }),
    tektonRun('PipelineRun', 'gitops', { ...old, labels: { 'app.kubernetes.io/instance': 'ci' } }),
  ];
  expect(await verdicts(objects)).toEqual({
    running: 'keep RunNotFinished',
    step: 'keep Controlled',
    standalone: 'delete RunFailed',
    unstored: 'keep AwaitingArchive',
    storing: 'keep AwaitingArchive',
    stored: 'delete RunSucceeded',
    gitops: 'delete RunSucceeded',
  });
  expect(await verdicts(objects, { failedAfter: 'disabled' })).toMatchObject({ standalone: 'keep Disabled' });
});

const crons = { a: addOn('CronWorkflow', 'a'), b: addOn('CronWorkflow', 'b') };
const pipelineRun = (id, options) => tektonRun('PipelineRun', id, options);
const taskRun = (id, options) => tektonRun('TaskRun', id, options);

test.each([
  ['its CronWorkflow', workflow, (from) => ({ controller: crons[from], template: 'shared' })],
  ['the label of its CronWorkflow', workflow, (from) => ({ labels: { [`${ARGO}/cron-workflow`]: from } })],
  ['its template', workflow, (from) => ({ template: from })],
  ['its cluster template', workflow, (from) => ({ labels: { [`${ARGO}/cluster-workflow-template`]: from } })],
  ['its workflowTemplateRef', workflow, (from) => ({ spec: { workflowTemplateRef: { name: from } } })],
  ['its generateName', workflow, (from) => ({ metadata: { generateName: `${from}-` } })],
  ['its Pipeline', pipelineRun, (from) => ({ labels: { 'tekton.dev/pipeline': from } })],
  ['its pipelineRef', pipelineRun, (from) => ({ spec: { pipelineRef: { name: from } } })],
  [
    'its generateName, where the label is its own name',
    pipelineRun,
    (from, name) => ({ labels: { 'tekton.dev/pipeline': name }, metadata: { generateName: `${from}-` } }),
  ],
  ['its Task', taskRun, (from) => ({ labels: { 'tekton.dev/task': from } })],
  ['its namespace', taskRun, (from) => ({ metadata: { namespace: from } })],
])('a run is grouped by %s, and a pipeline keeps its last success and its last failure', async (_, build, source) => {
  const run = (name, ended, more = {}) => build(name, { ended, ...source(name[0], name), ...more });
  const objects = [
    Object.values(crons),
    run('a-old', '20d', { created: '21d' }),
    run('a-last', '19d', { created: '40d' }),
    run('a-failed', '30d', { failed: true }),
    run('a-failed-before', '31d', { failed: true }),
    run('b-rare', '300d'),
  ];
  expect(await verdicts(objects, { keep: 1 })).toEqual({
    'a-old': 'delete RunSucceeded',
    'a-last': 'keep AmongNewest',
    'a-failed': 'keep AmongNewest',
    'a-failed-before': 'delete RunFailed',
    'b-rare': 'keep AmongNewest',
  });
});

test("what goes along is followed through a run's steps", async () => {
  const family = (name, stepOptions, below) => {
    const run = pipelineRun(name, old);
    const step = taskRun(`${name}-step`, { ...old, controller: run, ...stepOptions });
    return [run, step, ...below(step, run)];
  };
  const pod = (controller, options = {}) =>
    make.endedPod(`${controller.metadata.name}-pod`, { controller, ...options });
  const objects = [
    family('plain', { finalizers: ['chains.tekton.dev', 'results.tekton.dev/taskrun'] }, (step) => [pod(step)]),
    family('marked-pod', {}, (step) => [pod(step, { labels: make.KEEP })]),
    family('marked-step', { labels: make.KEEP }, () => []),
    family('held-step', { finalizers: ['example.com/hold'] }, () => []),
    family('scratch', {}, (step, run) => [
      pod(step, { pvc: true }),
      make.persistentVolumeClaim('scratch-step-pod-data', { controller: run }),
    ]),
    family('data', {}, (step) => {
      const owner = pod(step);
      return [owner, make.persistentVolumeClaim('results', { controller: owner })];
    }),
  ];
  expect(await verdicts(objects)).toMatchObject({
    plain: 'delete RunSucceeded',
    'marked-pod': 'keep KeepMark',
    'marked-step': 'keep KeepMark',
    'held-step': 'block Finalizers',
    scratch: 'delete RunSucceeded',
    data: 'block Volumes',
  });
});

test('a run stays while a run beneath it is unfinished or unarchived', async () => {
  const nested = (name, options) => {
    const top = workflow(name, old);
    const middle = workflow(`${name}-middle`, { ...old, controller: top });
    return [top, middle, workflow(`${name}-step`, { controller: middle, ...options })];
  };
  const pending = { ...old, labels: { [`${ARGO}/workflow-archiving-status`]: 'Pending' } };
  expect(await verdicts([nested('retried', {}), nested('unarchived', pending), nested('done', old)])).toMatchObject({
    retried: 'keep RunNotFinished',
    unarchived: 'keep AwaitingArchive',
    done: 'delete RunSucceeded',
  });
});

test("a template's ttlStrategy and resource templates count as the Workflow's own", async () => {
  const owning = { resource: { setOwnerReference: true } };
  const objects = [
    workflow('ttl', {
      ...old,
      status: { storedWorkflowTemplateSpec: { ttlStrategy: { secondsAfterCompletion: 9e6 } } },
    }),
    workflow('inline', { ...old, spec: { templates: [{ name: 'main' }, owning] } }),
    workflow('stored', { ...old, status: { storedTemplates: { 'namespaced/a/b': owning } } }),
    workflow('by-hand', { ...old, spec: { templates: [{ resource: { manifest: 'metadata:\n  ownerReferences:' } }] } }),
    workflow('unowned', { ...old, spec: { templates: [{ resource: { manifest: 'kind: ConfigMap' } }] } }),
  ];
  expect(await verdicts(objects)).toEqual({
    ttl: 'keep RunHasTtl',
    inline: 'keep RunOwnsObjects',
    stored: 'keep RunOwnsObjects',
    'by-hand': 'keep RunOwnsObjects',
    unowned: 'delete RunSucceeded',
  });
});

test('a run that Argo will delete does not take the place of the last that lasts', async () => {
  const fleeting = workflow('fleeting', { ended: '1m', spec: { ttlStrategy: { secondsAfterCompletion: 300 } } });
  expect(await verdicts([fleeting, workflow('lasting', old)], { keep: 1 })).toEqual({
    fleeting: 'keep RunHasTtl',
    lasting: 'keep AmongNewest',
  });
});

test('a run that a deployer wrote itself would run again', async () => {
  const by = (manager: string) => ({ ...old, writes: [{ manager, at: '10d', fields: ['spec'] }] });
  expect(await verdicts([workflow('flux', by('kustomize-controller')), workflow('cli', by('argo'))])).toEqual({
    flux: 'keep Managed',
    cli: 'delete RunSucceeded',
  });
});

test('a mark on a CustomRun keeps its PipelineRun', async () => {
  const run = pipelineRun('approved', old);
  const step = taskRun('approval', { ...old, controller: run, labels: make.KEEP });
  expect(await verdicts([run, { ...step, apiVersion: 'tekton.dev/v1beta1', kind: 'CustomRun' }])).toEqual({
    approved: 'keep KeepMark',
  });
});
