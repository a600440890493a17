import { parse } from 'yaml';
import { makePrivate } from '../support/aws/relay.ts';
import { runCli, type ControlPlane, type LocalAws } from '../support/index.ts';
import type { Template } from './cloudformation.ts';

/** What `kubesweep relay` prints for a private cluster of this name. */
export async function printedRelay(aws: LocalAws, plane: ControlPlane, name: string) {
  const cluster = await aws.eks.add(name, plane);
  makePrivate(cluster);
  const { code, stdout, stderr } = await runCli(['relay', '--cluster', name], { env: aws.env });
  if (code !== 0) throw new Error(stderr);
  return { cluster, text: stdout, template: parse(stdout) as Template };
}
