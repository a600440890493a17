import { hasAll, matchesAny } from '../../base/match.ts';
import { controllerOf } from '../../kube/objects/meta.ts';
import type { Meta, OwnerReference } from '../../kube/objects/meta.ts';
import { apiVersionOf, isKind, NAMESPACES, PODS } from '../../kube/objects/resources.ts';
import type { Resource } from '../../kube/objects/resources.ts';
import { memberOf } from '../newest.ts';
import type { Member } from '../newest.ts';
import { doubt, keep } from '../verdict.ts';
import type { Keep } from '../verdict.ts';
import type { CompiledRule } from './compile.ts';

/** With its place in the policy's list. */
export type NumberedRule = CompiledRule & { entry: number };

export interface RuleInput {
  resource: Resource;
  metadata: Meta;
  /** What expressions are given. */
  object: object;
}

/** What a rule makes of an object that it selects. */
export interface Selected {
  since: number;
  /** Set where the rule keeps the newest. */
  member: Member | undefined;
}

/** The same from a list, whose items lack their kind, and from a dump, which may lack `managedFields`. */
export function ruleInputOf(resource: Resource, metadata: Meta, raw: unknown): RuleInput {
  const { metadata: whole, ...rest }: { metadata?: object } = { ...(typeof raw === 'object' && raw) };
  const shown = Object.fromEntries(Object.entries(whole ?? {}).filter(([key]) => key !== 'managedFields'));
  const object = { ...rest, apiVersion: apiVersionOf(resource), kind: resource.kind, metadata: shown };
  return { resource, metadata, object };
}

/** The object's controller, where none of the rules may take what that kind controls. */
export function controllerOutside(listed: RuleInput, rules: readonly CompiledRule[]): OwnerReference | undefined {
  return rules.some((rule) => takesOwner(listed, rule)) ? undefined : controllerOf(listed.metadata);
}

function takesOwner({ resource, metadata }: RuleInput, { ownerKinds }: CompiledRule): boolean {
  const kinds = ownerKinds ?? (isKind(resource, PODS) ? ['*'] : ['None']);
  return matchesAny(kinds, controllerOf(metadata)?.kind ?? 'None');
}

/** Whether a rule selects an object, whatever its age. */
export function select(
  listed: RuleInput,
  rule: CompiledRule,
  now: number,
): Selected | Keep<'NotSelected' | 'RuleFailed' | 'Ungrouped'> {
  const { resource, metadata, object } = listed;
  const { name, namespaces, labels = {}, per } = rule;
  const passesOver = (key: string): Keep<'NotSelected'> =>
    keep('NotSelected', `rule ${name} does not select it, by its ${key}`);
  const failed = (key: string, fault: string): Keep<'RuleFailed'> =>
    doubt(
      'RuleFailed',
      `rule ${name}, in its ${key}: ${fault}`,
      `Mend rule ${name}. Where a field can be absent, test it first with has().`,
    );

  const namespace = isKind(resource, NAMESPACES) ? metadata.name : metadata.namespace;
  if (namespace === undefined ? !namespaces.includes('*') : !matchesAny(namespaces, namespace))
    return passesOver('namespaces');
  if (!hasAll(labels, metadata.labels)) return passesOver('labels');
  if (!takesOwner(listed, rule)) return passesOver('ownerKinds');
  const when = rule.when?.(object, now) ?? { value: true };
  if ('fault' in when) return failed('when', when.fault);
  if (!when.value) return passesOver('when');
  const since = rule.since?.(object, now) ?? { value: metadata.creationTimestamp };
  if ('fault' in since) return failed('since', since.fault);

  const group = groupKeyOf(metadata, per);
  if (group === undefined) {
    return doubt(
      'Ungrouped',
      `rule ${name} groups by ${per === 'owner' ? 'owner, and it has none' : `the label ${per}, which it lacks`}`,
      `Narrow rule ${name} to the objects that have what its per names, or change its per.`,
    );
  }
  return { since: since.value, member: rule.keep ? memberOf(metadata, group, since.value) : undefined };
}

function groupKeyOf(metadata: Meta, per: string | undefined): string | undefined {
  if (per === undefined) return '';
  if (per === 'owner') return (controllerOf(metadata) ?? metadata.ownerReferences[0])?.uid;
  return Object.hasOwn(metadata.labels, per) ? metadata.labels[per] : undefined;
}
