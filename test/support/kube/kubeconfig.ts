import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { tempDir } from '../cleanup.ts';
import type { Endpoint } from './api.ts';

export interface Context {
  name: string;
  /** A control plane, or a proxy in front of one. */
  server: Endpoint;
  /** The cluster entry's name, such as an EKS ARN. Default: the context's. */
  cluster?: string;
  namespace?: string;
  proxyUrl?: string;
  /** Further fields of the cluster entry. `undefined` removes one. */
  clusterFields?: Record<string, unknown>;
  token?: string;
  clientCertificate?: { cert: string; key: string };
  /** Further fields of the user entry, such as `exec`. */
  user?: Record<string, unknown>;
}

/** Writes a kubeconfig whose current context is the first, and gives its path. */
export function writeKubeconfig(contexts: Context[]): string {
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': contexts[0]?.name,
    contexts: contexts.map(({ name, cluster = name, namespace }) => ({
      name,
      context: { cluster, user: name, namespace },
    })),
    clusters: contexts.map(({ name, cluster = name, server, proxyUrl, clusterFields }) => ({
      name: cluster,
      cluster: {
        server: server.url,
        'certificate-authority-data': btoa(server.ca),
        'proxy-url': proxyUrl,
        ...clusterFields,
      },
    })),
    users: contexts.map(({ name, token, clientCertificate, user }) => ({
      name,
      user: {
        token,
        'client-certificate-data': clientCertificate && btoa(clientCertificate.cert),
        'client-key-data': clientCertificate && btoa(clientCertificate.key),
        ...user,
      },
    })),
  };
  const file = join(tempDir('kubeconfig'), 'config');
  writeFileSync(file, stringify(config), { mode: 0o600 });
  return file;
}
