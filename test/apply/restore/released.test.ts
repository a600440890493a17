import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { configuration, revision, runCli } from '../../support/index.ts';
import { useControlPlane } from '../../support/vitest/use.ts';

const plane = await useControlPlane({ knative: true });

const RELEASED = fileURLToPath(new URL('../../store/fixtures/0.1.0/store', import.meta.url));

test('a Revision that release 0.1.0 archived can be restored', async () => {
  const web = configuration('shop/web', { latestReady: 'web-00005' });
  await plane.seed([web, revision('shop/web-00005', { configuration: web })]);
  const env = { KUBECONFIG: plane.kubeconfig({ cluster: 'arn:aws:eks:us-east-1:111111111111:cluster/prod' }) };
  const args = ['restore', 'revision/web-00001', '-n', 'shop', '--store', RELEASED, '--since', '36500d', '--yes'];

  expect(await runCli(args, { env })).toMatchObject({ code: 0 });

  expect(await plane.get('Revision', 'shop/web-00001')).toMatchObject({
    metadata: { annotations: { 'serving.knative.dev/no-gc': 'true' }, ownerReferences: [{ uid: web.metadata.uid }] },
    spec: { containers: [{ image: expect.stringContaining('registry.example/app@sha256:') }] },
  });
});
