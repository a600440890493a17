import { UNROUTABLE_DOMAIN } from '../pki.ts';
import { builtFile } from '../product/launch.ts';
import type { EksCluster } from './eks.ts';
import type { LocalFunction } from './lambda.ts';
import type { LocalAws } from './local-aws.ts';

/** Gives a cluster a private endpoint whose name only its relay can resolve, and deploys that relay. */
export function addRelay(
  aws: LocalAws,
  cluster: EksCluster,
  { port = cluster.front.port, file = builtFile('relay'), name = `kubesweep-relay-${cluster.name}` } = {},
): LocalFunction {
  makePrivate(cluster, port);
  return aws.lambda.add(name, file, { KUBESWEEP_RELAY_SERVER: cluster.endpoint }, cluster);
}

export function makePrivate(cluster: EksCluster, port = cluster.front.port): void {
  cluster.endpoint = `https://private.${UNROUTABLE_DOMAIN}:${port}`;
  cluster.resourcesVpcConfig = {
    endpointPublicAccess: false,
    endpointPrivateAccess: true,
    vpcId: 'vpc-0a',
    subnetIds: ['subnet-0a', 'subnet-0b'],
    clusterSecurityGroupId: 'sg-0c',
  };
}
