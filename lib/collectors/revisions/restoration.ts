import * as z from 'zod';
import { describeMismatch, Failure } from '../../base/errors.ts';
import type { Problem } from '../../base/problem.ts';
import { RESTORED_FROM } from '../../cluster/marks.ts';
import { listOf, optional, part } from '../../kube/objects/fields.ts';
import { SERVING } from '../../kube/objects/knative.ts';
import type { Configuration } from '../../kube/objects/knative.ts';
import { metaSchema, qualifiedName } from '../../kube/objects/meta.ts';
import type { KubeObject, Meta } from '../../kube/objects/meta.ts';
import { apiVersionOf, CONFIGURATIONS, REVISIONS } from '../../kube/objects/resources.ts';
import type { RestoredBody } from '../../kube/request-body.ts';
import { generationOf } from './family.ts';

const containersSchema = z.array(z.looseObject({ name: z.string().optional(), image: z.string().optional() }));
const digestsSchema = listOf(z.object({ name: optional(z.string()), imageDigest: optional(z.string()) }));
const archivedSchema = z.object({
  metadata: metaSchema.extend({ generateName: optional(z.string()) }),
  spec: z.looseObject({ containers: containersSchema.optional(), initContainers: containersSchema.optional() }),
  status: part({
    containerStatuses: digestsSchema,
    initContainerStatuses: digestsSchema,
    imageDigest: optional(z.string()),
  }),
});
type Archived = z.output<typeof archivedSchema>;
type Containers = z.output<typeof containersSchema>;

const LONGEST_NAME = 63;

export interface Restoration {
  images: string[];
  body: RestoredBody;
  warnings: Problem[];
}

/** What the cluster now has in the place that a Revision would return to. */
export interface Destination {
  configuration: Configuration | undefined;
  latestReady: KubeObject | undefined;
}

export function parseArchived(manifest: unknown): Archived {
  const { data, error } = archivedSchema.safeParse(manifest);
  if (error) throw new Failure(`the archived Revision cannot be restored: ${describeMismatch(error)}`);
  return data;
}

/** What to create. Throws where the Revision would have no owner, or could take traffic that nobody sent to it. */
export function restorationOf(archived: Archived, { configuration, latestReady }: Destination): Restoration {
  const { metadata } = archived;
  const { namespace, name } = metadata;
  const image = imagesOf(withDigests(archived)).join(', ');
  if (!configuration || configuration.metadata.deletionTimestamp !== undefined) {
    const owner = qualifiedName({ namespace, name: metadata.labels[SERVING.configuration] ?? name });
    throw new Failure(`its Configuration ${owner} is gone, so nothing could own the Revision`, {
      hint: `To run its code again, deploy a Service with its image, ${image}.`,
    });
  }
  const owner = configuration.metadata;
  const danger = whyItMayTakeTraffic(archived, owner, latestReady);
  if (danger) {
    throw new Failure(danger, {
      hint: `To run its code again, deploy its image, ${image}, as a new Revision.`,
    });
  }

  const spec = withDigests(archived);
  const images = imagesOf(spec);
  return {
    images,
    body: { apiVersion: apiVersionOf(REVISIONS), kind: REVISIONS.kind, metadata: metadataUnder(owner, metadata), spec },
    warnings: warningsOf(archived, owner, images),
  };
}

/** Knative finds a Configuration's latest Revision by the generation label, whoever created it and whenever. */
function whyItMayTakeTraffic(archived: Archived, owner: Meta, latestReady: KubeObject | undefined): string | undefined {
  if (!latestReady) {
    return `Configuration ${owner.name} has no ready Revision, so this one would become its latest ready Revision and take all traffic`;
  }
  const [own, latest] = [generationOf(archived), generationOf(latestReady)];
  const rival = `the latest ready Revision, ${latestReady.metadata.name}`;
  if (own === undefined || latest === undefined) {
    return `${own === undefined ? 'it' : `${rival},`} has no valid label ${SERVING.configurationGeneration}, so the restored one might take all traffic`;
  }
  if (own < latest) return undefined;
  const consequence =
    own > owner.generation
      ? 'Knative could send it all traffic, and a later deploy would adopt it and serve its old image'
      : 'Knative could make it the latest ready Revision and send it all traffic';
  return `its generation (${own}) is ${own > latest ? 'above' : 'the same as'} that of ${rival} (${latest}). ${consequence}`;
}

function warningsOf(archived: Archived, owner: Meta, images: readonly string[]): Problem[] {
  const warnings: Problem[] = images
    .filter((image) => !image.includes('@'))
    .map((image) => ({
      message: `no digest was archived for ${image}, so Knative will resolve the tag again and may run other code`,
    }));
  const formerOwner = archived.metadata.labels[SERVING.configurationUid];
  if (formerOwner && formerOwner !== owner.uid) {
    warnings.push({
      message: `Configuration ${owner.name} was created anew since, so this Revision comes from an earlier one of that name`,
    });
  }
  const isPinned = imagesOf(archived.spec).some((image, at) => image !== images[at]);
  if (isPinned && wasNamedByTemplate(archived, owner)) {
    warnings.push({
      message: `its template gave it the name ${archived.metadata.name}. Once it is restored with its digest pinned, a rollback to that template fails with RevisionNameTaken`,
      hint: 'To roll back to that template, apply it instead: Knative creates the Revision again by itself.',
    });
  }
  return warnings;
}

/** Knative's own names end in the generation, after a hash where they would be too long. Its older ones were generated. */
function wasNamedByTemplate(archived: Archived, owner: Meta): boolean {
  const { name, generateName } = archived.metadata;
  const suffix = `-${String(generationOf(archived)).padStart(5, '0')}`;
  const usual = owner.name + suffix;
  return !generateName && !(usual.length > LONGEST_NAME ? name.endsWith(suffix) : name === usual);
}

/** Knative resolves a tag afresh, which could start other code than the Revision ran. */
function withDigests({ spec, status }: Archived): Archived['spec'] {
  // Before it had sidecars, Knative kept the one digest in a field of its own.
  const legacy = spec.containers?.length === 1 ? [{ name: undefined, imageDigest: status.imageDigest }] : [];
  return {
    ...spec,
    containers: pinned(spec.containers, status.containerStatuses.length > 0 ? status.containerStatuses : legacy),
    initContainers: pinned(spec.initContainers, status.initContainerStatuses),
  };
}

function pinned(containers: Containers | undefined, digests: z.output<typeof digestsSchema>): Containers | undefined {
  return containers?.map((container, at) => {
    // By name, or by position where either side has none.
    const own = digests.find((digest, place) =>
      container.name && digest.name ? digest.name === container.name : place === at,
    );
    return { ...container, image: own?.imageDigest || container.image };
  });
}

function imagesOf({ initContainers = [], containers = [] }: Archived['spec']): string[] {
  return [...initContainers, ...containers].flatMap(({ image }) => image ?? []);
}

function metadataUnder(owner: Meta, former: Meta): Record<string, unknown> {
  const { [SERVING.route]: _route, ...labels } = former.labels;
  const { [SERVING.routes]: _routes, ...annotations } = former.annotations;
  return {
    namespace: former.namespace,
    name: former.name,
    labels: {
      ...labels,
      [SERVING.configurationUid]: owner.uid,
      [SERVING.serviceUid]: owner.labels[SERVING.serviceUid],
    },
    // Both collectors honour no-gc. A keep mark would be copied to the Revision's pods, and stay there.
    annotations: { ...annotations, [SERVING.noGc]: 'true', [RESTORED_FROM]: former.uid },
    ownerReferences: [
      {
        apiVersion: apiVersionOf(CONFIGURATIONS),
        kind: CONFIGURATIONS.kind,
        name: owner.name,
        uid: owner.uid,
        controller: true,
        blockOwnerDeletion: true,
      },
    ],
  };
}
