import { performance } from 'node:perf_hooks';
import { SECOND } from '../base/duration.ts';
import { Allowance, NetworkAllowance, SOCKETS_PER_CLUSTER } from '../kube/allowance.ts';
import { CASES_AT_ONCE } from '../plan/docket.ts';
import type { MemoryShare } from '../sweep/memory-share.ts';

const KB = 1024;
const MB = 1024 * KB;

/** Sockets are counted as memory, so that one sum bounds both. */
const SOCKET_BYTES = 80 * KB;
/** For a sweep's requests in flight and its batch of manifests, once its scan is over. */
const WRITING_BYTES = 256 * KB;

export interface MemorySizes {
  /** What a sweep is given when it starts. What it holds beyond that comes from `large`. */
  small: number;
  /** No sweep starts unless the small parts of all fit in this. */
  starting: number;
  /** Sweeps that were taken for hung may come back to life up to this. */
  reviving: number;
  /**
   * One sweep at a time may be huge, and hold more than half of this. It is charged only the half, so that the others keep
   * room however long it takes.
   */
  large: number;
  /** A sweep that takes longer may be hung, and is charged only for what it holds. */
  turnMs: number;
}

/**
 * `reviving` comes to 665 sockets. With the extra ones, that leaves over 200 of Lambda's 1,024 files for the store,
 * Parameter Store, STS and Node itself. A Lease goes over its own cluster's sockets.
 */
const SIZES: MemorySizes = { small: MB, starting: 40 * MB, reviving: 52 * MB, large: 32 * MB, turnMs: 3 * SECOND };
const EXTRA_SOCKETS = 128;
const PAGE_BYTES = 16 * MB;
/** A process that was busier than this was itself the reason that a sweep took long. */
const BUSY = 0.8;

const OUTGROWN = new Error('the scan outgrew its room');

/** What one attempt at a sweep is charged: the larger of the two. */
interface Charge {
  reserved: number;
  held: number;
}

/** What a charge takes of each pool. `huge` counts sweeps. */
type Parts = Record<'small' | 'large' | 'huge', number>;

/** Takes what it is admitted with. */
type Waiter = { wanted: number; admit: (charge: Charge) => void };

/**
 * The sockets and memory of one run. Sweeps start in the order in which they ask, as room allows. Nobody knows a cluster's
 * size before reading it, so a scan that outgrows what is left is dropped, and starts again when there is room for it.
 * It holds nothing while it waits, and small clusters pass it.
 */
export class RunMemory {
  readonly network = new NetworkAllowance({ extraSockets: EXTRA_SOCKETS, pageBytes: PAGE_BYTES });
  readonly #places = new Allowance(CASES_AT_ONCE);
  readonly #stop: AbortSignal;
  readonly #sizes: MemorySizes;
  /** A sweep that holds more is huge. */
  readonly #hugeAbove: number;
  readonly #used: Parts = { small: 0, large: 0, huge: 0 };
  readonly #unstarted: Waiter[] = [];
  readonly #outgrown: Waiter[] = [];
  /** The size of the latest large scan, which is the best guess at the next one's. */
  #usualLarge = 0;

  /** After `stop` nothing waits, so that each sweep can say at once that it was cut off. */
  constructor(stop: AbortSignal, sizes = SIZES) {
    this.#stop = stop;
    this.#sizes = sizes;
    this.#hugeAbove = sizes.small + sizes.large / 2;
  }

  async run<T>(sweep: (share: MemoryShare) => Promise<T>): Promise<T> {
    const askedAt = performance.now();
    for (let charge = await this.#wait(this.#unstarted, this.#sizes.small); ;) {
      const share = this.#shareFor(charge, performance.now() - askedAt);
      const turn = this.#startTurn(charge, share);
      let next: Promise<Charge>;
      try {
        const result = await sweep(share);
        if (!share.outgrown.aborted) return result;
        const doubled = 2 * Math.max(charge.held, this.#sizes.small);
        next = this.#wait(this.#outgrown, Math.max(charge.held, Math.min(doubled, this.#hugeAbove)));
      } finally {
        clearInterval(turn);
        this.#change(charge, { reserved: 0, held: 0 });
        this.#admit();
      }
      charge = await next;
    }
  }

  #wait(queue: Waiter[], wanted: number): Promise<Charge> {
    return new Promise((admit) => {
      queue.push({ wanted, admit });
      this.#admit();
    });
  }

  #admit(): void {
    const { small, starting, large } = this.#sizes;
    const admitFrom = (queue: Waiter[], guess: number): void => {
      for (let next = this.#nextIn(queue); next; next = this.#nextIn(queue)) {
        const reserved = Math.max(next.wanted, Math.min(guess, this.#hugeAbove));
        const fitsLarge = reserved <= small || this.#used.large + this.#partsOf(reserved).large <= large;
        if (!this.#stop.aborted && !(fitsLarge && this.#used.small + small <= starting)) return;
        const charge = { reserved: 0, held: 0 };
        this.#change(charge, { reserved, held: SOCKET_BYTES });
        queue.splice(queue.indexOf(next), 1);
        next.admit(charge);
      }
    };
    admitFrom(this.#outgrown, this.#usualLarge);
    admitFrom(this.#unstarted, 0);
  }

  /** The first in the queue, passing over any that must wait for a huge sweep to end. */
  #nextIn(queue: readonly Waiter[]): Waiter | undefined {
    return queue.find(({ wanted }) => wanted <= this.#hugeAbove || this.#used.huge === 0 || this.#stop.aborted);
  }

  #shareFor(charge: Charge, waitedMs: number): MemoryShare & { isSettled: boolean } {
    const { small } = this.#sizes;
    const startedAt = performance.now();
    const outgrowing = new AbortController();
    const share = {
      isSettled: false,
      outgrown: outgrowing.signal,
      places: this.#places,
      hold: (bytes: number): void => {
        if (share.isSettled || share.outgrown.aborted) return;
        const before = this.#partsOf(sizeOf(charge));
        this.#change(charge, { held: SOCKETS_PER_CLUSTER * SOCKET_BYTES + bytes });
        if (!this.#mayKeep(charge, before)) outgrowing.abort(OUTGROWN);
      },
      settle: (): void => {
        share.outgrown.throwIfAborted();
        share.isSettled = true;
        if (charge.held > small) this.#usualLarge = charge.held;
        this.#change(charge, { reserved: Math.min(charge.held + WRITING_BYTES, small) });
        this.#admit();
      },
      hasHadTurn: (): boolean => performance.now() - startedAt >= waitedMs,
    };
    return share;
  }

  #mayKeep(charge: Charge, before: Parts): boolean {
    const { small, reviving, large } = this.#sizes;
    if (charge.held <= charge.reserved || before.huge > 0) return true;
    if (charge.held <= small) return this.#used.small <= reviving;
    if (before.large === 0 && this.#nextIn(this.#outgrown)) return false;
    return this.#used.large <= large && (charge.held <= this.#hugeAbove || this.#used.huge === 1);
  }

  #startTurn(charge: Charge, share: { isSettled: boolean }): NodeJS.Timeout {
    let before = performance.eventLoopUtilization();
    return setInterval(() => {
      const { utilization } = performance.eventLoopUtilization(before);
      before = performance.eventLoopUtilization();
      if (utilization > BUSY || share.isSettled || charge.reserved > this.#sizes.small) return;
      this.#change(charge, { reserved: 0 });
      this.#admit();
    }, this.#sizes.turnMs);
  }

  #change(charge: Charge, change: Partial<Charge>): void {
    const before = this.#partsOf(sizeOf(charge));
    const after = this.#partsOf(sizeOf(Object.assign(charge, change)));
    this.#used.small += after.small - before.small;
    this.#used.large += after.large - before.large;
    this.#used.huge += after.huge - before.huge;
  }

  #partsOf(bytes: number): Parts {
    const small = Math.min(bytes, this.#sizes.small);
    return { small, large: Math.min(bytes, this.#hugeAbove) - small, huge: bytes > this.#hugeAbove ? 1 : 0 };
  }
}

function sizeOf({ reserved, held }: Charge): number {
  return Math.max(reserved, held);
}
