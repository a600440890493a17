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

/** Decides which request to one server goes next. */
export class Slots {
  readonly #concurrency: number;
  readonly #hasRoom: HasRoom;
  readonly #running: Record<Priority, number> = { lease: 0, read: 0, write: 0 };
  readonly #waiting: Record<Priority, Set<() => void>> = { lease: new Set(), read: new Set(), write: new Set() };
  #started = 0;
  #stall: NodeJS.Timeout | undefined;

  constructor(concurrency: number, hasRoom: HasRoom) {
    this.#concurrency = concurrency;
    this.#hasRoom = hasRoom;
  }

  async run<T>(priority: Priority, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    if (this.#hasWaiters || !this.#take(priority, false)) await this.#wait(priority, signal);
    try {
      return await work();
    } finally {
      this.#running[priority] -= 1;
      if (this.#hasWaiters) this.#admit();
    }
  }

  get #hasWaiters(): boolean {
    return PRIORITIES.some((priority) => this.#waiting[priority].size > 0);
  }

  #wait(priority: Priority, signal: AbortSignal): Promise<void> {
    const queue = this.#waiting[priority];
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        queue.delete(enter);
        reject(signal.reason);
      };
      const enter = (): void => {
        queue.delete(enter);
        signal.removeEventListener('abort', leave);
        resolve();
      };
      signal.addEventListener('abort', leave, { once: true });
      queue.add(enter);
      this.#admit();
    });
  }

  /** A queue that has stood still is worth one more connection, however small the cluster. */
  #admit(hasStalled = false): void {
    const before = this.#started;
    for (const priority of PRIORITIES) {
      for (const enter of this.#waiting[priority]) {
        if (!this.#take(priority, hasStalled && this.#started === before)) break;
        enter();
      }
    }
    if (hasStalled || this.#started > before) {
      clearTimeout(this.#stall);
      this.#stall = undefined;
    }
    if (this.#hasWaiters) this.#stall ??= setTimeout(() => this.#admit(true), STALL_MS).unref();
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
