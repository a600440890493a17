import * as z from 'zod';
import { schemaOf } from '../../kube/objects/api.ts';
import type { k8s } from '../../kube/objects/api.ts';
import { orElse, part } from '../../kube/objects/fields.ts';
import { controllerOf, identityOf, kindOf, metaSchema } from '../../kube/objects/meta.ts';
import type { Meta } from '../../kube/objects/meta.ts';
import { DEPLOYMENTS, isKind } from '../../kube/objects/resources.ts';
import { lastWritten, writtenMetaSchema } from '../../kube/objects/written.ts';

export const REVISION = 'deployment.kubernetes.io/revision';

function revisionOf({ annotations }: Meta): number | undefined {
  const written = annotations[REVISION] ?? '';
  return /^[1-9]\d{0,14}$/.test(written) ? Number(written) : undefined;
}

const count = orElse(z.number(), 0);

export interface ReplicaSet {
  metadata: Meta;
  revision: number | undefined;
  /** The identity of its controller, where that is a Deployment of Kubernetes's own. */
  deployment: string | undefined;
  written: number | undefined;
  /** It wants or counts a pod, or its controller has not yet said. */
  isActive: boolean;
}

export const replicaSetSchema: z.ZodType<ReplicaSet> = schemaOf<k8s.V1ReplicaSet>()
  .object({
    metadata: writtenMetaSchema,
    spec: z.object({ replicas: orElse(z.number(), 1) }),
    status: part({ replicas: count, observedGeneration: count }),
  })
  .transform(({ metadata: whole, spec, status }) => {
    const metadata = { ...whole, managedFields: [] };
    const owner = controllerOf(metadata);
    return {
      metadata,
      revision: revisionOf(metadata),
      deployment:
        owner && isKind(DEPLOYMENTS, kindOf(owner))
          ? identityOf({ ...owner, namespace: metadata.namespace })
          : undefined,
      written: lastWritten(whole),
      isActive: spec.replicas > 0 || status.replicas > 0 || status.observedGeneration < metadata.generation,
    };
  });

export interface Deployment {
  metadata: Meta;
  revision: number | undefined;
  isPaused: boolean;
  isObserved: boolean;
}

export const deploymentSchema: z.ZodType<Deployment> = schemaOf<k8s.V1Deployment>()
  .object({
    metadata: metaSchema,
    spec: z.object({ paused: orElse(z.boolean(), false) }),
    status: part({ observedGeneration: count }),
  })
  .transform(({ metadata, spec, status }) => ({
    metadata,
    revision: revisionOf(metadata),
    isPaused: spec.paused,
    isObserved: status.observedGeneration >= metadata.generation,
  }));
