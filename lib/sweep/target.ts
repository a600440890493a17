import { anyOf, FINISHED } from '../base/abort.ts';
import { Failure, messageOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import type { CollectorName } from '../collectors/index.ts';
import type { Layer } from '../config/layers.ts';
import type { Settings } from '../config/schema.ts';
import type { ClusterIdentity } from '../contract/cluster.ts';
import type { Mode } from '../contract/event.ts';
import { NetworkAllowance } from '../kube/allowance.ts';
import { KubeClient } from '../kube/client.ts';
import type { Endpoint } from '../kube/endpoint.ts';
import { LiveReader } from '../kube/live-reader.ts';

/** A cluster, and the way to it or the reason that there is none. */
export interface Target {
  identity: ClusterIdentity;
  endpoint?: Endpoint;
  /** What EKS tells of the other ways to it. */
  eks?: { relayed: Endpoint; isPrivate: boolean };
  /** A kubeconfig context's. A sweep ignores it; `explain` looks there. */
  defaultNamespace?: string | undefined;
  /** Keys of the policy that may leave it out, and cannot be checked. */
  undecided?: readonly string[];
  /** Why it is not to be contacted. */
  skip?: string;
  /** It is skipped because something else sweeps it. */
  isElsewhere?: boolean;
  /** Why it could not be described, or has no way to it. */
  failure?: Failure;
}

/** All that is settled about one cluster's sweep before it is contacted. */
export interface ClusterSweep {
  target: Target;
  settings: Settings;
  /** Where the settings came from. */
  layers: readonly Layer[];
  /** Keys and layers of the policy that may or may not be meant for it. With any, it only plans. */
  undecided: readonly string[];
  policyDigest: string;
  mode: Mode;
  collectors: readonly CollectorName[];
  namespaces: readonly string[] | undefined;
  /** It does less than the policy asks for, so it cannot show that the cluster is swept. */
  isNarrowed: boolean;
  warnings: Problem[];
}

export interface Connection {
  client: KubeClient;
  reader: LiveReader;
}

/** Signs in, and closes every connection when `use` ends. Clusters that run side by side share one `allowance`. */
export async function withConnection<T>(
  { target, settings }: Pick<ClusterSweep, 'target' | 'settings'>,
  signal: AbortSignal,
  use: (connection: Connection) => Promise<T>,
  allowance = new NetworkAllowance(),
): Promise<T> {
  const { identity, endpoint, skip, failure } = target;
  if (!endpoint) throw failure ?? new Failure(`${identity.name} is skipped: ${skip}`);
  const done = new AbortController();
  const client = new KubeClient(endpoint, {
    ...settings.limits,
    proxyUrl: settings.proxyUrl,
    allowance,
    signal: anyOf(signal, done.signal),
  });
  try {
    const reader = await LiveReader.connect(client).catch((cause: unknown) => {
      if (!signal.aborted) throw cause;
      throw new Failure(`no answer from the cluster: ${messageOf(cause)}`, {
        cause,
        kind: 'unreachable',
        hint: endpoint.hints.unreachable,
      });
    });
    return await use({ client, reader });
  } finally {
    // A read whose sibling failed would otherwise go on retrying.
    done.abort(FINISHED);
    client.close();
  }
}
