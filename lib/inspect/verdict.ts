import { isSelected } from '../base/match.ts';
import { scopeOf } from '../cluster/namespaces.ts';
import { whyOff } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import { guardsOf, keep, keptBy, rulesBehind } from '../collectors/verdict.ts';
import type { Guard, Keep, Verdict } from '../collectors/verdict.ts';
import type { Named } from '../kube/objects/meta.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { arbitrate } from '../plan/arbitrate.ts';
import type { Decision } from '../plan/decision.ts';
import { scanCluster } from '../plan/scan-cluster.ts';
import type { ScanResult } from '../plan/scan-cluster.ts';
import { namespaceGuards } from '../protections/scope.ts';
import type { ClusterSweep } from '../sweep/target.ts';

export interface ObjectName extends Named {
  resource: Resource;
}

/** What a sweep's collectors make of one object. */
export interface Judgement extends Pick<ScanResult, 'errors' | 'warnings'> {
  verdict: Verdict;
  /** For an object that stays: the reasons of the collectors besides the one that would take it first. */
  others?: readonly Guard[];
  /** The entries of `rules` that decided. */
  rules?: string[];
  /** Unset where no scan was needed, or none could judge it. */
  decision?: Decision | undefined;
}

/** By the scan that a sweep of the object's namespace makes. */
export async function verdictOn(
  object: ObjectName & { uid: string },
  { settings, collectors }: Pick<ClusterSweep, 'settings' | 'collectors'>,
  reader: ClusterReader,
  now: number,
): Promise<Judgement> {
  const { resource, uid } = object;
  const whyIdle = (each: CollectorName): Keep | undefined => whyOff(settings, each, reader.version);
  const active = collectors.filter((each) => !whyIdle(each));
  if (active.length === 0) {
    const verdict = keptBy(collectors.flatMap((each) => whyIdle(each)?.guards ?? []));
    return {
      verdict: verdict ?? keep('Disabled', `the policy names no ${resource.kind} for any collector`),
      errors: [],
      warnings: [],
    };
  }

  const within = scopeOf(resource, object);
  const namespaces = within === undefined ? undefined : [within];
  const { decisions, errors, warnings } = await scanCluster(reader, {
    settings,
    collectors: active,
    namespaces,
    onlyKind: resource,
    onlyUids: new Set([uid]),
    isDetailed: true,
    now,
  });
  const [decision] = arbitrate(decisions);
  if (decision) {
    // It stays only because every collector has a reason, so all are told.
    const { verdict } = decision;
    const guards = new Map(decisions.flatMap((each) => guardsOf(each.verdict)).map((guard) => [guard.message, guard]));
    for (const { message } of guardsOf(verdict)) guards.delete(message);
    const stays = verdict.decision === 'keep';
    const rules = (stays ? decisions : [decision]).flatMap((each) => rulesBehind(each) ?? []);
    return { verdict, others: stays ? [...guards.values()] : [], rules, decision, errors, warnings };
  }

  // A sweep does not even list a namespace that the policy leaves out.
  const isUnlisted = within !== undefined && !isSelected(settings.namespaces, within);
  const outOfScope = isUnlisted
    ? keptBy(namespaceGuards({ name: within, state: 'leftOut', marks: [] }, now))
    : undefined;
  if (outOfScope) return { verdict: outOfScope, errors, warnings: [] };
  return { verdict: keep('Unreadable', 'it, or something that a guard needs, could not be read'), errors, warnings };
}
