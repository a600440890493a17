const encode = (data: string | Buffer) => Buffer.from(data).toString('base64');

/** The first key after all that start with `prefix`, which ends in a slash. */
const endOf = (prefix: string) => `${prefix.slice(0, -1)}0`;

const MAX_OPERATIONS = 128;
const MAX_BYTES = 1_000_000;

export type Operation = { put: string; value: string | Buffer } | { delete: string } | { deleteUnder: string };

function toRequest(operation: Operation): object {
  if ('put' in operation) return { request_put: { key: encode(operation.put), value: encode(operation.value) } };
  if ('delete' in operation) return { request_delete_range: { key: encode(operation.delete) } };
  const prefix = operation.deleteUnder;
  return { request_delete_range: { key: encode(prefix), range_end: encode(endOf(prefix)) } };
}

/** etcd's JSON gateway: the only way to store an object with a past, since the API will not backdate. */
export class Etcd {
  readonly url: string;

  constructor(url: string) {
    this.url = url;
  }

  /** Everything under a prefix that ends in a slash. */
  async read(prefix: string, { keysOnly = false } = {}): Promise<Map<string, Buffer>> {
    const range = { key: encode(prefix), range_end: encode(endOf(prefix)), keys_only: keysOnly };
    const { kvs = [] } = await this.#call<{ kvs?: { key: string; value?: string }[] }>('kv/range', range);
    return new Map(kvs.map(({ key, value = '' }) => [atob(key), Buffer.from(value, 'base64')]));
  }

  /** Applies operations in order, in as few transactions as etcd's limits allow. */
  async write(operations: Iterable<Operation>): Promise<void> {
    let batch: Operation[] = [];
    let bytes = 0;
    const flush = async () => {
      if (batch.length > 0) await this.#call('kv/txn', { success: batch.map(toRequest) });
      batch = [];
      bytes = 0;
    };
    for (const operation of operations) {
      const size = 'put' in operation ? Buffer.byteLength(operation.value) : 0;
      if (batch.length === MAX_OPERATIONS || bytes + size > MAX_BYTES) await flush();
      batch.push(operation);
      bytes += size;
    }
    await flush();
  }

  /** Raises or disarms the alarm that etcd raises when it passes its quota. While it is raised, etcd stores nothing. */
  async setOutOfSpace(isRaised: boolean): Promise<void> {
    const { header } = await this.#call<{ header: { member_id: string } }>('maintenance/status', {});
    const action = isRaised ? 'ACTIVATE' : 'DEACTIVATE';
    await this.#call('maintenance/alarm', { action, memberID: header.member_id, alarm: 'NOSPACE' });
  }

  /** Forgets all history before a revision, as the API server has it do every five minutes. */
  async compact(revision: string): Promise<void> {
    await this.#call('kv/compaction', { revision, physical: true });
  }

  async #call<T>(method: string, body: object): Promise<T> {
    const response = await fetch(`${this.url}/v3/${method}`, { method: 'POST', body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`etcd refused a ${method}: ${await response.text()}`);
    return (await response.json()) as T;
  }
}
