import { DescribeClusterCommand, EKSClient, paginateListClusters } from '@aws-sdk/client-eks';
import type { VpcConfigResponse } from '@aws-sdk/client-eks';
import * as z from 'zod';
import { Failure } from '../base/errors.ts';
import { parseClusterArn } from '../contract/cluster.ts';
import type { RelayLink } from '../contract/relay-link.ts';
import type { TemporaryCredentials } from './identity.ts';
import { failedWith, OFTEN_THROTTLED } from './session.ts';
import type { AwsSession } from './session.ts';
import { mintToken } from './token.ts';

/** A cluster as EKS describes it. It is plain data, which a Step Functions run keeps in the store. */
export const eksClusterSchema = z.object({
  name: z.string(),
  arn: z.string(),
  account: z.string(),
  region: z.string(),
  status: z.string(),
  tags: z.record(z.string(), z.string()),
  /** These two are absent until the cluster is first ACTIVE. */
  endpoint: z.string().optional(),
  certificateAuthority: z.string().optional(),
  /** Only a local cluster on Outposts has one. Its tokens name this in place of its name. */
  localId: z.string().optional(),
  isPrivate: z.boolean(),
  hasAccessEntries: z.boolean(),
  /** Where a relay goes. */
  vpc: z
    .object({
      id: z.string(),
      subnetIds: z.array(z.string()),
      securityGroupId: z.string(),
      hasPrivateEndpoint: z.boolean(),
    })
    .optional(),
});
export type EksCluster = z.output<typeof eksClusterSchema>;

const LIST_HINT =
  'Allow eks:ListClusters there. If the region is not enabled in that account, enable it, take it out of clusters.regions, or give the account its own in clusters.accountRegions. To leave the whole account out, add it to clusters.excludeAccounts.';

/** EKS in one account and region. */
export class Eks {
  readonly #session: AwsSession;
  readonly #client: EKSClient;

  /** Without a region or credentials, our own. The SDK asks `credentials` again before they expire. */
  constructor(session: AwsSession, region?: string, credentials?: () => Promise<TemporaryCredentials>) {
    this.#session = session;
    this.#client = new EKSClient({ ...session.clientConfig(), ...OFTEN_THROTTLED, region, credentials });
  }

  listNames(): Promise<string[]> {
    return this.#session.call('list EKS clusters', LIST_HINT, async (options) => {
      const names: string[] = [];
      for await (const { clusters = [] } of paginateListClusters({ client: this.#client }, {}, options))
        names.push(...clusters);
      return names;
    });
  }

  /** Undefined for a cluster that has gone since it was listed. */
  async describe(name: string): Promise<EksCluster | undefined> {
    const described = await this.#session
      .call(`describe cluster ${name}`, 'Allow eks:DescribeCluster on it, or add it to clusters.exclude.', (options) =>
        this.#client.send(new DescribeClusterCommand({ name }), options),
      )
      .catch((error: unknown) => (failedWith(error, 'ResourceNotFoundException') ? undefined : Promise.reject(error)));
    if (!described) return undefined;

    const {
      arn = '',
      status = 'PENDING',
      tags = {},
      endpoint,
      certificateAuthority,
      resourcesVpcConfig,
      accessConfig,
      outpostConfig,
      id,
    } = described.cluster ?? {};
    const identity = parseClusterArn(arn);
    if (!identity) throw new Failure(`EKS described cluster ${name} without its ARN`);
    return {
      ...identity,
      status,
      tags,
      endpoint,
      certificateAuthority: certificateAuthority?.data,
      localId: outpostConfig && id,
      isPrivate: resourcesVpcConfig?.endpointPublicAccess === false,
      hasAccessEntries: accessConfig?.authenticationMode !== 'CONFIG_MAP',
      vpc: vpcOf(resourcesVpcConfig),
    };
  }

  token({ name, localId, region }: EksCluster): Promise<string> {
    // The SDK has learnt from AWS's answers how wrong our clock is. A token signed by that clock would be refused.
    const { credentials, systemClockOffset } = this.#client.config;
    return this.#session.call(`sign in to ${name}`, 'Check the AWS credentials.', () =>
      mintToken(localId ?? name, region, credentials, new Date(Date.now() + systemClockOffset)),
    );
  }

  /** Lambda's client is loaded only for a cluster that has a relay. */
  async openRelay(cluster: EksCluster): Promise<RelayLink> {
    const { credentials, systemClockOffset } = this.#client.config;
    return (await import('./relay.ts')).openRelay(cluster, { credentials, systemClockOffset });
  }

  region(): Promise<string> {
    return this.#session.call('tell our own region', 'Set AWS_REGION.', () => this.#client.config.region());
  }
}

function vpcOf(config: VpcConfigResponse | undefined): EksCluster['vpc'] {
  const {
    vpcId,
    subnetIds = [],
    clusterSecurityGroupId,
    securityGroupIds,
    endpointPrivateAccess = false,
  } = config ?? {};
  const securityGroupId = clusterSecurityGroupId ?? securityGroupIds?.[0];
  if (!vpcId || !securityGroupId) return undefined;
  return { id: vpcId, subnetIds, securityGroupId, hasPrivateEndpoint: endpointPrivateAccess };
}
