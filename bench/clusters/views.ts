import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { getOrAdd } from '../../lib/base/collections.ts';
import { readAll } from '../../test/support/index.ts';
import type { ControlPlane, Fault, Hook, ProxiedRequest } from '../../test/support/index.ts';

/** What the front of one cluster shows of the API server that stands for all. `home` is its own namespace. */
export type View = (home: string) => Hook;

/** A cluster holds only its own namespace. */
export const ownNamespace: View =
  (home) =>
  ({ url, path }) => {
    if (path === '/api/v1/namespaces') return { url: `${url}&fieldSelector=metadata.name%3D${home}` };
    return { url: url.replace(/\/v1\/(pods|replicasets|deployments)\?/, `/v1/namespaces/${home}/$1?`) };
  };

/** The server makes each page of pods once, and all clusters are given it. It could not list for dozens of big ones. */
export function sharedPages(plane: ControlPlane): View {
  const pages = new Map<string, Promise<Fault>>();
  return () => (request) =>
    request.path === '/api/v1/pods' ? getOrAdd(pages, request.url, () => fetchPage(plane, request)) : undefined;
}

async function fetchPage(plane: ControlPlane, { url, headers: { accept } }: ProxiedRequest): Promise<Fault> {
  const headers = { accept, 'accept-encoding': 'gzip', authorization: `Bearer ${plane.tokens.admin}` };
  const page = await new Promise<IncomingMessage>((resolve, reject) => {
    get(plane.url + url, { headers, ca: plane.ca }, resolve).on('error', reject);
  });
  const { 'content-type': type = '', 'content-encoding': encoding } = page.headers;
  const given = { 'content-type': type, ...(encoding && { 'content-encoding': encoding }) };
  return { reply: { status: page.statusCode ?? 502, headers: given, body: await readAll(page) } };
}
