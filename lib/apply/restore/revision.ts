import { parseArchived, restorationOf } from '../../collectors/revisions/restoration.ts';
import type { Restoration } from '../../collectors/revisions/restoration.ts';
import { configurationSchema, SERVING } from '../../kube/objects/knative.ts';
import { objectSchema } from '../../kube/objects/meta.ts';
import { CONFIGURATIONS, REVISIONS } from '../../kube/objects/resources.ts';
import type { ClusterReader } from '../../kube/reader.ts';

/** Works out how to create a Revision, by the cluster as it now is. It only reads. */
export async function prepareRevision(reader: ClusterReader, manifest: unknown): Promise<Restoration> {
  const archived = parseArchived(manifest);
  const { namespace, name, labels } = archived.metadata;
  const owner = { namespace, name: labels[SERVING.configuration] ?? name };
  const configuration = configurationSchema.safeParse(await reader.get(CONFIGURATIONS, owner)).data;
  const latest = configuration?.status.latestReadyRevisionName;
  const latestReady = latest ? await reader.get(REVISIONS, { namespace, name: latest }) : undefined;
  return restorationOf(archived, { configuration, latestReady: objectSchema.safeParse(latestReady).data });
}
