import http2 from 'node:http2';
import type { Socket } from 'node:net';
import { untilAborted } from '../../base/abort.ts';
import type { Head, Message, SocketChannel } from './channel.ts';

const { NGHTTP2_CANCEL, NGHTTP2_NO_ERROR } = http2.constants;

/** The default of 64 kB would make a page take a round trip for each 64 kB. Replies are read at once, so this holds no memory. */
const STREAM_WINDOW = 8 * 1024 * 1024;
const SESSION_WINDOW = 4 * STREAM_WINDOW;
/** In megabytes. Node's default of 10 refuses replies once many requests with bodies are in flight. */
const SESSION_MEMORY = 256;

/** One connection that carries many requests at a time. */
export class Http2Channel implements SocketChannel {
  readonly #socket: Socket;
  readonly #session: http2.ClientHttp2Session;
  #streams = 0;
  #isRetired = false;

  /** `onStreamLimit` is told how many requests the server takes at a time. */
  constructor(socket: Socket, server: URL, onStreamLimit: (limit: number) => void) {
    this.#socket = socket;
    this.#session = http2.connect(server.origin, {
      createConnection: () => socket,
      maxSessionMemory: SESSION_MEMORY,
      settings: { enablePush: false, initialWindowSize: STREAM_WINDOW },
    });
    this.#session.setLocalWindowSize(SESSION_WINDOW);
    this.#session.on('remoteSettings', (settings: http2.Settings) =>
      onStreamLimit(settings.maxConcurrentStreams ?? Infinity),
    );
    this.#session.on('goaway', () => this.retire());
    // Each request in flight gets the error too.
    this.#session.on('error', () => this.close());
  }

  get isFree(): boolean {
    return !this.#isRetired && !this.#session.closed && !this.isClosed;
  }

  get isClosed(): boolean {
    return this.#session.destroyed || this.#socket.destroyed;
  }

  async send({ method, path, headers, body, signal, onData }: Message): Promise<Head> {
    // Node 20 copies the options and adds to them. A copy of a plain object would get hidden classes of its own each time.
    const options = { __proto__: null, endStream: !body };
    const stream = this.#session.request({ ':method': method, ':path': path, ...headers }, options);
    if (body) stream.end(body);
    this.#streams += 1;
    try {
      return await untilAborted(replyOf(stream, onData), signal);
    } finally {
      if (!stream.closed && !stream.destroyed) stream.close(signal.aborted ? NGHTTP2_CANCEL : NGHTTP2_NO_ERROR);
      // Node holds every stream until a full garbage collection, and our listeners would keep the whole request with it.
      for (const event of ['data', 'response', 'close', 'error']) stream.removeAllListeners(event);
      stream.on('error', ignore);
      this.#streams -= 1;
      if (this.#isRetired) this.retire();
    }
  }

  retire(): void {
    this.#isRetired = true;
    if (this.#streams === 0) this.close();
  }

  close(): void {
    this.#session.destroy();
    // The session alone would wait for the server to close its end, which a dead one never does.
    this.#socket.destroy();
  }
}

function ignore(): void {}

function replyOf(stream: http2.ClientHttp2Stream, onData: Message['onData']): Promise<Head> {
  return new Promise((resolve, reject) => {
    let head: Head | undefined;
    stream.on('response', (headers) => {
      const arrived = (head = { status: headers[':status'] ?? 0, headers });
      // Only now, or Node may hand over a chunk before it has told of the head.
      stream.on('data', (chunk: Buffer) => onData(chunk, arrived));
    });
    // A stream that is cancelled, or whose connection ends, may give no error and end as a whole one does.
    stream.on('error', reject).on('close', () => {
      if (head && stream.readableEnded && stream.rstCode === NGHTTP2_NO_ERROR) resolve(head);
      else reject(Object.assign(new Error('the reply was cut off'), { code: 'ECONNRESET' }));
    });
  });
}
