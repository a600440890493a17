import { STSClient } from '@aws-sdk/client-sts';
import { SignatureV4 } from '@smithy/signature-v4';
import { expect, test } from 'vitest';
import { Accounts } from '../aws/accounts.ts';
import { whyRefused } from '../aws/token.ts';

const cluster = { name: 'prod', account: '111111111111', region: 'eu-west-1' };
const accounts = new Accounts(Date.now);
const { sha256 } = new STSClient({ region: cluster.region }).config;
const good = {
  name: cluster.name,
  credentials: accounts.issue(cluster.account),
  region: cluster.region,
  host: 'sts.eu-west-1.amazonaws.com',
  query: {},
  headers: {},
  minutesOld: 14,
  expiresIn: 60,
};

async function mint(changes: Partial<typeof good> = {}): Promise<string> {
  const { name, credentials, region, host, query, headers, minutesOld, expiresIn } = { ...good, ...changes };
  const signed = await new SignatureV4({ service: 'sts', region, credentials, sha256 }).presign(
    {
      method: 'GET',
      protocol: 'https:',
      hostname: host,
      path: '/',
      query: { Action: 'GetCallerIdentity', Version: '2011-06-15', ...query },
      headers: { host, 'x-k8s-aws-id': name, ...headers },
    },
    { expiresIn, signingDate: new Date(Date.now() - minutesOld * 60_000) },
  );
  const url = `https://${host}/?${new URLSearchParams(signed.query as Record<string, string>).toString()}`;
  return `k8s-aws-v1.${Buffer.from(url).toString('base64url')}`;
}

const check = (token: string) => whyRefused(token, cluster, accounts.sessions, Date.now());

test("a token from the SDK's signer is admitted", async () => {
  expect(check(await mint())).toBeUndefined();
});

test.each<[string, Partial<typeof good>]>([
  ['wrong signature', { name: 'staging' }],
  ['wrong signature', { credentials: { ...good.credentials, secretAccessKey: 'other' } }],
  ['credentials of another account', { credentials: accounts.issue('222222222222') }],
  ['unknown credentials', { credentials: { ...good.credentials, sessionToken: undefined } }],
  ['expired credentials', { credentials: accounts.issue(cluster.account, 'role/old', 0) }],
  ['expired or not yet valid', { minutesOld: 16 }],
  ['bad X-Amz-Expires', { expiresIn: 901 }],
  ['wrong credential scope', { region: 'us-east-1' }],
  ['not an STS address of the partition', { region: 'cn-north-1', host: 'sts.cn-north-1.amazonaws.com.cn' }],
  ['not an STS address of the partition', { host: '127.0.0.1' }],
  ['parameter Extra not allowed', { query: { Extra: '1' } }],
  ['wrong signed headers', { headers: { accept: 'application/json' } }],
  ['too long', { query: { Version: 'x'.repeat(4096) } }],
])('refused: %s (%#)', async (reason, changes) => {
  expect(check(await mint(changes))).toBe(reason);
});

test('padding and another prefix are refused', async () => {
  const token = await mint();
  expect(check(`${token}=`)).toBe('not unpadded base64url');
  expect(check(token.replace('v1', 'v2'))).toBe('wrong prefix');
});
