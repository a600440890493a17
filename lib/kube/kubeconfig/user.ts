import type { Credentials, SignIn } from '../endpoint.ts';
import { BadEntry, pathFrom, readFileOf, readPem } from './entries.ts';
import type { UserFields } from './entries.ts';
import { pluginCredentials } from './exec-plugin.ts';
import type { ClusterInfo } from './exec-plugin.ts';
import type { Entry } from './files.ts';
import { oidcCredentials } from './oidc.ts';
import { bearer } from './user-credentials.ts';
import type { UserCredentials } from './user-credentials.ts';

/** As in kubectl, a token, password or certificate in the entry comes before its exec plugin. */
export async function userCredentialsOf(
  entry: Entry,
  user: UserFields,
  cluster: ClusterInfo,
  signIn: SignIn,
): Promise<UserCredentials> {
  const { exec, 'auth-provider': provider } = user;
  if (exec && provider) throw new BadEntry(entry, 'exec and auth-provider cannot both be set');
  if (provider && provider.name !== 'oidc') {
    throw new BadEntry(entry, `unsupported auth-provider "${provider.name}"; use the provider's exec plugin`);
  }
  const cert = readPem(entry, user, 'client-certificate');
  const key = cert && readPem(entry, user, 'client-key');
  if (cert && !key) throw new BadEntry(entry, 'client-certificate and client-key must be set together');

  const authorization = authorizationOf(entry, user);
  if (provider && !authorization) return { ...(await oidcCredentials(entry, signIn)), cert, key };
  if (!exec || authorization || cert) return { authorization, cert, key };
  // A bare name is looked for in PATH.
  const command = /[/\\]/.test(exec.command) ? pathFrom(entry, exec.command) : exec.command;
  return pluginCredentials({ ...exec, command }, cluster, signIn);
}

function authorizationOf(entry: Entry, user: UserFields): string | undefined {
  const { username = '', password = '' } = user;
  const token = tokenOf(entry, user);
  if (!username && !password) return token === undefined ? undefined : bearer(token);
  if (token) throw new BadEntry(entry, 'a token and a username cannot both be set');
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

/** The file has the newer token, where it can be read. */
function tokenOf(entry: Entry, { token, tokenFile }: UserFields): string | undefined {
  try {
    return tokenFile ? readFileOf(entry, 'tokenFile', tokenFile).trim() || (token ?? '') : token;
  } catch (error) {
    if (token) return token;
    throw error;
  }
}

export function impersonationOf(entry: Entry, user: UserFields): Credentials['headers'] {
  const { as, 'as-uid': uid, 'as-groups': groups, 'as-user-extra': extra } = user;
  const headers = Object.entries({
    'impersonate-user': as ? [as] : [],
    'impersonate-uid': uid ? [uid] : [],
    'impersonate-group': groups,
    ...Object.fromEntries(Object.entries(extra).map(([key, all]) => [`impersonate-extra-${headerSafe(key)}`, all])),
  }).filter(([, values]) => values.length > 0);
  if (headers.length > 0 && !as) throw new BadEntry(entry, 'as-uid, as-groups and as-user-extra need `as`');
  if (headers.some(([, values]) => /\p{Cc}/u.test(values.join('')))) {
    throw new BadEntry(entry, 'a name to impersonate holds a control character');
  }
  // Node writes each character of a header as one byte, and the server reads UTF-8.
  return Object.fromEntries(
    headers.map(([name, values]) => [name, values.map((value) => Buffer.from(value).toString('latin1'))]),
  );
}

function headerSafe(key: string): string {
  return encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29').toLowerCase();
}
