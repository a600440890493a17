import { Failure } from '../../base/errors.ts';
import type { Credentials, Endpoint, SignIn, TlsSettings } from '../endpoint.ts';
import { BadEntry, clusterSchema, contextSchema, parseEntry, readPem, userSchema } from './entries.ts';
import type { ClusterFields } from './entries.ts';
import type { Entry } from './files.ts';
import { refuseNearMisses } from './near-miss.ts';
import { isProxyUrl, PROXY_URL_FORM, proxyFromEnvironment } from './proxy.ts';
import { impersonationOf, userCredentialsOf } from './user.ts';

interface Entries {
  context: Entry;
  cluster: Entry;
  user: Entry | undefined;
}

/** A context that cannot be used fails when it is contacted, so that it stops no other of the same run. */
export function endpointOf(server: string, entries: Entries): Endpoint {
  const { name } = entries.context;
  const check = `Check that kubectl works with the context "${name}".`;
  const hints = {
    unauthorized: async () => `The credentials were refused, and may have expired. ${check}`,
    unreachable: check,
  };
  try {
    for (const entry of [entries.context, entries.cluster, entries.user]) if (entry) refuseNearMisses(entry);
    parseEntry(entries.context, contextSchema);
    const cluster = { ...parseEntry(entries.cluster, clusterSchema), server };
    const credentials = (signIn: SignIn): Promise<Credentials> =>
      credentialsOf(entries, cluster, signIn).catch((cause: unknown) => {
        if (cause instanceof BadEntry) throw cause;
        const { message, hint = check } = Failure.within(`cannot get credentials for context ${name}`, cause);
        throw new Failure(message, { cause, kind: 'denied', hint });
      });
    const proxyUrl = proxyOf(entries.cluster, cluster);
    return { server, proxyUrl, disableCompression: cluster['disable-compression'], credentials, hints };
  } catch (error) {
    return { server, credentials: () => Promise.reject(error), hints };
  }
}

function proxyOf(entry: Entry, { server, 'proxy-url': proxyUrl }: ClusterFields): string | undefined {
  if (proxyUrl && !isProxyUrl(proxyUrl)) throw new BadEntry(entry, `proxy-url must be ${PROXY_URL_FORM}`);
  return proxyUrl ?? proxyFromEnvironment(new URL(server), process.env);
}

/** Files are read each time, since they may be rotated during a run. */
async function credentialsOf(entries: Entries, cluster: ClusterFields, signIn: SignIn): Promise<Credentials> {
  const isSecure = new URL(cluster.server).protocol === 'https:';
  const tls = isSecure ? trustOf(entries.cluster, cluster) : {};
  if (!entries.user) return { headers: {}, tls };
  const user = parseEntry(entries.user, userSchema);
  const headers = impersonationOf(entries.user, user);
  // As with kubectl, no secret travels in the clear. Plain HTTP is for `kubectl proxy`, which signs in itself.
  if (!isSecure) return { headers, tls };
  const { authorization, cert, key, expiresAt } = await userCredentialsOf(
    entries.user,
    user,
    { cluster, ca: tls.ca },
    signIn,
  );
  return { headers: { ...headers, ...(authorization && { authorization }) }, tls: { ...tls, cert, key }, expiresAt };
}

function trustOf(entry: Entry, cluster: ClusterFields): TlsSettings {
  const ca = readPem(entry, cluster, 'certificate-authority');
  const rejectUnauthorized = !cluster['insecure-skip-tls-verify'];
  if (ca && !rejectUnauthorized) {
    throw new BadEntry(entry, 'insecure-skip-tls-verify and a certificate-authority cannot both be set');
  }
  return { ca, rejectUnauthorized, servername: cluster['tls-server-name'] };
}
