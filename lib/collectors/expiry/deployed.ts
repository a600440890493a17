import type { Evidence } from '../../cluster/evidence.ts';
import { Listings } from '../../cluster/listing.ts';
import type { View } from '../../cluster/listing.ts';
import { titleOf } from '../../cluster/object.ts';
import { controllerOf, kindOf } from '../../kube/objects/meta.ts';
import { parseOrFail } from '../../kube/objects/parse.ts';
import { isAnyOf, SERVICES, WORKLOAD_KINDS } from '../../kube/objects/resources.ts';
import { lastWritten, writtenSchema } from '../../kube/objects/written.ts';
import type { ClusterReader } from '../../kube/reader.ts';

/** What people deploy: the top of a chain of workloads, or a Knative Service. */
export interface Deployed {
  title: string;
  /** When it was last written. */
  at: number | undefined;
}

const VIEW: View<Deployed> = {
  form: 'brief',
  pick(resource, metadata, raw) {
    const controller = controllerOf(metadata);
    if (controller && isAnyOf(WORKLOAD_KINDS, kindOf(controller))) return undefined;
    const at = lastWritten(parseOrFail(resource, writtenSchema, raw).metadata);
    return { title: titleOf({ resource, name: metadata.name }), at };
  },
};

/** Gives the way to what is deployed in each namespace. */
export function readDeployed(reader: ClusterReader): (namespace: string, evidence: Evidence) => Promise<Deployed[]> {
  const listings = new Listings(reader, VIEW);
  return async (namespace, evidence) => {
    const knative = await evidence.servedAmong([SERVICES]);
    return evidence.listed(listings, [...WORKLOAD_KINDS, ...knative], namespace);
  };
}
