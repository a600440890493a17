import type { Labels } from '../../base/match.ts';
import { configMapSchema } from '../../kube/objects/meta.ts';
import { parseOrFail } from '../../kube/objects/parse.ts';
import { CONFIG_MAPS } from '../../kube/objects/resources.ts';
import type { ClusterReader } from '../../kube/reader.ts';
import { CONFIG_GC, parseConfigGc } from './config-gc.ts';
import type { PartialRetention } from './retention.ts';
import type { RevisionSettings } from './settings.ts';

/** Its data, if it exists. */
export async function readConfigMap(
  reader: ClusterReader,
  namespace: string,
  name: string,
): Promise<Labels | undefined> {
  const raw = await reader.get(CONFIG_MAPS, { namespace, name });
  return raw === undefined ? undefined : parseOrFail(CONFIG_MAPS, configMapSchema, raw).data;
}

export async function readConfigGc(
  reader: ClusterReader,
  { knativeNamespace }: RevisionSettings,
): Promise<PartialRetention> {
  return parseConfigGc((await readConfigMap(reader, knativeNamespace, CONFIG_GC)) ?? {});
}
