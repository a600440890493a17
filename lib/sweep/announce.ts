import { dueDraft, sweptDrafts } from '../apply/events/drafts.ts';
import { EventWriter, MOST_EVENTS } from '../apply/events/writer.ts';
import type { WriterOptions } from '../apply/events/writer.ts';
import type { Execution } from '../apply/executor.ts';
import { LeaseHeld } from '../apply/lease.ts';
import { advice, command } from '../base/advice.ts';
import { Failure, problemOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import { Paused } from '../base/stop.ts';
import { thawAfter } from '../config/calendar.ts';
import type { Choice } from '../plan/choose.ts';
import type { Decision } from '../plan/decision.ts';
import { findDue } from '../plan/forecast/due.ts';
import { Upcoming } from '../plan/forecast/upcoming.ts';
import type { ClusterSweep, Connection } from './target.ts';

/** What a sweep found and did. */
export interface FinishedSweep {
  /** Tells this sweep from another of the same run and cluster. */
  sweepId: string;
  litter: readonly Decision[];
  choice: Choice;
  /** Unset where there was nothing to change. */
  execution: Execution | undefined;
  upcoming: Upcoming | undefined;
}

/** Where a scan notes what falls due. Undefined where this sweep gives no notices. */
export function upcomingFor(
  { mode, settings: { events, freeze } }: Pick<ClusterSweep, 'mode' | 'settings'>,
  now: number,
): Upcoming | undefined {
  if (mode !== 'apply' || !events.enabled || events.notice === 'disabled') return undefined;
  // A frozen run gives no notices, so the runs before a freeze give them for all of it.
  const horizon = now + events.notice.ms;
  return new Upcoming(thawAfter(freeze, horizon) ?? horizon);
}

/** Creates the Events of an apply whose changes are over. It gives warnings, and never fails the sweep. */
export async function announce(
  { settings, collectors, namespaces }: ClusterSweep,
  { client, reader }: Connection,
  finished: FinishedSweep,
  options: Pick<WriterOptions, 'runId' | 'paused' | 'stop'>,
): Promise<Problem[]> {
  const { sweepId, litter, execution, upcoming } = finished;
  const writer = new EventWriter({ ...options, client, clock: () => reader.clock() });
  const warnings: (Problem | undefined)[] = [];

  const taken = [...(execution?.results ?? [])].flatMap(([each, { outcome }]) => (outcome === 'applied' ? each : []));
  const untold = await writer.create(sweptDrafts(taken, options.runId, sweepId));
  if (untold > 0) {
    warnings.push({
      message: `${untold} more workloads got no Swept Event, since a run creates at most ${MOST_EVENTS} in a cluster`,
      ...advice`The report lists all that went, and so does ${command('kubesweep history')}.`,
    });
  }

  if (upcoming && willGoOn(finished)) {
    const { waiting, dropped } = upcoming.take();
    // What another collector takes now is past any notice.
    const past = new Set(litter.filter(({ isTrial }) => !isTrial).map(({ uid }) => uid));
    const { due, errors } = await findDue(
      reader.until(options.stop),
      waiting.filter(({ uid }) => !past.has(uid)),
      { settings, collectors, namespaces, now: upcoming.horizon },
    );
    if (errors.length > 0) warnings.push(problemOf(Failure.within('some SweepDue Events may be missing', errors[0])));
    const drafts = due.flatMap(({ object, at }) => {
      const thaw = thawAfter(settings.freeze, at);
      return thaw === undefined ? [] : dueDraft({ object, at: thaw });
    });
    const unwarned = dropped + (await writer.create(drafts));
    if (unwarned > 0) {
      warnings.push({
        message: `up to ${unwarned} more objects fall due and got no SweepDue Event, since a run creates at most ${MOST_EVENTS} in a cluster`,
        hint: 'Later runs go on with them. If this lasts, shorten events.notice.',
      });
    }
  }
  return [...warnings, writer.warning].filter((warning) => warning !== undefined);
}

/** A sweep that may change nothing cannot say what will go. One that finds the Lease taken leaves that to its holder. */
function willGoOn({ choice, execution }: FinishedSweep): boolean {
  const isHalted = execution?.errors.some((error) => error instanceof Paused || error instanceof LeaseHeld);
  return choice.cap > 0 && choice.errors.length === 0 && !isHalted;
}
