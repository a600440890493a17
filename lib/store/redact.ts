import { isRecord, mapValues } from '../base/collections.ts';
import { apiVersionOf, fullName } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { Form } from '../kube/wire.ts';
import { redactPod } from './redact-pod.ts';

type KubeJson = Record<string, unknown>;
type Rule = 'whole' | ((object: KubeJson) => KubeJson);

/** What the archive saves of each kind. Of any other, it saves the metadata alone. */
const RULES: ReadonlyMap<string, Rule> = new Map<string, Rule>([
  ['pods', redactPod],
  ['nodes', 'whole'],
  // `restore` needs all of it.
  ['revisions.serving.knative.dev', 'whole'],
]);

function ruleFor(resource: Resource, redacts: boolean): Rule {
  const name = fullName(resource);
  return redacts || name === 'secrets' ? (RULES.get(name) ?? metadataAlone) : 'whole';
}

/** How much of an object must be read for the archive. */
export function archivedForm(resource: Resource, redacts: boolean): Form {
  return ruleFor(resource, redacts) === metadataAlone ? 'metadata' : 'whole';
}

/** An object as the archive may hold it. `redacts` is `archive.redact`. */
export function redact(resource: Resource, raw: unknown, redacts: boolean): { object: KubeJson; redacted: boolean } {
  // The items of a list lack their kind, and metadata that was asked for alone has a kind of its own.
  const { apiVersion: _apiVersion, kind: _kind, ...fields } = isRecord(raw) ? raw : {};
  const whole = { apiVersion: apiVersionOf(resource), kind: resource.kind, ...fields };
  const rule = ruleFor(resource, redacts);
  return rule === 'whole' ? { object: whole, redacted: false } : { object: rule(whole), redacted: true };
}

/** An annotation can hold a copy of the whole object, so only its key is saved. */
function metadataAlone({ apiVersion, kind, metadata }: KubeJson): KubeJson {
  const { annotations, managedFields: _managedFields, ...rest } = isRecord(metadata) ? metadata : {};
  return {
    apiVersion,
    kind,
    metadata: { ...rest, ...(isRecord(annotations) && { annotations: mapValues(annotations, () => '') }) },
  };
}
