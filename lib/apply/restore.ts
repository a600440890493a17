import * as z from 'zod';
import { Failure, describeMismatch } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import { KEEP_MARK } from '../collectors/marks.ts';
import { hasStatus } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import { listOf, optional, part } from '../kube/objects/fields.ts';
import { configurationSchema, SERVING } from '../kube/objects/knative.ts';
import type { Configuration } from '../kube/objects/knative.ts';
import { metaSchema, objectSchema, qualifiedName } from '../kube/objects/meta.ts';
import { apiVersionOf, CONFIGURATIONS, REVISIONS } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { pathOf } from '../kube/wire.ts';

const containersSchema = z.array(z.looseObject({ name: z.string().optional(), image: z.string().optional() }));
const digestsSchema = listOf(z.object({ name: optional(z.string()), imageDigest: optional(z.string()) }));
const archivedSchema = z.object({
  metadata: metaSchema,
  spec: z.looseObject({ containers: containersSchema.optional(), initContainers: containersSchema.optional() }),
  status: part({
    containerStatuses: digestsSchema,
    initContainerStatuses: digestsSchema,
    imageDigest: optional(z.string()),
  }),
});
type Archived = z.output<typeof archivedSchema>;
type Containers = z.output<typeof containersSchema>;

/** On a restored Revision: the uid of the one that was deleted. */
const RESTORED_FROM = 'kubesweep/restored-from';

export interface Restoration {
  namespace: string | undefined;
  name: string;
  formerUid: string;
  images: string[];
  body: unknown;
  warnings: Problem[];
}

/** Works out what to create. It only reads. */
export async function prepareRestoration(reader: ClusterReader, manifest: unknown): Promise<Restoration> {
  const parsed = archivedSchema.safeParse(manifest);
  if (!parsed.success) throw new Failure(`the archived Revision cannot be restored: ${describeMismatch(parsed.error)}`);
  const { namespace, name, labels } = parsed.data.metadata;
  if ((await reader.get(REVISIONS, { namespace, name })) !== undefined) throw alreadyExists({ namespace, name });

  const owner = { namespace, name: labels[SERVING.configuration] ?? name };
  const configuration = configurationSchema.safeParse(await reader.get(CONFIGURATIONS, owner)).data;
  if (!configuration || configuration.metadata.deletionTimestamp !== undefined) {
    throw new Failure(`its Configuration ${qualifiedName(owner)} is gone, so nothing could own the Revision`, {
      hint: 'Deploy the Service or Configuration again first. `kubesweep history revision/NAME -o yaml` prints the manifest.',
    });
  }
  return restorationOf(parsed.data, configuration);
}

/** A create, so it can overwrite nothing. */
export async function restore(client: KubeClient, reader: ClusterReader, restoration: Restoration): Promise<void> {
  const { namespace, name, body } = restoration;
  try {
    await client.request({ method: 'POST', path: pathOf(REVISIONS, { namespace }), body, expect: objectSchema });
  } catch (error) {
    if (!hasStatus(error, 409)) throw Failure.within(`cannot create Revision ${qualifiedName(restoration)}`, error);
    // Where the first reply was lost, the retry meets what we created ourselves.
    const found = objectSchema.safeParse(await reader.get(REVISIONS, { namespace, name })).data;
    if (found?.metadata.annotations[RESTORED_FROM] !== restoration.formerUid) throw alreadyExists(restoration);
  }
}

function alreadyExists(revision: { namespace: string | undefined; name: string }): Failure {
  return new Failure(`Revision ${qualifiedName(revision)} exists already, and a restore never overwrites`);
}

function restorationOf({ metadata, spec, status }: Archived, { metadata: owner }: Configuration): Restoration {
  const { namespace, name } = metadata;
  const warnings: Problem[] = [];
  // Knative resolves a tag afresh, which could start other code than the Revision ran.
  const pinned = (
    containers: Containers | undefined,
    digests: Archived['status']['containerStatuses'],
  ): Containers | undefined =>
    containers?.map((container, at) => {
      // By name, or by position where either side has none.
      const own = digests.find((digest, place) =>
        container.name && digest.name ? digest.name === container.name : place === at,
      );
      const image = own?.imageDigest || container.image;
      if (!image?.includes('@'))
        warnings.push({
          message: `no digest was archived for ${image}, so Knative will resolve the tag again and may run other code`,
        });
      return { ...container, image };
    });
  // Before it had sidecars, Knative kept the one digest in a field of its own.
  const legacy = spec.containers?.length === 1 ? [{ name: undefined, imageDigest: status.imageDigest }] : [];
  const containers = pinned(spec.containers, status.containerStatuses.length > 0 ? status.containerStatuses : legacy);
  const initContainers = pinned(spec.initContainers, status.initContainerStatuses);

  const formerOwner = metadata.labels[SERVING.configurationUid];
  if (formerOwner && formerOwner !== owner.uid) {
    warnings.push({
      message: `Configuration ${owner.name} was created anew since. Knative orders Revisions by generation, and may take this one for the latest`,
    });
  }
  const { [SERVING.route]: _route, [SERVING.serviceUid]: _serviceUid, ...labels } = metadata.labels;
  const { [SERVING.routes]: _routes, ...annotations } = metadata.annotations;
  const body = {
    apiVersion: apiVersionOf(REVISIONS),
    kind: REVISIONS.kind,
    metadata: {
      namespace,
      name,
      labels: {
        ...labels,
        [SERVING.configurationUid]: owner.uid,
        [SERVING.serviceUid]: owner.labels[SERVING.serviceUid],
      },
      annotations: { ...annotations, [KEEP_MARK]: 'true', [SERVING.noGc]: 'true', [RESTORED_FROM]: metadata.uid },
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
    },
    spec: { ...spec, containers, initContainers },
  };
  const images = [...(initContainers ?? []), ...(containers ?? [])].flatMap(({ image }) => image ?? []);
  return { namespace, name, formerUid: metadata.uid, images, body, warnings };
}
