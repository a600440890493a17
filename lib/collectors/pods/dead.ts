import { human } from '../../base/duration.ts';
import type { DurationOrDisabled } from '../../base/duration.ts';
import { hasAll, matchesAny } from '../../base/match.ts';
import { isAddOnGroup } from '../../kube/objects/kinds.ts';
import { controllerOf, isTrue, kindOf } from '../../kube/objects/meta.ts';
import type { Pod } from '../../kube/objects/pod.ts';
import { change, keep } from '../verdict.ts';
import { causeOfEnd } from './cause.ts';
import type { PodFacts } from './facts.ts';
import type { PodReason, PodVerdict } from './reasons.ts';
import type { DeadSettings } from './settings.ts';

/** Why the policy collects a pod, and how long after its end. */
interface DeadMatch {
  reason: PodReason;
  after: DurationOrDisabled;
  /** The key that `after` came from. */
  setting: string;
  why: string | undefined;
}

const LONGEST_QUOTE = 200;

/**
 * An add-on's controller may keep its record in its pods, and run one again that it finds missing. `pods.dead.ownerKinds` and
 * `pods.dead.rules` are the user's word that it does not.
 */
export function waitsForOwner(pod: Pod, settings: DeadSettings): boolean {
  const controller = controllerOf(pod.metadata);
  const isAddOn = controller !== undefined && isAddOnGroup(kindOf(controller).group);
  return isAddOn && !matchesAny(settings.ownerKinds, pod.ownerKind) && !matchByRule(pod, settings);
}

/** For a pod that has ended, and has not been deleted. */
export function judgeDeadPod(pod: Pod, settings: DeadSettings, { now, runningOwner }: PodFacts): PodVerdict {
  const match = matchByRule(pod, settings) ?? matchByDefault(pod, settings);
  if (!match) {
    const facts = `phase ${pod.phase}, reason ${pod.reason ?? 'none'}, owner kind ${pod.ownerKind}`;
    return keep('NoRuleMatches', `nothing in pods.dead matches it (${facts})`);
  }
  const { reason, after, setting, why } = match;
  if (after === 'disabled') return keep('Disabled', `${setting} is disabled`);

  const end = endOf(pod);
  const story = `${reason === 'Evicted' ? 'evicted' : 'ended'} ${human(now - end)} ago`;
  if (now - end <= after.ms)
    return keep('RecentlyEnded', `${story}; ${setting} is ${after.toString()}`, end + after.ms);
  if (runningOwner)
    return keep('OwnerRunning', `${story}, but ${runningOwner} has not finished, and may run it again if it is gone`);
  return change('delete', reason, why ? `${story}: ${why}` : story, end, end + after.ms, causeOfEnd(pod));
}

function matchByRule(pod: Pod, { rules, after }: DeadSettings): DeadMatch | undefined {
  const at = rules.findIndex(
    ({ namespaces, labels = {}, phase, ownerKinds }) =>
      (!namespaces || matchesAny(namespaces, pod.metadata.namespace ?? '')) &&
      (!ownerKinds || matchesAny(ownerKinds, pod.ownerKind)) &&
      (!phase || phase === pod.phase) &&
      hasAll(labels, pod.metadata.labels),
  );
  const rule = rules[at];
  if (!rule) return undefined;
  const key = `pods.dead.rules[${at}]`;
  const setting = rule.after ? `${key}.after` : 'pods.dead.after';
  return { reason: 'Rule', after: rule.after ?? after, setting, why: `matches ${key}` };
}

function matchByDefault(pod: Pod, { reasons, disrupted, ownerKinds, after }: DeadSettings): DeadMatch | undefined {
  const match = (reason: PodReason, why?: string): DeadMatch => ({ reason, after, setting: 'pods.dead.after', why });
  if (pod.reason && matchesAny(reasons, pod.reason)) {
    const quote = pod.message?.trim().slice(0, LONGEST_QUOTE);
    if (pod.reason.includes('Evicted')) return match('Evicted', quote);
    return match('DeadReason', quote ? `${pod.reason}: ${quote}` : pod.reason);
  }
  if (disrupted && isTrue(pod.conditions, 'DisruptionTarget')) return match('Disrupted', 'it was a disruption target');
  if (matchesAny(ownerKinds, pod.ownerKind)) return match('OwnerKind', `${pod.phase}, owner kind ${pod.ownerKind}`);
  return undefined;
}

/** The latest container finish or condition change, else the start, else the creation. */
function endOf(pod: Pod): number {
  const changes = pod.conditions.flatMap(({ lastTransitionTime }) => lastTransitionTime ?? []);
  // Runtimes write the epoch for a finish that they did not see.
  const times = [...pod.containerFinishes, ...changes].filter((time) => time > 0);
  return times.length > 0 ? Math.max(...times) : (pod.startTime ?? pod.metadata.creationTimestamp);
}
