import * as z from 'zod';
import { Failure } from '../base/errors.ts';
import type { Holding } from '../cluster/cascade.ts';
import { whyKindIsNotRestored } from '../cluster/restorable.ts';
import { schemaOf } from '../kube/objects/api.ts';
import type { k8s } from '../kube/objects/api.ts';
import { optional, part } from '../kube/objects/fields.ts';
import { controllerOf, objectSchema, stubSchema } from '../kube/objects/meta.ts';
import type { Stub } from '../kube/objects/meta.ts';
import { parseOrFail } from '../kube/objects/parse.ts';
import { CONFIG_MAPS, CORE_SERVICES, ENDPOINT_KINDS, isKind } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import type { Result } from '../plan/actions.ts';
import type { Candidate } from '../plan/decision.ts';
import { savedForm, savedJson } from '../store/redact.ts';

const MOST_MIB = 16;

const serviceSchema = schemaOf<k8s.V1Service>().object({
  metadata: objectSchema.shape.metadata,
  spec: part({ selector: optional(z.record(z.string(), z.string())), type: optional(z.string()) }),
});

/** A Namespace does not go without its copy. */
export class TooLargeToCopy extends Error {
  readonly result: Result = {
    outcome: 'blocked',
    detail: `what it holds is more than the ${MOST_MIB} MiB of an undo copy`,
    hint: 'Remove what is large in it, or back it up and delete it by hand. A kind in `unchecked` is not copied.',
  };
}

/** For a plan: those of some candidates that an apply would find too large to copy, with what it would say. */
export async function findTooLarge(
  reader: ClusterReader,
  candidates: readonly Candidate[],
  savesSecrets: boolean,
): Promise<Map<Candidate, Result>> {
  const results = new Map<Candidate, Result>();
  for (const candidate of candidates) {
    await readContents(reader, candidate.name, candidate.holdings ?? [], savesSecrets).catch((error: unknown) => {
      if (!(error instanceof TooLargeToCopy)) throw error;
      results.set(candidate, error.result);
    });
  }
  return results;
}

/** All that people put in a Namespace, each as the JSON of a saved object. `holdings` are the kinds that it was judged by. */
export async function readContents(
  reader: ClusterReader,
  namespace: string,
  holdings: readonly Holding[],
  savesSecrets: boolean,
): Promise<string[]> {
  const saved: string[] = [];
  let bytes = 0;
  const save = (resource: Resource, isWanted: (metadata: Stub, raw: unknown) => boolean): Promise<unknown> =>
    reader.list(resource, { namespace, form: savedForm(resource, savesSecrets), mayResume: true }, (raw) => {
      const { metadata } = parseOrFail(resource, stubSchema, raw);
      if (isMadeByKubernetes(resource, metadata) || !isWanted(metadata, raw)) return;
      const json = savedJson(resource, raw, savesSecrets);
      if ((bytes += Buffer.byteLength(json)) > MOST_MIB * 1024 * 1024) throw new TooLargeToCopy();
      saved.push(json);
    });

  const selectorless = new Set<string | undefined>();
  const noteService = ({ name }: Stub, raw: unknown): true => {
    const { selector = {}, type } = parseOrFail(CORE_SERVICES, serviceSchema, raw).spec;
    if (Object.keys(selector).length === 0 && type !== 'ExternalName') selectorless.add(name);
    return true;
  };
  try {
    // One list at a time, so that only one page is held beside the copy.
    for (const { resource } of holdings.filter((each) => !whyKindIsNotRestored(each.resource)))
      await save(resource, isKind(resource, CORE_SERVICES) ? noteService : () => true);
    // People write the endpoints of a Service that has no selector.
    for (const resource of selectorless.size > 0 ? ENDPOINT_KINDS : [])
      await save(resource, ({ name, labels }) => selectorless.has(labels['kubernetes.io/service-name'] ?? name));
  } catch (error) {
    throw error instanceof Failure && error.cause instanceof TooLargeToCopy ? error.cause : error;
  }
  return saved;
}

function isMadeByKubernetes(resource: Resource, metadata: Stub): boolean {
  if (controllerOf(metadata) || metadata.deletionTimestamp !== undefined) return true;
  return isKind(resource, CONFIG_MAPS) && metadata.name === 'kube-root-ca.crt';
}
