import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import path from 'node:path';
// The package's index would load every generated API.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { User } from '@kubernetes/client-node/dist/config_types.js';
import { parse } from 'yaml';
import * as z from 'zod';
import { compareText } from '../base/collections.ts';
import { Failure, InputError, messageOf } from '../base/errors.ts';
import type { Credentials, Endpoint } from './endpoint.ts';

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
  const known = config.contexts.map(({ name }) => name).toSorted(compareText);
  const chosen = names === 'all' ? known : names.length > 0 ? names : [config.currentContext].filter(Boolean);
  const choices = known.length > 0 ? `pass --context with one of: ${known.join(', ')}` : 'it has no contexts';
  if (chosen.length === 0) throw new InputError(`the kubeconfig has no current context; ${choices}`);
  const unknown = chosen.filter((name) => !known.includes(name));
  if (unknown.length > 0)
    throw new InputError(...unknown.map((name) => `the kubeconfig has no context "${name}"; ${choices}`));
  return chosen.map((name) => contextOf(config, name));
}

/**
 * Merges files as kubectl does: the first to set something wins. The library's own merge lets the last
 * current-context win, which would sweep another cluster than the one that kubectl shows.
 */
function loadKubeconfig(explicit: string | undefined): KubeConfig {
  const listed = (process.env.KUBECONFIG || path.join(homedir(), '.kube', 'config'))
    .split(path.delimiter)
    .filter(Boolean);
  const files = explicit ? [explicit] : listed.filter((file) => existsSync(file));
  if (files.length === 0) {
    throw new InputError(
      `no kubeconfig at ${listed.join(' or ')}; pass --kubeconfig FILE, or --cluster or --fleet for EKS`,
    );
  }
  const configs = files.map(loadFile);
  const firstOfEach = <T extends { name: string }>(entries: T[]): T[] => [
    ...new Map(entries.toReversed().map((entry) => [entry.name, entry])).values(),
  ];
  const merged = new KubeConfig();
  merged.loadFromOptions({
    clusters: firstOfEach(configs.flatMap(({ clusters }) => clusters)),
    users: firstOfEach(configs.flatMap(({ users }) => users)),
    contexts: firstOfEach(configs.flatMap(({ contexts }) => contexts)),
    currentContext: configs.find(({ currentContext }) => currentContext)?.currentContext ?? '',
  });
  return merged;
}

/** What kubectl reads and the library does not. */
const extrasSchema = z.object({
  users: z
    .array(z.object({ name: z.unknown(), user: z.object({ tokenFile: z.string().nullish() }).nullish() }))
    .nullish(),
});
const execSchema = z.looseObject({ command: z.string() });

function loadFile(file: string): KubeConfig {
  const config = new KubeConfig();
  try {
    const document: unknown = parse(readFileSync(file, 'utf8'), { logLevel: 'error' });
    // As for kubectl, an empty file sets nothing.
    if (document === null) return config;
    const extras = extrasSchema.safeParse(document).data;
    if (!extras) throw new Error('it is not a map of clusters, users and contexts');
    config.loadFromFile(path.resolve(file), { onInvalidEntry: 'filter' });
    config.users = config.users.map((user) =>
      asKubectlReads(user, extras.users?.find(({ name }) => name === user.name)?.user?.tokenFile, path.dirname(file)),
    );
  } catch (error) {
    // The lines after the first quote the file, which holds credentials.
    throw new InputError(
      `cannot read the kubeconfig ${file}: ${messageOf(error).split('\n')[0]}; check --kubeconfig or KUBECONFIG`,
    );
  }
  return config;
}

/** A token file, and a plugin that is named by a path, are found from the kubeconfig's folder. */
function asKubectlReads(user: User, tokenFile: string | null | undefined, folder: string): User {
  const exec = execSchema.safeParse(user.exec).data;
  return {
    ...user,
    ...(exec?.command.includes(path.sep) && { exec: { ...exec, command: path.resolve(folder, exec.command) } }),
    ...(tokenFile && { token: undefined, authProvider: { config: { tokenFile: path.resolve(folder, tokenFile) } } }),
  };
}

function contextOf(all: KubeConfig, name: string): KubeContext {
  const context = all.getContextObject(name);
  const cluster = context && all.getCluster(context.cluster);
  if (!context || !cluster || !/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new InputError(`context "${name}" names no cluster with a server URL; mend it in the kubeconfig`);
  }
  const config = new KubeConfig();
  // The library applies no TLS settings without a user, and refuses plain HTTP (`kubectl proxy`) unless told so.
  const user = all.getUser(context.user) ?? { name: 'anonymous' };
  config.loadFromClusterAndUser(
    { ...cluster, skipTLSVerify: cluster.skipTLSVerify || cluster.server.startsWith('http:') },
    user,
  );

  const check = `Check that kubectl works with the context "${name}".`;
  const hints = {
    unauthorized: async () => `The credentials were refused, and may have expired. ${check}`,
    unreachable: check,
  };
  const credentials = (): Promise<Credentials> =>
    credentialsOf(config).catch((cause: unknown) => {
      // A parser's error would quote the plugin's output, which may be a token.
      const why = cause instanceof SyntaxError ? 'its exec plugin did not print JSON' : messageOf(cause).trim();
      throw new Failure(`cannot get credentials for context ${name}: ${why}`, { cause, kind: 'denied', hint: check });
    });
  const endpoint = { server: cluster.server, proxyUrl: cluster.proxyUrl, credentials, hints };
  return { name, clusterName: cluster.name, namespace: context.namespace, endpoint };
}

async function credentialsOf(config: KubeConfig): Promise<Credentials> {
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  const { ca, cert, key, servername, rejectUnauthorized = true, auth } = options;
  const headers = Object.entries(options.headers ?? {}).map(([name, value]): [string, string] => [
    name,
    String(value).trim(),
  ]);
  if (auth) headers.push(['Authorization', `Basic ${Buffer.from(auth).toString('base64')}`]);
  return {
    headers: Object.fromEntries(headers),
    tls: { ca: pem(ca), cert: pem(cert), key: pem(key), rejectUnauthorized, servername },
  };
}

function pem(value: unknown): string | undefined {
  return Buffer.isBuffer(value) ? value.toString() : undefined;
}
