import { getOrAdd } from '../base/collections.ts';
import type { Candidate } from '../plan/decision.ts';
import { WriteGroup } from './write-group.ts';

/** Resolves to whether the write used up its place under the cap. */
type Write = (candidate: Candidate, group: WriteGroup) => Promise<boolean>;

/**
 * Decides which write starts next. Each of the first `cap` places of the queue gives its group one turn. A turn that is
 * given back goes to the next place, so that what is refused cannot use up the cap run after run.
 */
export class Dispatcher {
  readonly #queue: readonly Candidate[];
  readonly #width: number;
  readonly #groups = new Map<string, WriteGroup>();
  /** For each group that has turns left, their places in the queue. */
  readonly #turns = new Map<WriteGroup, number[]>();
  #admitted = 0;

  constructor(queue: readonly Candidate[], cap: number, width: number) {
    this.#queue = queue;
    this.#width = width;
    for (const candidate of queue) this.#groupOf(candidate).waiting.push(candidate);
    while (this.#admitted < Math.min(cap, queue.length)) this.#admit();
  }

  get groups(): WriteGroup[] {
    return [...this.#groups.values()];
  }

  /** The candidates whose places have been given a turn, in order. */
  get admitted(): Candidate[] {
    return this.#queue.slice(0, this.#admitted);
  }

  run(write: Write): Promise<void> {
    return new Promise((resolve, reject) => {
      let running = 0;
      let hasFailed = false;
      const start = async (group: WriteGroup): Promise<void> => {
        const candidate = group.take();
        running += 1;
        group.running += 1;
        if (candidate && !(await write(candidate, group))) this.#admitAnother();
        running -= 1;
        group.running -= 1;
        fill();
      };
      const fail = (error: unknown): void => {
        hasFailed = true;
        reject(error);
      };
      const fill = (): void => {
        if (hasFailed) return;
        while (running < this.#width) {
          const group = this.#nextTurn();
          if (!group) break;
          start(group).catch(fail);
        }
        if (running === 0) resolve();
      };
      fill();
    });
  }

  /** The earliest whose group has room. Groups share the width, so that one whose writes hang holds up no other. */
  #nextTurn(): WriteGroup | undefined {
    const share = Math.max(Math.floor(this.#width / this.#turns.size), 1);
    let earliest: WriteGroup | undefined;
    let earliestAt = Infinity;
    this.#turns.forEach((places, group) => {
      const at = places[0] ?? Infinity;
      if (at < earliestAt && group.hasRoom(share)) [earliest, earliestAt] = [group, at];
    });
    const places = earliest && this.#turns.get(earliest);
    places?.shift();
    if (earliest && places?.length === 0) this.#turns.delete(earliest);
    return earliest;
  }

  #admit(): void {
    const candidate = this.#queue[this.#admitted];
    if (candidate) getOrAdd(this.#turns, this.#groupOf(candidate), () => []).push(this.#admitted++);
  }

  #admitAnother(): void {
    for (let next = this.#queue[this.#admitted]; next && this.#groupOf(next).isStopped;)
      next = this.#queue[++this.#admitted];
    this.#admit();
  }

  /** Evictions take a right of their own, so their failure says nothing about deletes. */
  #groupOf({ resource, namespace, verdict }: Candidate): WriteGroup {
    const what = verdict.action === 'evict' ? `evict ${resource.kind}s` : `${resource.kind}s`;
    const title = namespace ? `${what} in ${namespace}` : what;
    return getOrAdd(this.#groups, title, () => new WriteGroup(title));
  }
}
