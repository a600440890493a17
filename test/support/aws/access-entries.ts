import { AwsError, json, type Call, type HttpReply, type HttpRequest } from './protocol.ts';

export interface AccessEntry {
  type: string;
  username: string;
  kubernetesGroups: string[];
}

interface Cluster {
  account: string;
  accessConfig: { authenticationMode: string };
  entries: Map<string, AccessEntry>;
}

type Input = Partial<AccessEntry & { name: string; principalArn: string }>;

export function parseAccessEntry({ method, url, body }: HttpRequest): { action: string; input: Input } | undefined {
  const [, name, principal] = /^\/clusters\/([^/]+)\/access-entries(?:\/([^/]+))?$/.exec(url.pathname) ?? [];
  if (!name) return undefined;
  const address = { name, ...(principal && { principalArn: decodeURIComponent(principal) }) };
  if (method === 'GET' && principal) return { action: 'DescribeAccessEntry', input: address };
  if (method !== 'POST') return undefined;
  const input = { ...(JSON.parse(body.toString()) as Input), ...address };
  return { action: principal ? 'UpdateAccessEntry' : 'CreateAccessEntry', input };
}

export function handleAccessEntry({ action, input }: Call<Input>, { accessConfig, entries }: Cluster): HttpReply {
  if (accessConfig.authenticationMode === 'CONFIG_MAP')
    throw new AwsError('InvalidRequestException', "The cluster's authentication mode does not allow access entries.");
  const { principalArn = '', kubernetesGroups = [], username = `${principalArn}/{{SessionName}}` } = input;
  const before = entries.get(principalArn);
  if (action === 'CreateAccessEntry' && before)
    throw new AwsError('ResourceInUseException', 'The access entry is already in use on this cluster.', 409);
  if (action !== 'CreateAccessEntry' && !before)
    throw new AwsError('ResourceNotFoundException', 'The principalArn could not be found.', 404);
  // As in EKS, an update resets what it leaves out.
  if (action !== 'DescribeAccessEntry')
    entries.set(principalArn, { type: before?.type ?? 'STANDARD', username, kubernetesGroups });
  return json({ accessEntry: { principalArn, ...entries.get(principalArn) } });
}

/** A token names its role without the path. */
export function entryOf(role: string, { account, entries }: Cluster): AccessEntry | undefined {
  return [...entries].find(([arn]) => arn.includes(`::${account}:role/`) && arn.endsWith(`/${role}`))?.[1];
}
