import type { ControlPlane } from '../kube/control-plane.ts';
import type { User } from '../kube/servers.ts';
import { startFaultProxy, type FaultProxy, type ProxiedRequest, type ProxyOptions } from '../proxy/fault-proxy.ts';
import { faults } from '../proxy/faults.ts';
import { entryOf, handleAccessEntry, parseAccessEntry, type AccessEntry } from './access-entries.ts';
import {
  arnOf,
  AwsError,
  awkwardPage,
  json,
  unsupported,
  type Call,
  type HttpReply,
  type HttpRequest,
} from './protocol.ts';
import type { Place } from './ssm.ts';

/** All of these may be changed on a cluster at any time. */
interface Settings {
  status: string;
  tags: Record<string, string>;
  /** Whom a good token signs in as, unless its role is in `entries`. `null`: it gets 401. */
  user: User | null;
  /** By the principal's ARN. A role that has one signs in with the entry's groups. */
  entries: Map<string, AccessEntry>;
  /** The roles that `user` is for. Default: all. */
  userRoles?: string[];
  /** Makes it a local cluster on Outposts. */
  localId?: string;
  /** What DescribeCluster gives. Default: the front's URL. */
  endpoint: string;
  resourcesVpcConfig: {
    endpointPublicAccess?: boolean;
    endpointPrivateAccess?: boolean;
    publicAccessCidrs?: string[];
    vpcId?: string;
    subnetIds?: string[];
    clusterSecurityGroupId?: string;
  };
  accessConfig: { authenticationMode: string };
}

export type ClusterOptions = Partial<Settings & Place> & Omit<ProxyOptions, 'gate'>;

export interface EksCluster extends Settings, Place {
  name: string;
  arn: string;
  /** The authenticating proxy before the API server, with this cluster's hook and requests. */
  front: FaultProxy;
  /** Why each 401 was given, which real EKS never tells. */
  refusals: string[];
}

type Input = Partial<Record<'name' | 'nextToken' | 'maxResults', string>>;

interface Authenticator {
  whyRefused: (token: string, cluster: EksCluster) => string | undefined;
  roleOf: (token: string) => string | undefined;
}

export function parseEks(request: HttpRequest): { action: string; input: Input } {
  const { method, url } = request;
  const [path, name] = /^\/clusters(?:\/([^/]+))?$/.exec(url.pathname) ?? [];
  if (method !== 'GET' || !path) return parseAccessEntry(request) ?? { action: `${method} ${url.pathname}`, input: {} };
  if (name) return { action: 'DescribeCluster', input: { name: decodeURIComponent(name) } };
  return { action: 'ListClusters', input: Object.fromEntries(url.searchParams) };
}

export class Clusters {
  /** By ARN. */
  readonly all = new Map<string, EksCluster>();
  /** Every bearer token that any cluster was shown. */
  readonly tokens = new Set<string>();
  readonly #home: Place;
  readonly #authenticator: Authenticator;

  constructor(home: Place, authenticator: Authenticator) {
    this.#home = home;
    this.#authenticator = authenticator;
  }

  /** Registers a cluster. Any number of them may share one control plane. */
  async add(name: string, plane: ControlPlane, options: ClusterOptions = {}): Promise<EksCluster> {
    const {
      account = this.#home.account,
      region = this.#home.region,
      hook,
      latencyMs,
      handshakeMs,
      ...settings
    } = options;
    const gate = (request: ProxiedRequest) => this.#admit(request, cluster, plane);
    const front = await startFaultProxy(plane, { hook, latencyMs, handshakeMs, gate });
    const cluster: EksCluster = {
      name,
      account,
      region,
      arn: arnOf('eks', { account, region }, `cluster/${name}`),
      front,
      refusals: [],
      status: 'ACTIVE',
      tags: {},
      user: 'admin',
      entries: new Map(),
      endpoint: front.url,
      resourcesVpcConfig: {
        endpointPublicAccess: true,
        endpointPrivateAccess: false,
        publicAccessCidrs: ['0.0.0.0/0'],
      },
      accessConfig: { authenticationMode: 'API' },
      ...settings,
    };
    await this.all.get(cluster.arn)?.front.stop();
    this.all.set(cluster.arn, cluster);
    return cluster;
  }

  async remove({ arn, front }: EksCluster): Promise<void> {
    this.all.delete(arn);
    await front.stop();
  }

  async clear(): Promise<void> {
    await Promise.all([...this.all.values()].map((cluster) => this.remove(cluster)));
    this.tokens.clear();
  }

  handle(call: Call<Input>): HttpReply {
    const { name, nextToken, maxResults = '100' } = call.input;
    if (call.action === 'ListClusters') {
      const here = [...this.all.values()].filter(
        ({ account, region }) => account === call.account && region === call.region,
      );
      const { items, next } = awkwardPage(here, nextToken, Math.min(Number(maxResults), 100));
      return json({ clusters: items.map((cluster) => cluster.name), nextToken: next });
    }
    if (!/^DescribeCluster$|AccessEntry$/.test(call.action)) throw unsupported(call.action);

    const cluster = this.all.get(arnOf('eks', call, `cluster/${name}`));
    if (!cluster) throw new AwsError('ResourceNotFoundException', `No cluster found for name: ${name}.`, 404);
    if (call.action !== 'DescribeCluster') return handleAccessEntry(call, cluster);
    const { arn, status, tags, endpoint, front, resourcesVpcConfig, accessConfig, localId } = cluster;
    const local = localId && { id: localId, outpostConfig: { outpostArns: [], controlPlaneInstanceType: 'm5.large' } };
    const address = ['CREATING', 'PENDING'].includes(status)
      ? {}
      : { endpoint, certificateAuthority: { data: btoa(front.ca) } };
    return json({
      cluster: { name, arn, status, tags, version: '1.34', resourcesVpcConfig, accessConfig, ...address, ...local },
    });
  }

  #admit({ headers }: ProxiedRequest, cluster: EksCluster, plane: ControlPlane) {
    const token = /^Bearer (.+)$/.exec(headers.authorization ?? '')?.[1];
    if (token) this.tokens.add(token);
    const reason = token ? this.#authenticator.whyRefused(token, cluster) : 'no token';
    if (token && !reason) {
      const role = this.#authenticator.roleOf(token) ?? '';
      const as = (user: User) => ({ authorization: `Bearer ${plane.tokens[user]}` });
      const entry = entryOf(role, cluster);
      if (entry) {
        const groups = entry.kubernetesGroups;
        return { headers: { ...as('admin'), 'impersonate-user': entry.username, 'impersonate-group': groups } };
      }
      if (cluster.user && (cluster.userRoles?.includes(role) ?? true)) return { headers: as(cluster.user) };
    }
    cluster.refusals.push(reason ?? 'no access entry');
    return faults.status(401);
  }
}
