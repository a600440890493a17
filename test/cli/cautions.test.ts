import { expect, test } from 'vitest';
import { runCli, writeKubeconfig } from '../support/index.ts';
import { useControlPlane } from '../support/vitest/use.ts';
import { fileWith, runJson } from './helpers.ts';

const plane = await useControlPlane();
const env = { KUBECONFIG: writeKubeconfig(['a', 'b'].map((name) => plane.context({ name }))) };
const policy = fileWith(`
  pods: {stuck: {ownerKinds: [StatefulSet]}}
  overrides: [{match: {name: "*"}, pods: {dead: {ownerKinds: [Deployment]}}}]`);

const EACH_ONCE = [
  expect.stringMatching(/policy\.yaml: StatefulSet in pods\.stuck\.ownerKinds/),
  expect.stringMatching(/overrides\[0\]: Deployment in pods\.dead\.ownerKinds/),
];
const messagesOf = (problems) => problems.map(({ message }) => message);

test('a run tells each caution once, however many clusters it is for, and stays ok', async () => {
  const { json } = await runJson(['plan', '--all-contexts', '--config', policy], { env });

  expect(json).toMatchObject({ status: 'ok', clusters: [{ warnings: [] }, { warnings: [] }] });
  expect(messagesOf(json.warnings)).toEqual(EACH_ONCE);
});

test('doctor tells each once', async () => {
  const { json } = await runJson(['doctor', '--all-contexts', '--config', policy], { env });

  expect(messagesOf(json.checks.filter(({ result }) => result === 'warning'))).toEqual(EACH_ONCE);
});

test('validate tells each once', async () => {
  const { code, stderr } = await runCli(['config', 'validate', policy]);

  expect(code).toBe(0);
  expect(stderr.split('\n').filter((line) => line.startsWith('warning'))).toEqual(EACH_ONCE);
});
