import pLimit from 'p-limit';
import type { DurationOrDisabled } from '../../base/duration.ts';
import { Failure, problemOf } from '../../base/errors.ts';
import type { Problem } from '../../base/problem.ts';
import { clusterId } from '../../contract/cluster.ts';
import type { Finding, Findings, Status } from '../../contract/status.ts';
import {
  ACCOUNT_STATUS_FOLDER,
  readStatuses,
  STATUS_FOLDER,
  statusKey,
  STATUSES_AT_ONCE,
  updateStatus,
} from '../../store/statuses.ts';
import type { Kept, StatusSubject } from '../../store/statuses.ts';
import type { Store } from '../../store/store.ts';
import type { ClusterSweep } from '../../sweep/target.ts';
import type { Run } from '../run.ts';
import { begin, conditionOf, finish, NEW_GENERATION, noteTurn, withStarvation } from './conditions.ts';
import type { Writer } from './conditions.ts';
import { softenFirstRefusal } from './first-refusal.ts';
import { isNewlyLeftOut, leaveOut } from './left-out.ts';
import { claimNews, endClaim, markSent, newsFor, queueNews } from './news.ts';
import type { SendAlert, Topics } from './news.ts';

interface Update {
  subject: StatusSubject;
  digest: string;
  context?: string | undefined;
  /** The cluster could not be described, so the overrides that match its tags or status are missing from `digest`. */
  isGuess?: boolean;
  isNarrowed?: boolean;
  /** Why it is left to another runner, if it is. */
  elsewhere?: string | undefined;
  remindAfter: DurationOrDisabled;
  findings: Findings;
}

/** Keeps one run's statuses. A failure here is reported, and stops no sweep: decisions never read a status. */
export class StatusKeeper {
  readonly errors: Problem[] = [];
  readonly warnings: Problem[] = [];
  readonly #store: Store;
  readonly #run: Run;
  /** By the status's key. */
  readonly #kept = new Map<string, Kept>();

  constructor(store: Store, run: Run) {
    this.#store = store;
    this.#run = run;
  }

  /** Before any cluster is swept, so that a run that dies never looks ready for settings that it did not finish. */
  async open(): Promise<void> {
    await pLimit(STATUSES_AT_ONCE).map(this.#run.sweeps, (sweep) => {
      const update = updateFor(sweep, {});
      // What fails here is tried again, and reported, when the run closes.
      return this.#update(update.subject, (stored) =>
        begin(stored, update.subject, digestOf(update, stored), this.#writer()),
      ).catch(() => {});
    });
  }

  /** As this run last read or wrote it. */
  statusOf(sweep: ClusterSweep): Status | undefined {
    return this.#kept.get(statusKey(subjectOf(sweep)))?.status;
  }

  /** `findings` are in the order of the run's sweeps. */
  async close(findings: readonly Findings[], topics: Topics): Promise<void> {
    const names = [...topics.keys()];
    const keys = await this.#storedKeys();
    const updates = [
      ...this.#run.sweeps.map((sweep, at) => updateFor(sweep, findings[at] ?? {})),
      ...this.#accountUpdates(new Set(keys)),
    ];
    const statuses = await this.#forEach(updates, (update) =>
      this.#update(update.subject, (stored) => {
        const [digest, writer] = [digestOf(update, stored), { ...this.#writer(), context: update.context }];
        const begun = begin(stored, update.subject, digest, writer);
        const { isNarrowed = false, elsewhere, remindAfter } = update;
        // The other runner may keep its status here too, so this run only ends what it began itself.
        if (elsewhere) return begun.observedGeneration < begun.generation ? leaveOut(begun, writer, elsewhere) : begun;
        const found = softenFirstRefusal(update.findings, begun);
        const noted = update.subject.kind === 'Cluster' ? noteTurn(begun, found, isNarrowed, writer) : begun;
        const finished = finish(noted, digest, isNarrowed ? found : withStarvation(found, noted), writer);
        return names.length > 0 ? claimNews(queueNews(finished, names, remindAfter, writer), names, writer) : finished;
      }),
    );
    const unfinished = statuses
      .filter((status) => conditionOf(status, 'Ready')?.reason === NEW_GENERATION)
      .map(({ name }) => name);
    // Whoever narrowed a run by hand knows that it was not whole.
    if (unfinished.length > 0 && !(this.#run.isByHand && this.#run.isNarrowed)) {
      const which = unfinished.length > 10 ? `${unfinished.length} clusters` : unfinished.join(', ');
      this.warnings.push({
        message: `Ready stays Unknown (${NEW_GENERATION}) for ${which}: no whole run has finished with the new settings`,
        hint: 'This is usual after a run that was narrowed, or that only planned. The next whole run clears it.',
      });
    }
    await this.#alert(
      statuses.filter(({ claim }) => claim?.runId === this.#run.runId),
      topics,
    );
    if (this.#run.discovery?.hasAllAccounts) await this.#leaveOut(keys.filter((key) => !this.#kept.has(key)));
  }

  /** Those that may be an account's, or belong to something that has left the fleet. */
  async #storedKeys(): Promise<string[]> {
    const { accounts, discovery } = this.#run;
    if (accounts.length === 0 && !discovery?.hasAllAccounts) return [];
    const folder = discovery?.hasAllAccounts ? STATUS_FOLDER : ACCOUNT_STATUS_FOLDER;
    return (await this.#forEach([folder], (each) => this.#store.list(each))).flat();
  }

  /** A status that cannot be read is no failure of this run, which does not sweep its subject. */
  async #leaveOut(keys: readonly string[]): Promise<void> {
    const { statuses } = await readStatuses(this.#store, keys);
    await this.#forEach(
      statuses.filter((status) => isNewlyLeftOut(status, this.#run)),
      (status) => this.#update(status, (stored = status) => leaveOut(stored, this.#writer())),
    );
  }

  async #update(subject: StatusSubject, change: (stored: Status | undefined) => Status): Promise<Status> {
    const key = statusKey(subject);
    const kept = await updateStatus(this.#store, subject, change, this.#kept.get(key));
    this.#kept.set(key, kept);
    if (kept.setAside)
      this.warnings.push({
        message: `${key} in the store was damaged, so that status starts again; the file is kept as ${kept.setAside}`,
        hint: 'Look for whatever else writes to the store.',
      });
    return kept.status;
  }

  #writer(): Writer {
    const { runId, startedAt, discovery } = this.#run;
    return { runId, startedAt, now: new Date().toISOString(), isByContext: discovery ? undefined : true };
  }

  /**
   * What a topic did not take is sent by the next run. What one took is noted at once, or another that hangs until the
   * run is over would have it told again on every run.
   */
  async #alert(claimed: readonly Status[], topics: Topics): Promise<void> {
    let sending = topics.size;
    const tell = async ([topic, send]: [string, SendAlert]): Promise<void> => {
      const news = claimed.flatMap((status) => newsFor(topic, status) ?? []);
      const isSent =
        news.length > 0 &&
        (await send(news, this.#run).then(
          () => true,
          (error: unknown) => (this.errors.push(problemOf(error)), false),
        ));
      const isLast = (sending -= 1) === 0;
      await this.#forEach(claimed, (status) =>
        this.#update(status, (stored = status) => {
          const sent = isSent && newsFor(topic, status);
          const noted = sent ? markSent(stored, topic, sent) : stored;
          return isLast ? endClaim(noted, this.#run) : noted;
        }),
      );
    };
    await Promise.all([...topics].map(tell));
  }

  /** An account gets a status when it first cannot be entered, and keeps it from then on. */
  #accountUpdates(known: ReadonlySet<string>): Update[] {
    const remindAfter = this.#run.alerts?.remindAfter ?? 'disabled';
    return this.#run.accounts.flatMap(({ id, failures }) => {
      const subject: StatusSubject = { kind: 'Account', id, name: id };
      return failures.length > 0 || known.has(statusKey(subject))
        ? [{ subject, digest: '', remindAfter, findings: accountFindings(failures) }]
        : [];
    });
  }

  async #forEach<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
    const failures: unknown[] = [];
    const done = await pLimit(STATUSES_AT_ONCE).map(items, (item) =>
      work(item).then(
        (result) => [result],
        (error: unknown) => {
          failures.push(error);
          return [];
        },
      ),
    );
    if (failures.length > 0)
      this.errors.push(problemOf(Failure.within(`status could not be kept (${failures.length} failed)`, failures[0])));
    return done.flat();
  }
}

function subjectOf({ target: { identity } }: ClusterSweep): StatusSubject {
  return { kind: 'Cluster', id: clusterId(identity), name: identity.name };
}

function updateFor(sweep: ClusterSweep, findings: Findings): Update {
  const { target, settings, policyDigest, isNarrowed } = sweep;
  return {
    subject: subjectOf(sweep),
    digest: policyDigest,
    context: target.identity.context,
    isGuess: target.failure !== undefined && target.identity.status === undefined,
    isNarrowed,
    elsewhere: target.isElsewhere ? target.skip : undefined,
    remindAfter: settings.alerts.remindAfter,
    findings,
  };
}

function digestOf({ digest, isGuess }: Update, stored: Status | undefined): string {
  return isGuess && stored ? stored.settingsDigest : digest;
}

function accountFindings([failure, ...others]: readonly Failure[]): Findings {
  const fine = (reason: string): Finding => ({ status: 'True', reason, message: '' });
  if (!failure) return { Reachable: fine('Answered'), Authorized: fine('Allowed'), Swept: fine('Listed') };
  const message = failure.message + (others.length > 0 ? ` (and ${others.length} more in the run's report)` : '');
  const failed = (reason: string): Finding => ({ status: 'False', reason, ...problemOf(failure), message });
  return {
    Reachable: failure.kind === 'unreachable' ? failed('Unreachable') : fine('Answered'),
    Authorized: failure.kind === 'denied' ? failed('Denied') : undefined,
    Swept: failed('Failed'),
  };
}
