import * as z from 'zod';
import { advice, bareCommand } from '../../base/advice.ts';
import type { Advice } from '../../base/advice.ts';
import { getOrAdd } from '../../base/collections.ts';
import { human, MINUTE } from '../../base/duration.ts';
import { listFew } from '../../base/few.ts';
import { shellWords, shorten } from '../../base/text.ts';
import { STUCK_NAMESPACE_HINT } from '../../cluster/finalizers.ts';
import { stateSchema } from '../../cluster/state.ts';
import type { Stuck } from '../../contract/survey.ts';
import { schemaOf } from '../../kube/objects/api.ts';
import type { k8s } from '../../kube/objects/api.ts';
import { listOf, optional, part } from '../../kube/objects/fields.ts';
import { metaSchema, qualifiedName } from '../../kube/objects/meta.ts';
import { parseOrFail } from '../../kube/objects/parse.ts';
import { CORE_SERVICES, NAMESPACES } from '../../kube/objects/resources.ts';
import type { Resource } from '../../kube/objects/resources.ts';
import type { ClusterReader } from '../../kube/reader.ts';

// What keeps a cluster from deleting things, or from accepting writes, until a person acts.

/** Emptying a Namespace takes as long as its pods take to stop. */
const HANGS_AFTER_MS = 10 * MINUTE;
const LONGEST_CAUSE = 300;

function outsideNamespaces(kind: string, group: string): Resource {
  return { kind, group, version: 'v1', plural: `${kind.toLowerCase()}s`, isNamespaced: false };
}

const API_SERVICES = outsideNamespaces('APIService', 'apiregistration.k8s.io');
const WEBHOOK_KINDS = ['Validating', 'Mutating'].map((sort) =>
  outsideNamespaces(`${sort}WebhookConfiguration`, 'admissionregistration.k8s.io'),
);

const text = optional(z.string());
const conditionedSchema = schemaOf<k8s.V1APIService>().object({
  metadata: metaSchema,
  status: part({ conditions: listOf(z.object({ type: z.string(), status: z.string(), reason: text, message: text })) }),
});
const webhooksSchema = schemaOf<k8s.V1ValidatingWebhookConfiguration>().object({
  metadata: metaSchema,
  webhooks: listOf(
    z.object({
      name: z.string(),
      failurePolicy: text,
      clientConfig: part({ service: optional(z.object({ namespace: z.string(), name: z.string() })) }),
    }),
  ),
});

/** Each is read by itself, so that one which may not be read hides no other. */
export const STUCK_FINDERS: readonly ((reader: ClusterReader) => Promise<Stuck[]>)[] = [
  findApisDown,
  ...WEBHOOK_KINDS.map((kind) => (reader: ClusterReader) => findDeadWebhooks(reader, kind)),
  findHangingNamespaces,
];

function orDelete({ kind }: Resource, name: string): Advice {
  return advice`If that was uninstalled, run: ${bareCommand(`kubectl delete ${shellWords(kind.toLowerCase(), name)}`)}`;
}

function findApisDown(reader: ClusterReader): Promise<Stuck[]> {
  return reader.list(API_SERVICES, {}, (raw): Stuck | undefined => {
    const { metadata, status } = parseOrFail(API_SERVICES, conditionedSchema, raw);
    const down = status.conditions.find(({ type, status: holds }) => type === 'Available' && holds !== 'True');
    if (!down) return undefined;
    return {
      kind: API_SERVICES.kind,
      name: metadata.name,
      why: `it is down, so no Namespace can finish deleting: ${shorten(down.message ?? down.reason ?? 'it gives no reason', LONGEST_CAUSE)}`,
      ...advice`Mend the add-on behind it. ${orDelete(API_SERVICES, metadata.name)}`,
    };
  });
}

async function findDeadWebhooks(reader: ClusterReader, resource: Resource): Promise<Stuck[]> {
  const services = new Map<string, Promise<unknown>>();
  const configurations = await reader.list(resource, {}, (raw) => parseOrFail(resource, webhooksSchema, raw));
  const findings = configurations.map(async ({ metadata, webhooks }): Promise<Stuck[]> => {
    const dead: string[] = [];
    for (const { name, failurePolicy, clientConfig } of webhooks) {
      const { service } = clientConfig;
      if (!service || failurePolicy === 'Ignore') continue;
      const found = await getOrAdd(services, qualifiedName(service), () => reader.get(CORE_SERVICES, service, 'stub'));
      if (found === undefined) dead.push(`${name} (${qualifiedName(service)})`);
    }
    const why = `it fails closed and has no Service, so every request that it covers is refused: ${listFew(dead)}`;
    const hint = advice`Install its add-on again. ${orDelete(resource, metadata.name)}`;
    return dead.length > 0 ? [{ kind: resource.kind, name: metadata.name, why, ...hint }] : [];
  });
  return (await Promise.all(findings)).flat();
}

function findHangingNamespaces(reader: ClusterReader): Promise<Stuck[]> {
  return reader.list(NAMESPACES, {}, (raw): Stuck | undefined => {
    const { metadata, status } = parseOrFail(NAMESPACES, conditionedSchema, raw);
    if (metadata.deletionTimestamp === undefined) return undefined;
    const forMs = reader.now - metadata.deletionTimestamp;
    const hasFailed = status.conditions.some(({ type, status: holds }) => type.endsWith('Failure') && holds === 'True');
    if (forMs < HANGS_AFTER_MS && !hasFailed) return undefined;
    const held = metadata.finalizers.length > 0 ? [`held by finalizers: ${metadata.finalizers.join(', ')}`] : [];
    const cause = [...held, ...parseOrFail(NAMESPACES, stateSchema, raw).waitsFor].join('; ');
    const why = `terminating for ${human(forMs)}; ${shorten(cause, LONGEST_CAUSE) || 'it does not say what it waits for'}`;
    return { kind: NAMESPACES.kind, name: metadata.name, why, hint: STUCK_NAMESPACE_HINT };
  });
}
