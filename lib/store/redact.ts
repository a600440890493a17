import { isRecord, mapValues } from '../base/collections.ts';
import { apiVersionOf, fullName, isKind, REVISIONS, SECRETS } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { Form } from '../kube/wire.ts';
import { redactPod } from './redact-pod.ts';
import type { Saving } from './saving.ts';

type KubeJson = Record<string, unknown>;
type Redaction = 'whole' | ((object: KubeJson) => KubeJson);

/** What the archive saves of each kind. Of any other, it saves the metadata alone. */
const RULES: ReadonlyMap<string, Redaction> = new Map<string, Redaction>([
  ['pods', redactPod],
  ['nodes', 'whole'],
]);

type Rules = Pick<Saving, 'redacts' | 'isSealed'>;

function ruleFor(resource: Resource, { redacts, isSealed }: Rules): Redaction {
  if (isKind(resource, SECRETS)) return metadataAlone;
  // `restore` needs all of a Revision, and only a sealed copy is a safer place for it.
  if (isKind(resource, REVISIONS)) return isSealed ? metadataAlone : 'whole';
  return redacts ? (RULES.get(fullName(resource)) ?? metadataAlone) : 'whole';
}

/** How much of an object must be read for the archive. */
export function archivedForm(resource: Resource, rules: Rules): Form {
  return ruleFor(resource, rules) === metadataAlone ? 'metadata' : 'whole';
}

/** An object as the archive may hold it. */
export function redact(resource: Resource, raw: unknown, rules: Rules): { object: KubeJson; redacted: boolean } {
  const [whole, rule] = [withKind(resource, raw), ruleFor(resource, rules)];
  return rule === 'whole' ? { object: whole, redacted: false } : { object: rule(whole), redacted: true };
}

/** The items of a list lack their kind, and metadata that was asked for alone has a kind of its own. */
export function withKind(resource: Resource, raw: unknown): KubeJson {
  const { apiVersion: _apiVersion, kind: _kind, ...fields } = isRecord(raw) ? raw : {};
  return { apiVersion: apiVersionOf(resource), kind: resource.kind, ...fields };
}

/** An annotation can hold a copy of the whole object, so only its key is saved. */
export function metadataAlone({ apiVersion, kind, metadata }: KubeJson): KubeJson {
  const { annotations, managedFields: _managedFields, ...rest } = isRecord(metadata) ? metadata : {};
  return {
    apiVersion,
    kind,
    metadata: { ...rest, ...(isRecord(annotations) && { annotations: mapValues(annotations, () => '') }) },
  };
}
