/** Most urgent first. Each priority can always have one request in flight, so that none waits behind another that hangs. */
export const PRIORITIES = ['lease', 'read', 'write'] as const;
export type Priority = (typeof PRIORITIES)[number];

/** Up to here a cluster counts as small: its requests are over sooner in turn than with a handshake each. */
const FEW_REQUESTS = 24;
const STALL_MS = 500;

/**
 * Whether the connections can carry one more request beside the `shared` ones, which are those beyond the first of each
 * priority. `mayConnect` says that it would be worth a new connection.
 */
type HasRoom = (shared: number, mayConnect: boolean) => boolean;

/** What decides when a request has its turn. */
export interface Turn {
  priority: Priority;
  /** When it was first asked for. A retry keeps this, or a write whose facts go stale in the queue could lose every turn. */
  askedAt: number;
  signal: AbortSignal;
}

interface Waiter {
  askedAt: number;
  enter: () => void;
}

/** Decides which request to one server goes next. */
export class Slots {
  readonly #concurrency: number;
  readonly #hasRoom: HasRoom;
  readonly #running: Record<Priority, number> = { lease: 0, read: 0, write: 0 };
  /** Earliest first. */
  readonly #waiting: Record<Priority, Waiter[]> = { lease: [], read: [], write: [] };
  #started = 0;
  #isAdmitting = false;
  #stall: NodeJS.Timeout | undefined;

  constructor(concurrency: number, hasRoom: HasRoom) {
    this.#concurrency = concurrency;
    this.#hasRoom = hasRoom;
  }

  async run<T>(turn: Turn, work: () => Promise<T>): Promise<T> {
    await this.#wait(turn);
    try {
      return await work();
    } finally {
      this.#running[turn.priority] -= 1;
      this.#admitSoon();
    }
  }

  #wait({ priority, askedAt, signal }: Turn): Promise<void> {
    signal.throwIfAborted();
    const queue = this.#waiting[priority];
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        queue.splice(queue.indexOf(waiter), 1);
        reject(signal.reason);
      };
      const enter = (): void => {
        signal.removeEventListener('abort', leave);
        resolve();
      };
      const waiter = { askedAt, enter };
      signal.addEventListener('abort', leave, { once: true });
      queue.splice(queue.findLastIndex((other) => other.askedAt <= askedAt) + 1, 0, waiter);
      this.#admitSoon();
    });
  }

  /** Writes that waited for the same facts come in any order, so all are let into the queue before one is chosen. */
  #admitSoon(): void {
    if (this.#isAdmitting) return;
    this.#isAdmitting = true;
    process.nextTick(() => {
      this.#isAdmitting = false;
      this.#admit();
    });
  }

  /** A queue that has stood still is worth one more connection, however small the cluster. */
  #admit(hasStalled = false): void {
    const before = this.#started;
    for (const priority of PRIORITIES) {
      const queue = this.#waiting[priority];
      while (queue.length > 0 && this.#take(priority, hasStalled && this.#started === before)) queue.shift()?.enter();
    }
    if (hasStalled || this.#started > before) {
      clearTimeout(this.#stall);
      this.#stall = undefined;
    }
    if (PRIORITIES.some((priority) => this.#waiting[priority].length > 0))
      this.#stall ??= setTimeout(() => this.#admit(true), STALL_MS).unref();
  }

  /** False where there is no slot for it. */
  #take(priority: Priority, hasStalled: boolean): boolean {
    const { lease, read, write } = this.#running;
    const total = lease + read + write;
    const shared = total - Math.sign(lease) - Math.sign(read) - Math.sign(write);
    const mayConnect = this.#started >= FEW_REQUESTS || hasStalled;
    if (this.#running[priority] > 0 && !(total < this.#concurrency && this.#hasRoom(shared, mayConnect))) return false;
    this.#running[priority] += 1;
    this.#started += 1;
    return true;
  }
}
