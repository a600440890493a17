/**
 * The most sockets that a cluster holds without drawing on the allowance. Over HTTP/1.1 they are one each for the Lease,
 * for reads and for writes. Over HTTP/2 there is one, and up to two that the server has asked us to leave.
 */
export const SOCKETS_PER_CLUSTER = 3;

/** Enough to read all that a write rests on in one round trip. A few clusters that can write are better than many that cannot. */
const LENT_AT_ONCE = 8;

/** An amount that is shared. Nobody queues for it: whoever finds it spent tries with less. */
export class Allowance {
  #left: number;

  constructor(total: number) {
    this.#left = total;
  }

  get left(): number {
    return this.#left;
  }

  get isSpent(): boolean {
    return this.#left <= 0;
  }

  take(amount: number): void {
    this.#left -= amount;
  }

  giveBack(amount: number): void {
    this.#left += amount;
  }
}

/** What the clusters of one invocation share. Once it is spent they go on with fewer sockets and smaller pages. */
export class NetworkAllowance {
  /** HTTP/1.1 sockets beyond each cluster's own. */
  readonly extraSockets: Allowance;
  /** Bytes of pages that are still arriving. A whole page is unpacked and read in one go, so only one is at a time. */
  readonly pageBytes: Allowance;
  /** Requests for a page that are in flight while the page before it is being read. */
  readonly pagesAhead = new Allowance(2);

  constructor({ extraSockets = 256, pageBytes = 32 * 1024 * 1024 } = {}) {
    this.extraSockets = new Allowance(extraSockets);
    this.pageBytes = new Allowance(pageBytes);
  }
}

/** The sockets that one cluster has borrowed beyond its own, where each carries one request at a time. */
export class SpareSockets {
  readonly #allowance: Allowance;
  #borrowed = 0;
  #isOver = false;

  constructor(allowance: Allowance) {
    this.#allowance = allowance;
  }

  /** It has none, and there is none to borrow. */
  get areLacking(): boolean {
    return this.#borrowed === 0 && this.#allowance.isSpent;
  }

  /** Borrows more if `shared` requests use all that it has. */
  hasRoom(shared: number, mayBorrow: boolean): boolean {
    if (shared < this.#borrowed) return true;
    if (!mayBorrow || this.#allowance.isSpent || this.#isOver) return false;
    const lent = Math.min(this.#allowance.left, LENT_AT_ONCE);
    this.#allowance.take(lent);
    this.#borrowed += lent;
    return true;
  }

  giveBack(): void {
    this.#allowance.giveBack(this.#borrowed);
    this.#borrowed = 0;
    this.#isOver = true;
  }
}
