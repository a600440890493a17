import { SERVING } from '../../kube/objects/knative.ts';
import type { Revision } from '../../kube/objects/knative.ts';
import { qualifiedName } from '../../kube/objects/meta.ts';
import { keep, keptBy } from '../verdict.ts';
import { autoscalerGuards } from './autoscaler.ts';
import { familyOf } from './family.ts';
import type { Surroundings } from './family.ts';
import { inUseGuards } from './in-use.ts';
import type { Strategy } from './in-use.ts';
import { judgeByLastPinned } from './last-pinned.ts';
import type { RevisionVerdict } from './reasons.ts';
import type { Retention } from './retention.ts';
import { judgeByRoutingState } from './routing-state.ts';
import type { RevisionSettings } from './settings.ts';

/** The policy's settings, with the cluster's `config-gc` and the defaults filled in. */
export type RevisionRules = Retention & Pick<RevisionSettings, 'strategy' | 'keepRunning'>;

/** Gives a verdict on each of `family`: all the Revisions of one Configuration. */
export function judgeRevisions(
  family: readonly Revision[],
  surroundings: Surroundings,
  rules: RevisionRules,
  now: number,
): Map<Revision, RevisionVerdict> {
  const keepAll = (verdict: RevisionVerdict): Map<Revision, RevisionVerdict> =>
    new Map(family.map((revision) => [revision, verdict]));
  const configuration = family[0] && surroundings.configurations.get(familyOf(family[0]));
  if (!configuration) return keepAll(keep('NoConfiguration', 'it has no Configuration'));
  const { metadata, status } = configuration;
  if (status.observedGeneration < metadata.generation) {
    const message = `Configuration ${metadata.name} is at generation ${metadata.generation}, and Knative has seen ${status.observedGeneration}`;
    return keepAll(keep('ConfigurationBehind', message));
  }

  const strategy = strategyFor(family, rules);
  const present = family.filter((revision) => revision.metadata.deletionTimestamp === undefined);
  const inUse = new Map<Revision, RevisionVerdict>();
  for (const revision of present) {
    const autoscaler = rules.keepRunning ? surroundings.autoscalers.get(qualifiedName(revision.metadata)) : undefined;
    const kept = keptBy([
      ...inUseGuards(revision, configuration, surroundings, strategy),
      ...autoscalerGuards(autoscaler, now),
    ]);
    if (kept) inUse.set(revision, kept);
  }

  const idle = present.filter((revision) => !inUse.has(revision));
  const byRetention =
    strategy === 'routingState'
      ? judgeByRoutingState(idle, rules, now)
      : judgeByLastPinned(present, rules.lastPinned, now);
  const leaving = keep('BeingDeleted', 'it is already being deleted');
  return new Map(family.map((revision) => [revision, inUse.get(revision) ?? byRetention.get(revision) ?? leaving]));
}

function strategyFor(family: readonly Revision[], { strategy }: RevisionRules): Strategy {
  if (strategy !== 'auto') return strategy;
  return family.some(({ metadata }) => SERVING.routingState in metadata.labels) ? 'routingState' : 'lastPinned';
}
