import { compareText } from '../base/collections.ts';
import { InputError } from '../base/errors.ts';
import type { Endpoint } from './endpoint.ts';
import { endpointOf } from './kubeconfig/context-endpoint.ts';
import { loadKubeconfig } from './kubeconfig/files.ts';
import type { Entry, Kubeconfig } from './kubeconfig/files.ts';

export interface KubeContext {
  name: string;
  /** The name of its cluster entry, which for EKS is an ARN. */
  clusterName: string;
  namespace: string | undefined;
  endpoint: Endpoint;
}

export interface ContextChoice {
  kubeconfig?: string | undefined;
  /** Empty: the current one. */
  names: readonly string[] | 'all';
}

export function loadContexts({ kubeconfig, names }: ContextChoice): KubeContext[] {
  const config = loadKubeconfig(kubeconfig);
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
  const server = textAt(cluster, 'server') ?? '';
  if (!context || !cluster || !/^https?:\/\//.test(server) || !URL.canParse(server)) {
    throw new InputError(`context "${name}" names no cluster with a server URL; mend it in the kubeconfig`);
  }
  const endpoint = endpointOf(server, { context, cluster, user: users.get(textAt(context, 'user') ?? '') });
  return { name, clusterName: cluster.name, namespace: textAt(context, 'namespace'), endpoint };
}

function textAt(entry: Entry | undefined, field: string): string | undefined {
  const value = entry?.fields[field];
  return typeof value === 'string' && value ? value : undefined;
}
