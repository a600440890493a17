import * as z from 'zod';
import { Failure } from '../base/errors.ts';
import { parseArchived, restorationOf, RESTORED_FROM } from '../collectors/revisions/restoration.ts';
import type { Restoration } from '../collectors/revisions/restoration.ts';
import { hasStatus } from '../kube/api-error.ts';
import type { KubeClient } from '../kube/client.ts';
import { configurationSchema, SERVING } from '../kube/objects/knative.ts';
import { objectSchema, qualifiedName } from '../kube/objects/meta.ts';
import type { KubeObject, Named } from '../kube/objects/meta.ts';
import { CONFIGURATIONS, REVISIONS } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { pathOf } from '../kube/wire.ts';

const bodySchema = z.looseObject({ kind: z.literal('Revision') });

/** Works out what to create, by the cluster as it now is. It only reads. */
export async function prepareRestoration(reader: ClusterReader, manifest: unknown): Promise<Restoration> {
  const archived = parseArchived(manifest);
  const { namespace, name, labels } = archived.metadata;
  if (await readRevision(reader, { namespace, name })) throw alreadyExists({ namespace, name });

  const owner = { namespace, name: labels[SERVING.configuration] ?? name };
  const configuration = configurationSchema.safeParse(await reader.get(CONFIGURATIONS, owner)).data;
  const latest = configuration?.status.latestReadyRevisionName;
  const latestReady = latest ? await readRevision(reader, { namespace, name: latest }) : undefined;
  return restorationOf(archived, { configuration, latestReady });
}

/** A create, so it can overwrite nothing. */
export async function restore(client: KubeClient, reader: ClusterReader, restoration: Restoration): Promise<void> {
  const { namespace, name } = restoration;
  const body = bodySchema.parse(restoration.body);
  try {
    await client.request({ method: 'POST', path: pathOf(REVISIONS, { namespace }), body, expect: objectSchema });
  } catch (error) {
    if (!hasStatus(error, 409)) throw Failure.within(`cannot create Revision ${qualifiedName(restoration)}`, error);
    // Where the first reply was lost, the retry meets what we created ourselves.
    const found = await readRevision(reader, { namespace, name });
    if (found?.metadata.annotations[RESTORED_FROM] !== restoration.formerUid) throw alreadyExists(restoration);
  }
}

async function readRevision(reader: ClusterReader, address: Named): Promise<KubeObject | undefined> {
  return objectSchema.safeParse(await reader.get(REVISIONS, address)).data;
}

function alreadyExists(revision: Named): Failure {
  return new Failure(`Revision ${qualifiedName(revision)} exists already, and a restore never overwrites`);
}
