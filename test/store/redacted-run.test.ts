import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { fileWith, runJson } from '../cli/helpers.ts';
import { ago } from '../support/fixtures/time.ts';
import { endedPod, runCli, runningPod, tempDir } from '../support/index.ts';
import { useControlPlane } from '../support/vitest/use.ts';

const plane = await useControlPlane();
const SECRET = 'hunter2';

function withState(pod, state, conditions = pod.status.conditions) {
  const containerStatuses = [{ ...pod.status.containerStatuses[0], ready: false, state }];
  return { ...pod, status: { ...pod.status, containerStatuses, conditions } };
}

test("what a container wrote reaches neither the report nor the archive, and history has the run's digest", async () => {
  const annotations = { 'kapp.k14s.io/original': SECRET };
  const terminated = { exitCode: 137, reason: 'OOMKilled', finishedAt: ago('3h'), message: SECRET };
  await plane.seed([
    withState(endedPod('shop/dead', { annotations, reason: 'Evicted', message: 'Low on memory.' }), { terminated }),
    withState(
      runningPod('shop/failing', { annotations, owner: 'None' }),
      { waiting: { reason: 'ErrImagePull', message: SECRET } },
      [],
    ),
  ]);
  const env = { KUBECONFIG: plane.kubeconfig(), KUBESWEEP_STORE: tempDir('store') };

  const applied = await runJson(['apply', '--yes', '--config', fileWith('pods: {failing: {after: 1h}}')], { env });
  const { runId, clusters } = applied.json;
  const history = await runJson(['history', '--run', runId], { env });
  const [dead, failing] = await Promise.all(
    ['pod/dead', 'pod/failing'].map(async (name) => (await runCli(['history', name, '-o', 'yaml'], { env })).stdout),
  );

  expect(Object.fromEntries(history.json.map(({ name, policyDigest }) => [name, policyDigest]))).toEqual({
    dead: expect.stringMatching(/^\w{16}$/),
    failing: clusters[0].policyDigest,
  });
  expect(parse(dead).status).toMatchObject({
    message: 'Low on memory.',
    containerStatuses: [{ state: { terminated: { exitCode: 137, reason: 'OOMKilled' } } }],
  });
  expect(failing).toContain('ErrImagePull');
  expect([applied.stdout, applied.stderr, history.stdout, dead, failing].join('')).not.toContain(SECRET);
});
