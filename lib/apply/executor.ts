import pLimit from 'p-limit';
import { abortAfter, anyOf, FINISHED, untilAborted, withGrace } from '../base/abort.ts';
import { advice, command } from '../base/advice.ts';
import type { Cached } from '../base/cached.ts';
import { SECOND } from '../base/duration.ts';
import { Failure, messageOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import { FreezeBegan, Paused } from '../base/stop.ts';
import { holding, STUCK_FINALIZER_HINT } from '../cluster/finalizers.ts';
import type { Limits } from '../config/schema.ts';
import { isConflict, isObjectMissing, isRefusedByBudget } from '../kube/api-error.ts';
import { TooSlow } from '../kube/client.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Result } from '../plan/actions.ts';
import type { Choice } from '../plan/choose.ts';
import type { Candidate, Case } from '../plan/decision.ts';
import type { ArchivedOutcome } from '../store/archive-format.ts';
import { Batches, hasContentsToCopy } from './batches.ts';
import type { Archiving } from './batches.ts';
import { Dispatcher } from './dispatch.ts';
import { Overtaken, Unconfirmable, WriteGate } from './gate.ts';
import type { Permission } from './gate.ts';
import { Lease } from './lease.ts';
import { NotCopied } from './namespace-copy.ts';
import { createPacer } from './pacer.ts';
import type { Pacer } from './pacer.ts';
import { requestFor } from './requests.ts';
import type { WriteGroup } from './write-group.ts';

export interface ExecutorOptions {
  client: KubeClient;
  /** The API server's. */
  clock: () => number;
  limits: Limits;
  /** Who we are in the Lease. */
  holder: string;
  archiving: Archiving | undefined;
  paused: Cached<boolean> | undefined;
  /** No write starts from then on, by `clock`. */
  freezesAt?: number | undefined;
  /** No write starts after this. Those in flight get `graceMs` more, and winding up as much again. */
  stop: AbortSignal;
  graceMs: number;
  onSettled: (candidate: Candidate, result: Result) => void;
}

export interface Execution {
  /** For each candidate that had a turn. */
  results: Map<Candidate, Result>;
  /** A `Paused` among them is no failure. */
  errors: unknown[];
  warnings: Problem[];
}

const LONGEST_RELEASE_MS = 10 * SECOND;
/** The server tells its time in whole seconds, and a relay may take two more to send a write on. */
const CLOCK_DOUBT_MS = 4 * SECOND;

const BUDGET_HINT = advice`Its workload has too few healthy pods to lose one, or two budgets cover it: see ${command('kubectl get poddisruptionbudgets')} in its namespace. Mend what makes the pod fail. The next run asks again.`;

const NO_CASES: readonly Case[] = [];
const APPLIED: Result = { outcome: 'applied' };
const GONE: Result = { outcome: 'gone' };
const CHANGED: Result = { outcome: 'changed', detail: 'it changed after it was judged' };
const NOT_TRIED: Result = { outcome: 'deferred', detail: 'not tried, since the writes before it failed' };

/** Makes every change that a sweep makes. */
export class Executor {
  readonly #options: ExecutorOptions;
  readonly #halting = new AbortController();
  readonly #halt: AbortSignal;
  readonly #inFlight: AbortSignal;
  readonly #windUp: AbortSignal;
  readonly #pace: Pacer;
  readonly #lease: Lease;
  /** What every write rests on: we hold the Lease, and are neither paused nor frozen. */
  readonly #permission: Permission;
  readonly #errors = new Set<unknown>();
  /** So that no copy grows old while its Namespace waits for others. */
  readonly #oneNamespaceAtATime = pLimit(1);

  constructor(options: ExecutorOptions) {
    const { client, holder, clock, limits, paused, freezesAt = Infinity, stop, graceMs } = options;
    this.#options = options;
    this.#halt = anyOf(stop, this.#halting.signal);
    this.#inFlight = anyOf(withGrace(this.#halt, graceMs));
    this.#windUp = anyOf(withGrace(stop, 2 * graceMs));
    this.#pace = createPacer(limits, this.#halt);
    this.#lease = new Lease(client, holder, clock, (error) => this.#halting.abort(error));
    this.#permission = {
      facts: paused ? [this.#lease.held, paused] : [this.#lease.held],
      check: () => {
        // A pause is no objection to one change: it halts them all.
        if (paused?.value) this.#halting.abort(new Paused());
        if (clock() + CLOCK_DOUBT_MS >= freezesAt) this.#halting.abort(new FreezeBegan());
      },
    };
  }

  async run({ queue, cap }: Pick<Choice, 'queue' | 'cap'>): Promise<Execution> {
    const { archiving, limits, onSettled } = this.#options;
    const dispatcher = new Dispatcher(queue, cap, limits.concurrency);
    const batches = archiving && new Batches(archiving, () => dispatcher.admitted);
    const results = new Map<Candidate, Result>();
    const recordings: Promise<unknown>[] = [];
    const record = (recording: Promise<void> | undefined): void => {
      if (recording)
        recordings.push(untilAborted(recording, this.#windUp).catch((error: unknown) => this.#errors.add(error)));
    };

    let warnings: Problem[];
    try {
      await this.#begin().catch((error: unknown) => this.#halting.abort(error));
      await dispatcher.run(async (candidate, group) => {
        const change = (): Promise<Result> => this.#saveAndWrite(candidate, group, batches);
        const inTurn = (): Promise<Result> =>
          hasContentsToCopy(candidate) ? this.#oneNamespaceAtATime(change) : change();
        const result = group.isStopped ? NOT_TRIED : await inTurn();
        results.set(candidate, result);
        candidate.cases = NO_CASES;
        onSettled(candidate, result);
        record(batches?.settle(candidate, result));
        return usesUpCap(result);
      });
    } finally {
      // Nothing may be written once the Lease is given up, even if the dispatcher ended by a fault of ours.
      this.#halting.abort(FINISHED);
      record(batches?.close());
      [warnings] = await Promise.all([this.#release(), Promise.all(recordings)]);
    }
    if (this.#halt.reason instanceof FreezeBegan && this.#errors.delete(this.#halt.reason))
      warnings.push({ message: 'a freeze began during the sweep, so the rest is deferred until it ends' });
    return {
      results,
      errors: [...this.#errors, ...dispatcher.groups.flatMap(failureOf)],
      warnings: [...this.#lease.warnings, ...warnings],
    };
  }

  async #begin(): Promise<void> {
    this.#halt.throwIfAborted();
    const { paused } = this.#options;
    if (paused && (await untilAborted(paused.current(), this.#halt))) throw new Paused();
    await this.#lease.acquire();
  }

  async #release(): Promise<Problem[]> {
    const signal = anyOf(this.#windUp, abortAfter(LONGEST_RELEASE_MS, new Error('no answer in time')));
    return this.#lease.release(signal).then(
      () => [],
      (error: unknown) => [{ message: messageOf(error), hint: 'It expires by itself within a minute.' }],
    );
  }

  /** Where there is a store, an object that could not be saved is not changed. */
  async #saveAndWrite(
    candidate: Candidate,
    group: WriteGroup,
    batches: Batches | undefined,
  ): Promise<Result & ArchivedOutcome> {
    try {
      this.#halt.throwIfAborted();
      const state = batches ? await untilAborted(batches.save(candidate), this.#halt) : 'saved';
      if (state !== 'saved') return state === 'gone' ? GONE : CHANGED;
    } catch (error) {
      if (error instanceof NotCopied && !this.#halt.aborted) {
        if (error.cause) this.#errors.add(error.cause);
        return error.result;
      }
      this.#halting.abort(error);
      return this.#resultOf(this.#halt.reason, group);
    }
    return this.#write(candidate, group);
  }

  async #write(candidate: Candidate, group: WriteGroup): Promise<Result & ArchivedOutcome> {
    const { client } = this.#options;
    const { verdict } = candidate;
    const gate = new WriteGate(candidate, this.#permission, this.#pace, this.#halt);
    try {
      const { body } = await client.request(requestFor(candidate, gate, this.#inFlight));
      group.succeeded();
      const finalizers = holding(body, candidate.allowedFinalizers);
      if (verdict.action === 'removeCondition' || finalizers.length === 0) return APPLIED;
      const detail = `the delete was accepted, and finalizers hold it: ${finalizers.join(', ')}`;
      return { outcome: 'blocked', detail, hint: STUCK_FINALIZER_HINT, accepted: true };
    } catch (error) {
      const result = this.#resultOf(error, group);
      return gate.mayHaveActed && result !== GONE ? { ...result, unconfirmed: true } : result;
    }
  }

  #resultOf(error: unknown, group: WriteGroup): Result {
    if (isObjectMissing(error) || isConflict(error)) {
      group.succeeded();
      return isObjectMissing(error) ? GONE : CHANGED;
    }
    if (isRefusedByBudget(error)) {
      group.succeeded();
      return { outcome: 'blocked', detail: messageOf(error), ...BUDGET_HINT };
    }
    if (error instanceof Overtaken) return { outcome: 'changed', detail: error.message };
    const cause = error instanceof Unconfirmable ? error.cause : error;
    if (error instanceof Unconfirmable || (this.#halt.aborted && error === this.#halt.reason)) {
      this.#errors.add(this.#halt.aborted ? this.#halt.reason : cause);
      return { outcome: 'deferred', detail: messageOf(cause) };
    }
    group.failed(error);
    return { outcome: error instanceof TooSlow ? 'deferred' : 'failed', detail: messageOf(error) };
  }
}

function failureOf({ title, failures, failure, isStopped }: WriteGroup): Failure[] {
  const context = `${failures} of the writes to ${title} failed${isStopped ? ', and no more were tried' : ''}`;
  return failures > 0 ? [Failure.within(context, failure)] : [];
}

/** A write counts against the cap unless it was not tried, or was surely refused. */
function usesUpCap(result: ArchivedOutcome): boolean {
  const isRefused = result.outcome === 'failed' || (result.outcome === 'blocked' && !result.accepted);
  return result !== NOT_TRIED && (!isRefused || result.unconfirmed === true);
}
