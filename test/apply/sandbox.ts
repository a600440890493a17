import { afterAll, expect, vi } from 'vitest';
import type { ClusterReport, Report } from '../../lib/contract/report.ts';
import { addRelay } from '../support/aws/relay.ts';
import {
  childClock,
  configuration,
  evictedPod,
  invoke,
  namespace,
  revision,
  startFaultProxy,
  startLocalAws,
} from '../support/index.ts';
import type { ControlPlane, Fault, Hook, Kind, KubeObject, ProxiedRequest } from '../support/index.ts';
import type { InvokeOptions } from '../support/product/lambda.ts';
import { borrowControlPlane } from '../support/vitest/use.ts';

/** The project `relay` runs the fault and race tests again, with no way to the server but a relay. */
export const IS_RELAYED = process.env.KUBESWEEP_TEST_VIA === 'relay';

export const isDelete = ({ method }: ProxiedRequest) => method === 'DELETE';
export const isLease = ({ path }: ProxiedRequest) => path.includes('/leases');
export const lists = ({ method, path }: ProxiedRequest, plural: string) =>
  method === 'GET' && path.endsWith(`/${plural}`);
export const lastSegment = ({ path }: ProxiedRequest) => path.slice(path.lastIndexOf('/') + 1);

/** `p00`, `p01` and so on, which is also the order that they are swept in. */
export const numbered = (count: number, stem = 'p') =>
  Array.from({ length: count }, (_, at) => stem + String(at).padStart(String(count).length + 1, '0'));

export const outcomes = ({ actions }: ClusterReport) =>
  Object.fromEntries(actions.map(({ name, outcome }) => [name, outcome]));
export const all = (names: string[], outcome: string) => Object.fromEntries(names.map((name) => [name, outcome]));
export const named = ({ actions }: ClusterReport, wanted: string) =>
  actions.flatMap(({ name, outcome }) => (outcome === wanted ? [name] : [])).toSorted();
export const messages = ({ errors }: ClusterReport) => errors.map(({ message }) => message);

/** A hook that acts on the first request that matches. */
export function once(matches: (request: ProxiedRequest) => boolean, act: Hook): Hook {
  let isDone = false;
  return (request) => {
    if (isDone || !matches(request)) return undefined;
    isDone = true;
    return act(request);
  };
}

/** Keeps the Lease in another namespace of the real server, so that sweeps of one control plane can run side by side. */
function moveLease(plane: ControlPlane, to: string): Hook {
  return async (request): Promise<Fault | undefined> => {
    if (!isLease(request)) return undefined;
    const lease = request.body ? (JSON.parse(request.body) as KubeObject) : undefined;
    const { status, body } = await plane.request(request.method, request.path.replace('/kube-system/', `/${to}/`), {
      body: lease && { ...lease, metadata: { ...lease.metadata, namespace: to } },
    });
    return { reply: { status, body } };
  };
}

async function openSandbox(plane: ControlPlane, ns: string) {
  await plane.seed([namespace(ns)]);
  const [aws, inner] = await Promise.all([startLocalAws(), startFaultProxy(plane, { hook: moveLease(plane, ns) })]);
  const upstream = Object.create(plane, { url: { value: inner.url }, ca: { value: inner.ca } }) as ControlPlane;
  const cluster = await aws.eks.add('prod', upstream);
  if (IS_RELAYED) addRelay(aws, cluster);
  const clock = childClock();
  const id = (name: string) => `${ns}/${name}`;

  /** Every idle Revision is stale by this policy. */
  const policy = (extra: object = {}) =>
    JSON.stringify({
      mode: 'apply',
      via: IS_RELAYED ? 'relay' : 'direct',
      namespaces: { include: [ns] },
      revisions: { knativeNamespace: ns, minNonActiveRevisions: 0 },
      ...extra,
    });

  return {
    ns,
    id,
    aws,
    cluster,
    upstream,
    policy,
    proxy: cluster.front,
    /** Lets time pass at once for the running sweep. */
    advance: clock.advance,
    skipToDeadline: clock.skipToDeadline,
    setWallOffset: clock.setWallOffset,
    pods: (names: string[], where = ns) => {
      const { status } = evictedPod('p');
      // One end time for all, so that their order is that of their names.
      return names.map((name) => evictedPod(`${where}/${name}`, { status }));
    },
    /** `web-1` to `web-3` are stale, oldest first, and `web-4` is the latest. */
    family: () => [
      configuration(id('web'), { latestReady: 'web-4' }),
      ...[1, 2, 3, 4].map((at) => revision(id(`web-${at}`), { lastActive: `${10 - at}d` })),
    ],
    left: async (kind: Kind = 'Pod', where = ns) =>
      (await plane.names(kind, where)).map((each) => each.slice(where.length + 1)),
    deletes: () => cluster.front.requests.filter(isDelete),
    /** Undefined for a Lease that is free or absent. */
    holder: async () => (await plane.list('Lease', ns))[0]?.spec?.holderIdentity,
    sweep: async (extra?: object, options: InvokeOptions = {}) => {
      aws.ssm.put('/kubesweep/policy', policy(extra));
      const env = { ...aws.env, ...options.env };
      const nodeArgs = [...clock.nodeArgs, ...(options.nodeArgs ?? [])];
      const { result, error } = await invoke<Report>('sweep', {}, { ...options, env, nodeArgs });
      const prod = result?.clusters.find(({ name }) => name === 'prod');
      if (!result || !prod) throw new Error(`The handler gave no report: ${JSON.stringify(error ?? result)}`);
      return { ...prod, run: result };
    },
    stop: () => Promise.all([aws.stop(), inner.stop()]),
  };
}

export type Sandbox = Awaited<ReturnType<typeof openSandbox>>;

/** Checks the report of a sweep that was stopped against the cluster, and gives the pods that are left. */
export async function expectRestDeferred(box: Sandbox, report: ClusterReport, pods: string[]) {
  const left = await box.left();
  expect(left).not.toEqual([]);
  expect(named(report, 'deferred')).toEqual(expect.arrayContaining(left));
  const mayBeGone = report.actions.filter(
    ({ outcome, unconfirmed }) => unconfirmed ?? ['applied', 'gone'].includes(outcome),
  );
  expect([...new Set([...mayBeGone.map(({ name }) => name), ...left])].toSorted()).toEqual(pods);
  return left;
}

/** One control plane for a file of concurrent tests. Each opens a namespace, a fault proxy and an AWS of its own. */
export async function useSandboxes(atOnce: number) {
  vi.setConfig({ maxConcurrency: atOnce });
  const plane = await borrowControlPlane({ knative: true });
  const opened: Promise<Sandbox>[] = [];
  afterAll(() => Promise.all(opened.map(async (box) => (await box).stop())));
  const open = () => {
    const box = openSandbox(plane, `box-${opened.length}`);
    opened.push(box);
    return box;
  };
  return { plane, open };
}
