import * as z from 'zod';
import { Failure } from '../base/errors.ts';
import type { Holding } from '../cluster/cascade.ts';
import { whyKindIsNotRestored, whyNotRestored } from '../cluster/restorable.ts';
import { schemaOf } from '../kube/objects/api.ts';
import type { k8s } from '../kube/objects/api.ts';
import { optional, part } from '../kube/objects/fields.ts';
import { controllerOf, objectSchema, stubSchema } from '../kube/objects/meta.ts';
import type { Stub } from '../kube/objects/meta.ts';
import { parseOrFail } from '../kube/objects/parse.ts';
import {
  CONFIG_MAPS,
  CORE_SERVICES,
  ENDPOINT_KINDS,
  isKind,
  REPLICA_SETS,
  REVISIONS,
} from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import type { Result } from '../plan/actions.ts';
import type { Candidate } from '../plan/decision.ts';
import { savedForm, savedJson } from '../store/undo-copy.ts';

const MOST_MIB = 16;

const serviceSchema = schemaOf<k8s.V1Service>().object({
  metadata: objectSchema.shape.metadata,
  spec: part({ selector: optional(z.record(z.string(), z.string())), type: optional(z.string()) }),
});

/** A Namespace does not go without its copy. That holds up no other change. */
export class NotCopied extends Error {
  readonly result: Result;

  constructor(result: Result, cause?: Failure) {
    super(result.detail, { cause });
    this.result = result;
  }
}

const TOO_LARGE: Result = {
  outcome: 'blocked',
  detail: `what it holds is more than the ${MOST_MIB} MiB of an undo copy`,
  hint: 'Remove what is large in it, or back it up and delete it by hand. A kind in `unchecked` is not copied.',
};

export function notCopied(namespace: string, error: unknown): NotCopied {
  if (error instanceof NotCopied) return error;
  if (error instanceof Failure && error.cause instanceof NotCopied) return error.cause;
  const failure = Failure.within(`Namespace ${namespace} could not be copied`, error);
  return new NotCopied({ outcome: 'failed', detail: failure.message }, failure);
}

/** For a plan: the Namespaces that an apply could not copy, each with the outcome that it would get. */
export async function findUncopiable(
  reader: ClusterReader,
  candidates: readonly Candidate[],
  savesSecrets: boolean,
): Promise<Map<Candidate, NotCopied>> {
  const found = new Map<Candidate, NotCopied>();
  for (const candidate of candidates) {
    const { name, holdings = [] } = candidate;
    await readContents(reader, name, holdings, savesSecrets, () => {}).catch((error: unknown) =>
      found.set(candidate, notCopied(name, error)),
    );
  }
  return found;
}

/**
 * Gives `keep` all that people put in a Namespace, each as the JSON of a saved object. Of what is never restored it gives only
 * the metadata, so that `restore` can name it. `holdings` are the kinds that the Namespace was judged by.
 */
export async function readContents(
  reader: ClusterReader,
  namespace: string,
  holdings: readonly Holding[],
  savesSecrets: boolean,
  keep: (json: string) => void,
): Promise<void> {
  let bytes = 0;
  const save = (resource: Resource, isWanted: (metadata: Stub, raw: unknown) => boolean): Promise<unknown> => {
    // A Revision could not join a Configuration that has been made anew.
    const isOnlyNamed = Boolean(whyKindIsNotRestored(resource)) || isKind(resource, REVISIONS);
    const form = isOnlyNamed ? 'metadata' : savedForm(resource, savesSecrets);
    return reader.list(resource, { namespace, form, mayResume: true }, (raw) => {
      const { metadata } = parseOrFail(resource, stubSchema, raw);
      if (isNotWorthNaming(resource, metadata) || !isWanted(metadata, raw)) return;
      const json = savedJson(resource, raw, whyNotRestored(resource, metadata) ? 'metadata' : form);
      if ((bytes += Buffer.byteLength(json)) > MOST_MIB * 1024 * 1024) throw new NotCopied(TOO_LARGE);
      keep(json);
    });
  };

  const selectorless = new Set<string | undefined>();
  const noteService = ({ name }: Stub, raw: unknown): true => {
    const { selector = {}, type } = parseOrFail(CORE_SERVICES, serviceSchema, raw).spec;
    if (Object.keys(selector).length === 0 && type !== 'ExternalName') selectorless.add(name);
    return true;
  };
  // One list at a time, so that only one page is held beside the copy.
  for (const { resource } of holdings) await save(resource, isKind(resource, CORE_SERVICES) ? noteService : () => true);
  // People write the endpoints of a Service that has no selector.
  for (const resource of selectorless.size > 0 ? ENDPOINT_KINDS : [])
    await save(resource, ({ name, labels }) => selectorless.has(labels['kubernetes.io/service-name'] ?? name));
}

/** These are left out of a copy altogether: a workload's pods, a run's steps, and what Kubernetes makes by itself. */
function isNotWorthNaming(resource: Resource, metadata: Stub): boolean {
  if (metadata.deletionTimestamp !== undefined) return true;
  if (controllerOf(metadata)) return Boolean(whyKindIsNotRestored(resource)) || isKind(resource, REPLICA_SETS);
  return isKind(resource, CONFIG_MAPS) && metadata.name === 'kube-root-ca.crt';
}
