import { sha256Of } from '../base/sha256.ts';

const LONGEST_NAME = 64;
const HASH_LENGTH = 8;

/** The name of a cluster's relay function. The Terraform submodule works it out in the same way. */
export function relayName(cluster: string): string {
  const name = `kubesweep-relay-${cluster}`;
  if (name.length <= LONGEST_NAME) return name;
  const hash = sha256Of(cluster).slice(0, HASH_LENGTH);
  return `${name.slice(0, LONGEST_NAME - HASH_LENGTH - 1)}-${hash}`;
}
