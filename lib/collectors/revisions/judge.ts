import { SERVING } from '../../kube/objects/knative.ts';
import type { Revision } from '../../kube/objects/knative.ts';
import { qualifiedName } from '../../kube/objects/meta.ts';
import { change, keep, keptBy } from '../verdict.ts';
import { readExtensions } from './annotations.ts';
import { familyAmong, oldestFirst } from './family.ts';
import type { Surroundings } from './family.ts';
import { inUseGuards } from './in-use.ts';
import { keepMore } from './keep-more.ts';
import { judgeByLastPinned, lastPinnedTime } from './last-pinned.ts';
import type { RevisionGuard, RevisionVerdict } from './reasons.ts';
import { floorOf } from './retention.ts';
import type { Retention, Strategy } from './retention.ts';
import { judgeByRoutingState, lastActiveTime } from './routing-state.ts';
import type { RevisionSettings } from './settings.ts';
import { blockIfStillRunning } from './still-running.ts';

/** The policy's settings, with the cluster's `config-gc` and the defaults filled in. */
export type RevisionRules = Retention & Pick<RevisionSettings, 'strategy'>;

type Verdicts = Map<Revision, RevisionVerdict>;

/** Gives a verdict on each of `revisions`: all those of one Configuration. */
export function judgeRevisions(
  revisions: readonly Revision[],
  surroundings: Surroundings,
  rules: RevisionRules,
  now: number,
): Verdicts {
  const keepAll = (verdict: RevisionVerdict): Verdicts => new Map(revisions.map((revision) => [revision, verdict]));
  const family = familyAmong(revisions, surroundings);
  if (!family) return keepAll(keep('NoConfiguration', 'it has no Configuration'));
  const { metadata, status } = family.configuration;
  if (status.observedGeneration < metadata.generation) {
    const message = `Configuration ${metadata.name} is at generation ${metadata.generation}, and Knative has seen ${status.observedGeneration}`;
    return keepAll(keep('ConfigurationBehind', message));
  }

  const strategy = strategyFor(revisions, rules);
  const { granted: extensions, unreadable } = readExtensions(family, rules, strategy);
  const doubts = unreadable.map(({ message }): RevisionGuard => ({ reason: 'UnreadableRetention', message }));
  const present = revisions.filter((revision) => revision.metadata.deletionTimestamp === undefined);

  const inUse: Verdicts = new Map();
  const onlyRunning = new Map<Revision, RevisionGuard>();
  for (const revision of present) {
    const guards = [...inUseGuards(revision, family.configuration, surroundings, strategy, now), ...doubts];
    const running = surroundings.running.get(qualifiedName(revision.metadata));
    const kept = keptBy(running ? [...guards, running] : guards);
    if (kept) inUse.set(revision, kept);
    if (running && guards.length === 0) onlyRunning.set(revision, running);
  }

  const judgeIdle = (idle: readonly Revision[]): Verdicts => {
    const [byPolicy, timeOf] =
      strategy === 'routingState'
        ? [judgeByRoutingState(idle, rules, now), lastActiveTime]
        : [judgeByLastPinned(present, rules.lastPinned, now), lastPinnedTime];
    return extensions.length > 0 ? keepMore(byPolicy, oldestFirst(idle, timeOf), extensions, rules, now) : byPolicy;
  };
  const idle = present.filter((revision) => !inUse.has(revision));
  const byRetention = judgeIdle(idle);

  const onceStopped = onlyRunning.size > 0 ? judgeIdle([...idle, ...onlyRunning.keys()]) : byRetention;
  const retained = { floor: floorOf(rules, strategy), extensions };
  for (const [revision, running] of onlyRunning) {
    const wanted = onceStopped.get(revision);
    const blocked = wanted?.decision === 'change' && blockIfStillRunning(revision, running, wanted, retained, now);
    if (blocked) inUse.set(revision, blocked);
  }

  return new Map(
    revisions.map((revision) => [revision, inUse.get(revision) ?? byRetention.get(revision) ?? leaving(revision)]),
  );
}

/** For a Revision that is terminating. The protections turn this verdict into `BeingDeleted` or `StuckDeleting`. */
function leaving({ metadata: { deletionTimestamp } }: Revision): RevisionVerdict {
  if (deletionTimestamp === undefined) return keep('Unreadable', 'no rule judged it');
  return change('delete', 'StaleRevision', 'it is already being deleted', deletionTimestamp);
}

export function strategyFor(revisions: readonly Revision[], { strategy }: Pick<RevisionRules, 'strategy'>): Strategy {
  if (strategy !== 'auto') return strategy;
  return revisions.some(({ metadata }) => SERVING.routingState in metadata.labels) ? 'routingState' : 'lastPinned';
}
