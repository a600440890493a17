import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { inBucket, inFolder, putBatch, type RawStore } from '../../store/stores.ts';
import {
  builtFile,
  configuration,
  faults,
  revision,
  runCli,
  safeEnvironment,
  start,
  type Fixture,
  type KubeObject,
} from '../../support/index.ts';
import { useControlPlane, useFaultProxy, useLocalAws } from '../../support/vitest/use.ts';

const plane = await useControlPlane({ knative: true });
const aws = await useLocalAws();
const proxy = await useFaultProxy(plane);

const ID = 'shop/web-00001';
const digest = (name: string) => `registry.example/${name}@sha256:${'a'.repeat(64)}`;
const tagged = (name: string) => ({ name, image: `registry.example/${name}:latest` });
const owner = () => configuration('shop/web', { latestReady: 'web-00002' });
const serving = () => [owner(), revision('shop/web-00002')];
const writes = () => proxy.requests.filter(({ method }) => method !== 'GET');

const cli = ({ location }: RawStore, args: string, input?: string) =>
  runCli([...args.split(' '), '--store', location], {
    env: { KUBECONFIG: plane.kubeconfig({ server: proxy }) },
    input,
  });
const restore = (store: RawStore) => cli(store, 'restore revision/web-00001 -n shop --yes');

function archiveOf(archived: Fixture = revision(ID)) {
  const store = inFolder();
  putBatch(store, [archived]);
  return store;
}

describe('kubesweep restore', () => {
  it('brings back what a sweep deleted, under the present Configuration, so that no sweep takes it again', async () => {
    const former = owner();
    const app = { ...tagged('app'), env: [{ name: 'PASSWORD', value: 'hunter2' }], args: ['serve'] };
    const stale = revision(ID, {
      configuration: former,
      labels: { team: 'shop', 'serving.knative.dev/configurationUID': former.metadata.uid },
      spec: { containers: [app], timeoutSeconds: 30 },
      status: { containerStatuses: [{ name: 'app', imageDigest: digest('app') }] },
    });
    await plane.seed([former, stale, revision('shop/web-00002')]);
    const store = inFolder();
    const sweep = () =>
      cli(store, 'apply --yes --config - -o json', 'revisions: { minNonActiveRevisions: 0, maxNonActiveRevisions: 0 }');
    await sweep();
    expect(await plane.names('Revision')).toEqual(['shop/web-00002']);
    const present = owner();
    await plane.delete('Configuration', 'shop/web');
    await plane.seed([present]);

    const { code, stdout, stderr } = await restore(store);

    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining(`Restored Revision ${ID}`) });
    expect(stderr).toContain('Configuration web was created anew');
    expect(stderr).not.toMatch(/hunter2|no digest/);
    expect(await plane.get('Revision', ID)).toMatchObject({
      metadata: {
        labels: {
          team: 'shop',
          'serving.knative.dev/configuration': 'web',
          'serving.knative.dev/configurationUID': present.metadata.uid,
        },
        ownerReferences: [{ kind: 'Configuration', name: 'web', uid: present.metadata.uid, controller: true }],
      },
      spec: { containers: [{ ...app, image: digest('app') }], timeoutSeconds: 30 },
    });
    expect((await plane.get('Revision', ID)).metadata.annotations).toEqual({
      'serving.knative.dev/no-gc': 'true',
      'kubesweep/restored-from': stale.metadata.uid,
    });
    expect((await sweep()).code).toBe(0);
    expect(await plane.names('Revision')).toEqual([ID, 'shop/web-00002']);
  });

  it('under a key, takes a Revision from its undo copy, and the archive has none of its values', async () => {
    const app = { ...tagged('app'), env: [{ name: 'PASSWORD', value: 'hunter2' }] };
    const former = owner();
    await plane.seed([
      former,
      revision(ID, { configuration: former, spec: { containers: [app] } }),
      revision('shop/web-00002'),
    ]);
    const store = inBucket(aws);
    const env = {
      ...aws.env,
      KUBESWEEP_STORE: store.location,
      KUBESWEEP_UNDO_KEY_ARN: 'key',
      KUBECONFIG: plane.kubeconfig(),
    };
    const input = 'revisions: { minNonActiveRevisions: 0, maxNonActiveRevisions: 0 }';
    await runCli(['apply', '--yes', '--config', '-'], { env, input });
    const telling = [...store.files()].filter(
      ([key, data]) => key.endsWith('.gz') && gunzipSync(data).includes('hunter2'),
    );
    expect([telling.map(([key]) => key.split('/')[0]), await plane.names('Revision')]).toEqual([
      ['undo'],
      ['shop/web-00002'],
    ]);
    await runCli(['restore', 'revision/web-00001', '-n', 'shop', '--yes'], { env });
    expect((await plane.get('Revision', ID)).spec).toMatchObject({ containers: [{ env: app.env }] });
  });

  it('pins each container to its own digest, and warns of one that has none', async () => {
    await plane.seed(serving());
    const statusOf = (name: string) => ({ name, imageDigest: digest(name) });
    const archived = revision(ID, {
      spec: { containers: ['app', 'bare', 'proxy'].map(tagged), initContainers: [tagged('init')] },
      status: { containerStatuses: ['proxy', 'app'].map(statusOf), initContainerStatuses: [statusOf('init')] },
    });
    const { stderr } = await restore(archiveOf(archived));
    expect((await plane.get('Revision', ID)).spec).toMatchObject({
      containers: [{ image: digest('app') }, tagged('bare'), { image: digest('proxy') }],
      initContainers: [{ image: digest('init') }],
    });
    expect(stderr.match(/no digest was archived for [^,]+/g)).toEqual([
      'no digest was archived for registry.example/bare:latest',
    ]);
  });

  it("takes the newest copy from this cluster, even with an unknown outcome and an old Knative's digest", async () => {
    await plane.seed(serving());
    const copy = (name: string) =>
      revision(ID, { status: { containerStatuses: undefined, imageDigest: digest(name) } });
    const store = inFolder();
    putBatch(store, [copy('older')], { daysAgo: 80 });
    putBatch(store, [copy('newest')], { daysAgo: 40, outcomes: null });
    putBatch(store, [copy('foreign')], {
      cluster: { name: 'test', arn: 'arn:aws:eks:eu-west-1:222222222222:cluster/test' },
    });
    await restore(store);
    expect((await plane.get('Revision', ID)).spec).toMatchObject({ containers: [{ image: digest('newest') }] });
  });

  it('succeeds where the reply to its create is lost', async () => {
    await plane.seed(serving());
    proxy.hook = ({ method }) => (method === 'POST' && writes().length === 1 ? { reset: 'after' } : undefined);
    expect((await restore(archiveOf())).code).toBe(0);
    expect(await plane.names('Revision')).toEqual([ID, 'shop/web-00002']);
  });

  it('does not overwrite a Revision that appears at the last moment', async () => {
    await plane.seed(serving());
    let rival: KubeObject | undefined;
    proxy.hook = async ({ method }) => {
      if (method !== 'POST') return;
      await plane.seed([revision(ID)]);
      rival = await plane.get('Revision', ID);
    };
    expect(await restore(archiveOf())).toMatchObject({ code: 1, stderr: expect.stringContaining('never overwrites') });
    expect(await plane.get('Revision', ID)).toEqual(rival);
  });

  // `script` takes other arguments outside Linux.
  it.runIf(process.platform === 'linux')('looks again after a person has answered', async () => {
    await plane.seed(serving());
    const words = [process.execPath, builtFile('cli'), 'restore', 'revision/web-00001', '-n', 'shop'];
    const command = [...words, '--store', archiveOf().location].map((word) => `'${word}'`).join(' ');
    const running = start('script', ['-qec', command, '/dev/null'], {
      env: await safeEnvironment({ KUBECONFIG: plane.kubeconfig({ server: proxy }), SHELL: '/bin/sh' }),
      input: null,
    });
    await running.waitForOutput(/\[y\/N\]/);
    await plane.delete('Configuration', 'shop/web');
    await plane.seed([configuration('shop/web')]);
    running.child.stdin.write('y\r');

    expect(await running.done).toMatchObject({ code: 1, stdout: expect.stringMatching(/no\s+ready\s+Revision/) });
    expect(writes()).toEqual([]);
  });

  it('fails where the server refuses the create', async () => {
    await plane.seed(serving());
    proxy.hook = ({ method }) => (method === 'POST' ? faults.status(403) : undefined);
    expect(await restore(archiveOf())).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(`cannot create Revision ${ID}`),
    });
  });

  it.each([
    ['the Revision exists', [owner(), revision(ID)], 'revision/web-00001 -n shop --yes', 1, 'never overwrites'],
    ['its Configuration is gone', [], 'revision/web-00001 -n shop --yes', 1, 'Configuration shop/web is gone'],
    [
      'it would become the latest ready',
      [configuration('shop/web', { latestReady: 'web-old' }), revision('shop/web-old', { generation: 0 })],
      'revision/web-00001 -n shop --yes',
      1,
      'its generation (1) is above',
    ],
    ['its latest ready Revision is gone', [owner()], 'revision/web-00001 -n shop --yes', 1, 'has no ready Revision'],
    ['it is not in the archive', [], 'revision/web-00001 -n other --yes', 1, 'has no Revision other/web-00001'],
    ['it is a pod', [], 'pod/web -n shop --yes', 2, 'would run its work again'],
    ['no namespace is given', [], 'revision/web-00001 --yes', 2, 'with -n'],
    ['nobody can be asked', [owner()], 'revision/web-00001 -n shop', 2, 'pass --yes'],
  ])('writes nothing where %s', async (_, objects, args, code, why) => {
    await plane.seed(objects);
    expect(await cli(archiveOf(), `restore ${args}`)).toMatchObject({
      code,
      stdout: '',
      stderr: expect.stringContaining(why),
    });
    expect(writes()).toEqual([]);
  });
});
