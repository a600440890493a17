import * as z from 'zod';
import { MINUTE } from '../base/duration.ts';
import { parseStored } from '../store/json.ts';
import type { Store } from '../store/store.ts';

const KEY = 'runs/running.json';
/** A step lasts 16 minutes at most, and the retries before the next one 2 more. */
const LONGEST_SILENCE_MS = 20 * MINUTE;
const RENEW_AFTER_MS = MINUTE;

const holderSchema = z.object({ runId: z.string(), seenAt: z.iso.datetime(), hasEnded: z.boolean() });
type Holder = z.output<typeof holderSchema>;

/**
 * Says which execution is sweeping the whole fleet. Its steps renew it, so one that is stuck or was aborted loses it.
 * It only saves work: each cluster's Lease is what keeps two runs from writing there at once.
 */
export class ExecutionLock {
  readonly #store: Store;
  readonly #runId: string;

  constructor(store: Store, runId: string) {
    this.#store = store;
    this.#runId = runId;
  }

  /** The run that has it, if any does. */
  async running(): Promise<string | undefined> {
    const { holder } = await this.#read();
    return holder && isRunning(holder) ? holder.runId : undefined;
  }

  /** `running` is the run that has it instead. `abandoned` is one that lost it to us without ending. */
  async take(): Promise<{ running?: string; abandoned?: string }> {
    const { holder, version } = await this.#read();
    const unended = holder?.hasEnded === false ? holder : undefined;
    if (unended && isRunning(unended)) return { running: unended.runId };
    if (await this.#write(version, false)) return { abandoned: unended?.runId };
    // A write whose reply was lost is sent again, and then meets itself.
    const winner = (await this.#read()).holder?.runId;
    return winner === this.#runId ? {} : { running: winner };
  }

  async renew(): Promise<void> {
    const { holder, version } = await this.#read();
    if (holder?.runId === this.#runId && !holder.hasEnded && silenceOf(holder) > RENEW_AFTER_MS)
      await this.#write(version, false);
  }

  async release(): Promise<void> {
    const { holder, version } = await this.#read();
    if (holder?.runId === this.#runId) await this.#write(version, true);
  }

  async #read(): Promise<{ holder?: Holder; version?: string }> {
    const stored = await this.#store.read(KEY);
    if (!stored) return {};
    try {
      return { holder: parseStored(KEY, stored.data.toString(), holderSchema), version: stored.version };
    } catch {
      // A damaged lock must hold back no run.
      return { version: stored.version };
    }
  }

  #write(version: string | undefined, hasEnded: boolean): Promise<boolean> {
    const holder: Holder = { runId: this.#runId, seenAt: new Date().toISOString(), hasEnded };
    return this.#store.replace(KEY, JSON.stringify(holder), version);
  }
}

function isRunning(holder: Holder): boolean {
  return !holder.hasEnded && silenceOf(holder) < LONGEST_SILENCE_MS;
}

/** A time far ahead is a wrong clock's, and must not hold the lock until it comes. */
function silenceOf({ seenAt }: Holder): number {
  return Math.abs(Date.now() - Date.parse(seenAt));
}
