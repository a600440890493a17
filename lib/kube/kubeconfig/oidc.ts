import * as z from 'zod';
import { SECOND } from '../../base/duration.ts';
import { Failure } from '../../base/errors.ts';
import { NetworkAllowance } from '../allowance.ts';
import type { Credentials, SignIn } from '../endpoint.ts';
import { Transport } from '../transport.ts';
import type { Reply } from '../transport.ts';
import { decodeBody, JSON_TYPE } from '../wire.ts';
import { BadEntry, oidcSchema, parseEntry, readPem, userSchema } from './entries.ts';
import type { Oidc } from './entries.ts';
import { loadKubeconfig } from './files.ts';
import type { Entry } from './files.ts';
import { proxyFromEnvironment } from './proxy.ts';
import { saveTokens } from './save-tokens.ts';
import { bearer, cachedCredentials } from './user-credentials.ts';
import type { UserCredentials } from './user-credentials.ts';

const EARLY_MS = 10 * SECOND;
const TIMEOUT_MS = 30 * SECOND;

const claimsSchema = z.object({ exp: z.number() });
const discoverySchema = z.object({ token_endpoint: z.url() });
const tokensSchema = z.object({ id_token: z.string(), refresh_token: z.string().nullish() });
type Tokens = z.output<typeof tokensSchema>;

/**
 * kubectl's one built-in `auth-provider`: the entry's ID token while it lasts, and then a new one from its issuer.
 * client-node's own refresh fails: see docs/architecture.md.
 */
export function oidcCredentials(loaded: Entry, signIn: SignIn): Promise<UserCredentials> {
  return cachedCredentials([loaded.file, loaded.name], signIn, async () => {
    // kubectl may have saved newer tokens since the file was loaded.
    const entry = loadKubeconfig([loaded.file]).users.get(loaded.name) ?? loaded;
    const config = parseEntry(entry, oidcSchema, parseEntry(entry, userSchema)['auth-provider']?.config ?? {});
    const saved = config['id-token'];
    if (saved && Date.now() < expiryOf(saved)) return credentialsOf(saved);
    const { id_token: idToken, refresh_token: next } = await refresh(entry, config, signIn.signal);
    const spent = config['refresh-token'] ?? '';
    // Where the issuer replaces the refresh token, kubectl would be signed out if we kept the new one to ourselves.
    if (next && next !== spent) await saveTokens(entry, spent, { 'id-token': idToken, 'refresh-token': next });
    return credentialsOf(idToken);
  });
}

function credentialsOf(idToken: string): UserCredentials {
  return { authorization: bearer(idToken), expiresAt: expiryOf(idToken) };
}

function expiryOf(idToken: string): number {
  try {
    const claims = Buffer.from(idToken.split('.')[1] ?? '', 'base64url').toString();
    return claimsSchema.parse(JSON.parse(claims)).exp * SECOND - EARLY_MS;
  } catch {
    throw new Error('its id-token is not a JWT with an expiry');
  }
}

async function refresh(entry: Entry, config: Oidc, signal: AbortSignal): Promise<Tokens> {
  const { 'idp-issuer-url': issuer, 'client-id': id, 'client-secret': secret, 'refresh-token': token } = config;
  if (!issuer || !id || !token) {
    throw new BadEntry(entry, 'a new id-token needs idp-issuer-url, client-id and refresh-token');
  }
  const tls = { ca: readPem(entry, config, 'idp-certificate-authority') };
  const discovery = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
  const endpoint = expectReply(discoverySchema, await ask(discovery, { tls, headers: {} }, signal)).token_endpoint;

  const grant = { grant_type: 'refresh_token', refresh_token: token };
  // Issuers take the client's name and secret either in a header or in the form, and kubectl tries them in this order.
  const login = Buffer.from(`${encodeURIComponent(id)}:${encodeURIComponent(secret ?? '')}`).toString('base64');
  const reply = await ask(endpoint, { tls, headers: { authorization: `Basic ${login}` } }, signal, grant);
  if (reply.status === 200) return expectReply(tokensSchema, reply);
  const form = { ...grant, client_id: id, ...(secret && { client_secret: secret }) };
  return expectReply(tokensSchema, await ask(endpoint, { tls, headers: {} }, signal, form));
}

async function ask(
  address: string,
  credentials: Credentials,
  signal: AbortSignal,
  form?: Record<string, string>,
): Promise<Reply> {
  const url = new URL(address);
  const route = { server: url.origin, proxyUrl: proxyFromEnvironment(url, process.env) };
  const limits = { timeoutMs: TIMEOUT_MS, allowance: new NetworkAllowance() };
  const transport = new Transport({ ...route, ...limits, compress: false });
  const body = form && { type: 'application/x-www-form-urlencoded', text: new URLSearchParams(form).toString() };
  const request = { method: body ? 'POST' : 'GET', path: url.pathname + url.search, accept: JSON_TYPE, body };
  try {
    return await transport.send({ ...request, signal, maySend: () => true }, credentials);
  } catch (error) {
    throw Failure.within(`cannot reach its OIDC issuer at ${url.host}`, error);
  } finally {
    transport.close();
  }
}

function expectReply<T>(schema: z.ZodType<T>, reply: Reply): T {
  const { data } = schema.safeParse(decodeBody(reply));
  if (data && reply.status === 200) return data;
  const hint = 'Sign in again with the tool that wrote the refresh-token.';
  throw new Failure(`its OIDC issuer gave no new id-token (status ${reply.status})`, { hint });
}
