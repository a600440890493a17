import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { arnOf, AwsError, unsupported, type Call, type HttpReply, type HttpRequest } from './protocol.ts';
import type { Place } from './ssm.ts';

const MOST_PAYLOAD_BYTES = 6 * 1024 * 1024;
const RUNTIME = new URL('function-runtime.mjs', import.meta.url);

/** The input also has the method that a relay is asked to send, and the SDK's count of attempts. */
export function parseLambda({ method, url, headers, body }: HttpRequest): Pick<Call, 'action' | 'input'> {
  const name = method === 'POST' && /^\/2015-03-31\/functions\/([^/]+)\/invocations$/.exec(url.pathname)?.[1];
  if (!name) return { action: `${method} ${url.pathname}`, input: {} };
  const about = { method: JSON.parse(body.toString()).method, attempt: headers['amz-sdk-request'] };
  return { action: 'Invoke', input: { FunctionName: decodeURIComponent(name), ...about } };
}

/** A function in a thread of its own. There, and only there, names under `UNROUTABLE_DOMAIN` lead to loopback. */
export class LocalFunction {
  /** All that it wrote to stdout and stderr. */
  log = '';
  readonly #worker: Worker;
  readonly #waiting = new Map<number, (reply: { payload: string; isError: boolean }) => void>();
  #invocations = 0;

  constructor(file: string, env: Record<string, string>) {
    const workerData = pathToFileURL(file).href;
    this.#worker = new Worker(RUNTIME, { workerData, env, execArgv: [], stdout: true, stderr: true });
    for (const stream of [this.#worker.stdout, this.#worker.stderr]) stream.on('data', (text) => (this.log += text));
    this.#worker.on('message', ({ id, ...reply }) => {
      this.#waiting.get(id)?.(reply);
      this.#waiting.delete(id);
    });
  }

  invoke(payload: string): Promise<{ payload: string; isError: boolean }> {
    const id = this.#invocations++;
    // oxlint-disable-next-line unicorn/require-post-message-target-origin -- a thread has no origin
    this.#worker.postMessage({ id, payload });
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  async stop(): Promise<void> {
    await this.#worker.terminate();
  }
}

/** Lambda's Invoke, with its limits on payloads and on executions at once. */
export class Functions {
  /** That of a new account. */
  concurrency = 10;
  /** Added to each invocation, which holds its place meanwhile. */
  latencyMs = 0;
  throttled = 0;
  readonly #all = new Map<string, LocalFunction>();
  readonly #home: Place;
  #running = 0;

  constructor(home: Place) {
    this.#home = home;
  }

  add(name: string, file: string, env: Record<string, string>, place: Place = this.#home): LocalFunction {
    const added = new LocalFunction(file, env);
    this.#all.set(arnOf('lambda', place, `function:${name}`), added);
    return added;
  }

  async clear(): Promise<void> {
    await Promise.all([...this.#all.values()].map((each) => each.stop()));
    this.#all.clear();
    [this.concurrency, this.latencyMs, this.throttled, this.#running] = [10, 0, 0, 0];
  }

  async handle(call: Call<{ FunctionName?: string }>, { body }: HttpRequest): Promise<HttpReply> {
    if (call.action !== 'Invoke') throw unsupported(call.action);
    const arn = arnOf('lambda', call, `function:${call.input.FunctionName}`);
    const invoked = this.#all.get(arn);
    if (!invoked) throw new AwsError('ResourceNotFoundException', `Function not found: ${arn}`, 404);
    if (body.length > MOST_PAYLOAD_BYTES) throw new AwsError('RequestTooLargeException', 'Too large', 413);
    if (this.#running >= this.concurrency) {
      this.throttled += 1;
      throw new AwsError('TooManyRequestsException', 'Rate Exceeded.', 429);
    }
    this.#running += 1;
    if (this.latencyMs > 0) await sleep(this.latencyMs);
    const { payload, isError } = await invoked.invoke(body.toString());
    this.#running -= 1;
    const failed = { 'x-amz-function-error': 'Unhandled' };
    if (Buffer.byteLength(payload) > MOST_PAYLOAD_BYTES)
      return { headers: failed, body: JSON.stringify({ errorType: 'Function.ResponseSizeTooLarge' }) };
    return { headers: isError ? failed : {}, body: payload };
  }
}
