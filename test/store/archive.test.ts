import { statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import type { Report } from '../../lib/contract/report.ts';
import type { Removal } from '../../lib/store/removal.ts';
import {
  configuration,
  evictedPod,
  faults,
  idOf,
  invoke,
  KEEP,
  kill,
  node,
  revision,
  runCli,
  runningPod,
  startCli,
  stuckPod,
  waitFor,
  type ProxiedRequest,
} from '../support/index.ts';
import { useControlPlane, useFaultProxy, useLocalAws } from '../support/vitest/use.ts';
import { batchesIn, entriesUnder, inBucket, inFolder, manifestsIn, type RawStore } from './stores.ts';

const plane = await useControlPlane({ knative: true });
const proxy = await useFaultProxy(plane);
const aws = await useLocalAws();

const SECRET = 'hunter2';
const POLICY = 'revisions: { minNonActiveRevisions: 0 }\n';
const STORES = [
  ['a folder', inFolder],
  ['S3', () => inBucket(aws)],
] as const;

const env = () => ({ ...aws.env, KUBECONFIG: plane.kubeconfig({ server: proxy }) });

function startApply({ location }: RawStore, policy = POLICY) {
  return startCli(['apply', '--yes', '--config', '-', '--store', location, '-o', 'json'], {
    env: env(),
    input: policy,
  });
}

async function apply(store: RawStore, policy?: string) {
  const finished = await (await startApply(store, policy)).done;
  return { ...finished, report: JSON.parse(finished.stdout) as Report };
}

async function outcomesInHistory({ location }: RawStore) {
  const { stdout } = await runCli(['history', '--store', location, '-o', 'json'], { env: aws.env });
  return Object.fromEntries(
    (JSON.parse(stdout) as Removal[]).map(({ namespace, name, outcome }) => [
      namespace ? `${namespace}/${name}` : name,
      outcome,
    ]),
  );
}

/** `namespace/name`, for the delete of a pod or a Revision. */
function deletedBy({ method, path }: ProxiedRequest) {
  const [, namespace, name] = /namespaces\/([^/]+)\/(?:pods|revisions)\/(.+)/.exec(path) ?? [];
  return method === 'DELETE' && name ? `${namespace}/${name}` : undefined;
}

const manyPods = (count: number) => Array.from({ length: count }, (_, at) => evictedPod(`shop/p${at}`));

const container = { name: 'app', image: 'registry.example/app:1', env: [{ name: 'PASSWORD', value: SECRET }] };
const litter = () => [
  evictedPod('shop/evicted', { env: { PASSWORD: SECRET } }),
  stuckPod('shop/stuck', { env: { PASSWORD: SECRET } }),
  runningPod('shop/running'),
  configuration('shop/web', { latestReady: 'web-00002' }),
  revision('shop/web-00001', { spec: { containers: [container] } }),
  revision('shop/web-00002'),
];

describe.each(STORES)('an apply with a store in %s', (_, open) => {
  it('has saved each object, at the version that it deletes, when the delete arrives', async () => {
    await plane.seed(litter());
    const store = open();
    const before = [
      await plane.get('Pod', 'shop/evicted'),
      await plane.get('Pod', 'shop/stuck'),
      await plane.get('Revision', 'shop/web-00001'),
    ];
    const savedAtDelete: Record<string, unknown> = {};
    proxy.hook = (request) => {
      const id = deletedBy(request);
      if (id) savedAtDelete[id] = manifestsIn(store).get(id);
    };
    // A slow store gives a delete that does not wait the time to overtake it.
    aws.hook = ({ action }) => (action === 'PutObject' ? { delayMs: 150 } : undefined);

    const { code, report } = await apply(store, `${POLICY}archive: { redact: false }`);

    expect(code).toBe(0);
    expect(savedAtDelete).toEqual(Object.fromEntries(before.map((object) => [idOf(object), object])));
    expect(await plane.names('Pod')).toEqual(['shop/running']);
    const stored = store.files().get(`reports/${report.startedAt.slice(0, 10)}/${report.runId}.json`);
    expect(JSON.parse(String(stored))).toEqual(report);
  });

  it('has archived all that it deleted when it is killed in mid-run', async () => {
    const pods = manyPods(12);
    await plane.seed(pods);
    const store = open();
    let [deletes, done] = [0, 0];
    proxy.hook = (request) => {
      if (!deletedBy(request)) return undefined;
      return ++deletes > 5 ? { hang: true } : { after: () => done++ };
    };
    const running = await startApply(store);
    await waitFor('five deletes', () => done === 5);
    await kill(running);

    const left = await plane.names('Pod');
    const deleted = pods.map(idOf).filter((id) => !left.includes(id));
    expect(deleted).toHaveLength(5);
    expect([...manifestsIn(store).keys()]).toEqual(expect.arrayContaining(deleted));
    expect(await outcomesInHistory(store)).toMatchObject(Object.fromEntries(deleted.map((id) => [id, 'unknown'])));
  });
});

describe('no save, no delete', () => {
  it('deletes nothing where the folder cannot be written', async () => {
    await plane.seed(litter());
    const store = inFolder();
    store.put('archive', 'a file in the way');
    const { code, report } = await apply(store);
    expect(code).toBe(1);
    expect(report.clusters[0]?.errors).toEqual([
      { message: expect.stringContaining('could not be archived'), hint: expect.stringContaining(store.location) },
    ]);
    expect(report.totals).toMatchObject({ applied: 0, deferred: 3 });
    expect(proxy.requests.filter(deletedBy)).toEqual([]);
  });

  it('saves 500 objects to a request, and stops at the batch that S3 refuses', async () => {
    const pods = manyPods(503);
    await plane.seed(pods);
    const store = inBucket(aws);
    let saves = 0;
    aws.hook = ({ input }) => (String(input.Key).endsWith('.gz') && ++saves > 1 ? { error: 'denied' } : undefined);

    const { code, report } = await apply(store);

    const saved = manifestsIn(store);
    const unsaved = pods.map(idOf).filter((id) => !saved.has(id));
    expect(batchesIn(store).map((batch) => batch.length)).toEqual([500]);
    expect(await plane.names('Pod')).toEqual(expect.arrayContaining(unsaved));
    expect({ code, saves, status: report.status }).toEqual({ code: 1, saves: 2, status: 'partial' });
    expect(report.clusters[0]?.errors[0]?.hint).toContain('s3:PutObject');
  });

  it('holds only the manifests within the cap, and takes another only at the version that was judged', async () => {
    const names = Array.from({ length: 9 }, (_, at) => `p${at}`);
    await plane.seed(names.map((name, at) => evictedPod(`shop/${name}`, { ended: `${20 - at}d` })));
    const store = inFolder();
    proxy.hook = async (request) => {
      if (request.query.get('fieldSelector') === 'metadata.name=p4')
        await plane.patch('Pod', 'shop/p4', { metadata: { labels: { touched: 'yes' } } });
      return ['shop/p0', 'shop/p2'].includes(deletedBy(request)) ? faults.status(403) : undefined;
    };

    const { report } = await apply(store, 'limits: { maxChanges: 3 }');

    const readAgain = proxy.requests.flatMap(
      ({ query }) => /^metadata.name=(.+)/.exec(query.get('fieldSelector') ?? '')?.[1] ?? [],
    );
    expect(readAgain).toEqual(['p3', 'p4']);
    expect(report.clusters[0]?.actions.find(({ name }) => name === 'p4')?.outcome).toBe('changed');
    expect([...manifestsIn(store).keys()].toSorted()).toEqual(['shop/p0', 'shop/p1', 'shop/p2', 'shop/p3']);
    expect(await plane.names('Pod')).toEqual(
      names.filter((name) => !['p1', 'p3'].includes(name)).map((name) => `shop/${name}`),
    );
  });

  it('is no clean run where only the outcomes or the report cannot be saved', async () => {
    await plane.seed([evictedPod('shop/a')]);
    const store = inBucket(aws);
    aws.hook = ({ input }) => (/outcomes|reports/.test(String(input.Key)) ? { error: 'denied' } : undefined);
    const { code, report } = await apply(store);
    expect(code).toBe(1);
    expect(report.clusters[0]?.errors[0]?.message).toContain('outcomes could not be archived');
    expect(report.errors[0]?.message).toContain('/reports/');
  });
});

describe('what a sweep leaves in the store', () => {
  it('tells what was removed from what was only saved, in files that only their owner can read', async () => {
    const pods = ['deleted', 'marked', 'refused', 'vanished'].map((name) => evictedPod(`shop/${name}`));
    await plane.seed([pods, node('node-2', { conditions: [{ type: 'Old', heartbeat: '9d' }] })]);
    proxy.hook = async (request) => {
      const id = deletedBy(request);
      if (id === 'shop/marked') await plane.patch('Pod', id, { metadata: { labels: KEEP } });
      if (id === 'shop/vanished') await plane.delete('Pod', id);
      return id === 'shop/refused' ? faults.status(403) : undefined;
    };
    const store = inFolder();
    await apply(store, 'nodes: { conditions: [{ type: Old, heartbeatOlderThan: 1d }] }');

    expect(await plane.names('Pod')).toEqual(['shop/marked', 'shop/refused']);
    expect(await outcomesInHistory(store)).toEqual({
      'shop/deleted': 'applied',
      'shop/vanished': 'gone',
      'node-2': 'applied',
    });
    expect(JSON.stringify(manifestsIn(store).get('node-2'))).toContain('"type":"Old"');
    const modes = ['', ...entriesUnder(store.location)].map((entry) =>
      statSync(join(store.location, entry)).mode.toString(8),
    );
    expect(new Set(modes)).toEqual(new Set(['40700', '100600']));
  });

  it("redacts pods and saves Revisions whole, and lets no manifest into the handler's report or log", async () => {
    await plane.seed(litter());
    await aws.eks.add('prod', plane);
    aws.ssm.put('/kubesweep/policy', `${POLICY}mode: apply`);
    const store = inBucket(aws);

    const { result, stdout, stderr } = await invoke<Report>(
      'sweep',
      {},
      { env: { ...aws.env, KUBESWEEP_STORE: store.location } },
    );

    expect(result).toMatchObject({ status: 'ok', totals: { applied: 3 } });
    const entries = batchesIn(store)
      .flat()
      .map(({ name, redacted, manifest }) => [
        name,
        { redacted, hasSecret: JSON.stringify(manifest).includes(SECRET) },
      ]);
    expect(Object.fromEntries(entries)).toEqual({
      evicted: { redacted: true, hasSecret: false },
      stuck: { redacted: true, hasSecret: false },
      'web-00001': { redacted: false, hasSecret: true },
    });
    const otherFiles = [...store.files()].filter(([key]) => !key.endsWith('.gz'));
    expect(otherFiles.map(([key]) => key)).toContainEqual(expect.stringMatching(/^reports\//));
    expect([JSON.stringify(result), stdout, stderr, ...otherFiles.flat()].join('\n')).not.toMatch(
      /hunter2|PASSWORD|registry\.example/,
    );
  });

  it('is the report alone for a plan', async () => {
    await plane.seed(litter());
    const store = inFolder();
    const { report } = await apply(store, `${POLICY}mode: plan`);
    expect(report.totals.planned).toBe(3);
    expect([...store.files().keys()].filter((key) => !key.startsWith('status/'))).toEqual([
      expect.stringMatching(/^reports\//),
    ]);
  });
});
