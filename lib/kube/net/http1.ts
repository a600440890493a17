import http from 'node:http';
import type { Socket } from 'node:net';
import { untilAborted } from '../../base/abort.ts';
import type { Head, Message, SocketChannel } from './channel.ts';

/** A kept-alive socket that carries one request at a time. */
export class Http1Channel implements SocketChannel {
  readonly #socket: Socket;
  readonly #host: string;
  /** An agent of this one socket, since Node keeps none alive without an agent. */
  readonly #agent: http.Agent;
  #isBusy = false;
  #isRetired = false;

  constructor(socket: Socket, server: URL) {
    this.#socket = socket;
    this.#host = server.host;
    this.#agent = Object.assign(new http.Agent({ keepAlive: true }), { createConnection: () => socket });
  }

  get isFree(): boolean {
    return !this.#isBusy && !this.isClosed;
  }

  get isClosed(): boolean {
    return !this.#socket.writable || !this.#socket.readable;
  }

  async send(message: Message): Promise<Head> {
    this.#isBusy = true;
    try {
      return await untilAborted(this.#roundTrip(message), message.signal);
    } catch (error) {
      this.#isRetired = true;
      throw error;
    } finally {
      this.#isBusy = false;
      if (this.#isRetired) this.close();
    }
  }

  retire(): void {
    this.#isRetired = true;
    if (!this.#isBusy) this.close();
  }

  close(): void {
    this.#socket.destroy();
  }

  #roundTrip({ method, path, headers, body, onData }: Message): Promise<Head> {
    return new Promise((resolve, reject) => {
      const request = http.request({ agent: this.#agent, method, path, headers: { host: this.#host, ...headers } });
      const closed = new Promise((done) => request.on('close', done));
      request.on('error', reject).on('response', (response) => {
        const head = { status: response.statusCode ?? 0, headers: response.headers };
        response.on('error', reject).on('data', (chunk: Buffer) => onData(chunk, head));
        // A reply can end before its request has left. Node crashes if the socket is used again until it has closed that.
        response.on('end', () => void closed.then(() => resolve(head)));
      });
      request.end(body);
    });
  }
}
