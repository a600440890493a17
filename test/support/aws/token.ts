import { createHash, createHmac } from 'node:crypto';
import type { Session } from './accounts.ts';
import { partitionOf } from './protocol.ts';

const PREFIX = 'k8s-aws-v1.';
const LIFE_MS = 15 * 60_000;
const SIGNED_HEADERS = 'host;x-k8s-aws-id';
const AMZ = ['algorithm', 'credential', 'date', 'expires', 'security-token', 'signature', 'signedheaders'];
const PARAMETERS = new Set(['action', 'version', ...AMZ.map((name) => `x-amz-${name}`)]);

const DOMAINS: Record<string, string[]> = {
  aws: ['amazonaws.com', 'api.aws'],
  'aws-us-gov': ['amazonaws.com', 'api.aws'],
  'aws-cn': ['amazonaws.com.cn', 'api.amazonwebservices.com.cn'],
  'aws-eusc': ['amazonaws.eu'],
};

/** The region that an STS host serves, where it is one of the partition's. */
function regionOf(host: string, partition: string): string | undefined {
  if (host === 'sts.amazonaws.com') return partition === 'aws' ? 'us-east-1' : undefined;
  const [, region = '', domain = ''] = /^sts(?:-fips)?\.([a-z0-9-]+)\.(.+)$/.exec(host) ?? [];
  return partitionOf(region) === partition && DOMAINS[partition]?.includes(domain) ? region : undefined;
}

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const hmac = (key: Buffer, text: string): Buffer => createHmac('sha256', key).update(text).digest();
const escape = (text: string) =>
  encodeURIComponent(text).replaceAll(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);

// Signature Version 4 by hand: checking the SDK's signer with itself would prove nothing.
function signatureOf(url: URL, cluster: string, date: string, scope: string[], secret: string): string {
  const query = [...url.searchParams]
    .filter(([name]) => name.toLowerCase() !== 'x-amz-signature')
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, value]) => `${escape(name)}=${escape(value)}`);
  const headers = `host:${url.host}\nx-k8s-aws-id:${cluster}\n`;
  const request = ['GET', '/', query.join('&'), headers, SIGNED_HEADERS, sha256('')].join('\n');
  const key = scope.reduce(hmac, Buffer.from(`AWS4${secret}`));
  return hmac(key, ['AWS4-HMAC-SHA256', date, scope.join('/'), sha256(request)].join('\n')).toString('hex');
}

/** The name of the role that signed a good token. */
export function roleOf(token: string, sessions: ReadonlyMap<string, Session>): string | undefined {
  const url = new URL(Buffer.from(token.slice(PREFIX.length), 'base64url').toString());
  const [accessKeyId = ''] = url.searchParams.get('X-Amz-Credential')?.split('/') ?? [];
  return sessions.get(accessKeyId)?.principal.split('/')[0];
}

/** Why EKS would refuse this bearer token for this cluster, or undefined where it would admit it. */
export function whyRefused(
  token: string,
  cluster: { name: string; localId?: string; account: string; region: string },
  sessions: ReadonlyMap<string, Session>,
  now: number,
): string | undefined {
  if (!token.startsWith(PREFIX)) return 'wrong prefix';
  if (token.length > 4096) return 'too long';
  const encoded = token.slice(PREFIX.length);
  if (!/^[\w-]+$/.test(encoded)) return 'not unpadded base64url';
  const text = Buffer.from(encoded, 'base64url').toString();
  if (!URL.canParse(text)) return 'not a URL';

  const url = new URL(text);
  const region = regionOf(url.host, partitionOf(cluster.region));
  if (url.protocol !== 'https:' || !region || url.pathname !== '/') return 'not an STS address of the partition';
  const query = new Map<string, string>();
  for (const [given, value] of url.searchParams) {
    const name = given.toLowerCase();
    if (!PARAMETERS.has(name) || query.has(name)) return `parameter ${given} not allowed`;
    query.set(name, value);
  }
  const amz = (name: string) => query.get(`x-amz-${name}`) ?? '';
  if (query.get('action') !== 'GetCallerIdentity' || query.get('version') !== '2011-06-15') return 'wrong action';
  if (amz('algorithm') !== 'AWS4-HMAC-SHA256') return 'wrong algorithm';
  if (amz('signedheaders') !== SIGNED_HEADERS) return 'wrong signed headers';
  if (!/^\d+$/.test(amz('expires')) || Number(amz('expires')) > 900) return 'bad X-Amz-Expires';

  const signedAt = Date.parse(amz('date').replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/, '$1-$2-$3T$4:$5:$6Z'));
  if (!(Math.abs(now - signedAt) <= LIFE_MS)) return 'expired or not yet valid';

  const [accessKeyId = '', ...scope] = amz('credential').split('/');
  if (scope.join('/') !== `${amz('date').slice(0, 8)}/${region}/sts/aws4_request`) return 'wrong credential scope';
  const session = sessions.get(accessKeyId);
  if (!session || (session.sessionToken ?? '') !== amz('security-token')) return 'unknown credentials';
  if (now > (session.expires ?? Infinity)) return 'expired credentials';
  if (session.account !== cluster.account) return 'credentials of another account';
  const expected = signatureOf(url, cluster.localId ?? cluster.name, amz('date'), scope, session.secretAccessKey);
  return amz('signature') === expected ? undefined : 'wrong signature';
}
