import { existsSync } from 'node:fs';
import { compareText } from '../base/collections.ts';
import { InputError } from '../base/errors.ts';
import type { Endpoint } from './endpoint.ts';
import { endpointOf } from './kubeconfig/context-endpoint.ts';
import { defaultFiles, loadKubeconfig } from './kubeconfig/files.ts';
import type { Entry, Kubeconfig } from './kubeconfig/files.ts';

export interface KubeContext {
  name: string;
  /** The name of its cluster entry, which for EKS is an ARN. */
  clusterName: string;
  namespace: string | undefined;
  endpoint: Endpoint;
  /** The cluster that this process runs in. */
  isOwnPod?: true;
}

export interface ContextChoice {
  kubeconfig?: string | undefined;
  /** Empty: the current one. */
  names: readonly string[] | 'all';
}

/** The name of the context and the cluster that a pod's service account leads to. */
const IN_CLUSTER = 'in-cluster';

export async function loadContexts({ kubeconfig, names }: ContextChoice): Promise<KubeContext[]> {
  const files = kubeconfig ? [kubeconfig] : defaultFiles().filter((file) => existsSync(file));
  if (files.length === 0 && mayUseOwnPod({ kubeconfig, names })) {
    const { inCluster } = await import('./kubeconfig/in-cluster.ts');
    return [{ name: IN_CLUSTER, clusterName: IN_CLUSTER, isOwnPod: true, ...inCluster() }];
  }
  if (files.length === 0) {
    throw new InputError(
      `no kubeconfig at ${defaultFiles().join(' or ')}; pass --kubeconfig FILE, or --cluster or --fleet for EKS`,
    );
  }
  return chosenContexts(loadKubeconfig(files), names);
}

/** Not where another cluster was asked for: a CI job whose kubeconfig went missing must not sweep the cluster that runs it. */
function mayUseOwnPod({ kubeconfig, names }: ContextChoice): boolean {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST, KUBERNETES_SERVICE_PORT } = process.env;
  if (kubeconfig !== undefined || KUBECONFIG !== undefined) return false;
  if (names !== 'all' && names.some((name) => name !== IN_CLUSTER)) return false;
  return Boolean(KUBERNETES_SERVICE_HOST && KUBERNETES_SERVICE_PORT);
}

function chosenContexts(config: Kubeconfig, names: ContextChoice['names']): KubeContext[] {
  const known = [...config.contexts.keys()].toSorted(compareText);
  const chosen = names === 'all' ? known : names.length > 0 ? names : [config.currentContext].filter(Boolean);
  const choices = known.length > 0 ? `pass --context with one of: ${known.join(', ')}` : 'it has no contexts';
  if (chosen.length === 0) throw new InputError(`the kubeconfig has no current context; ${choices}`);
  const unknown = chosen.filter((name) => !known.includes(name));
  if (unknown.length > 0)
    throw new InputError(...unknown.map((name) => `the kubeconfig has no context "${name}"; ${choices}`));
  return chosen.map((name) => contextOf(config, name));
}

function contextOf({ contexts, clusters, users }: Kubeconfig, name: string): KubeContext {
  const context = contexts.get(name);
  const cluster = clusters.get(textAt(context, 'cluster') ?? '');
  const written = textAt(cluster, 'server') ?? '';
  // kubectl takes a bare host and port for plain HTTP.
  const server = written.includes('://') ? written : `http://${written}`;
  if (!context || !cluster || !/^https?:\/\//i.test(server) || !URL.canParse(server)) {
    throw new InputError(`context "${name}" names no cluster with a server URL; mend it in the kubeconfig`);
  }
  const endpoint = endpointOf(server, { context, cluster, user: users.get(textAt(context, 'user') ?? '') });
  return { name, clusterName: cluster.name, namespace: textAt(context, 'namespace'), endpoint };
}

function textAt(entry: Entry | undefined, field: string): string | undefined {
  const value = entry?.fields[field];
  return typeof value === 'string' && value ? value : undefined;
}
