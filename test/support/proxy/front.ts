import type { IncomingMessage, ServerResponse } from 'node:http';
import { constants, createSecureServer, Http2ServerRequest } from 'node:http2';
import type { Server, Socket } from 'node:net';

/** One request, and the ways to break it that differ between HTTP/2 and HTTP/1.1. */
export interface Visit {
  incoming: IncomingMessage;
  response: ServerResponse;
  /** The first of its connection. */
  isFirst: boolean;
  /** Ends the stream, or over HTTP/1.1 the connection. */
  reset: () => void;
  /** The same, but HTTP/2 can say that the request was not looked at. */
  refuse: () => void;
  resetConnection: () => void;
  goAway: () => void;
}

interface Offer {
  cert: string;
  key: string;
  /** Asked at each handshake. */
  http2: () => boolean;
  streamLimit?: number | undefined;
}

/** A TLS server for both versions of HTTP. */
export function createFront({ cert, key, http2, streamLimit = 250 }: Offer, onVisit: (visit: Visit) => void): Server {
  // A TLS socket cannot send a reset; the TCP socket under it can.
  const tcpSockets = new Map<number | undefined, Socket>();
  const greeted = new WeakSet<Socket>();
  const server = createSecureServer({
    cert,
    key,
    allowHTTP1: true,
    maxSessionMemory: 1000,
    settings: { maxConcurrentStreams: streamLimit },
  });
  // Node reads this for each new connection, after the listeners that are put before its own.
  const alpn = (...names: string[]) =>
    Buffer.from(names.map((name) => String.fromCharCode(name.length) + name).join(''));
  server.prependListener('connection', (socket: Socket) => {
    Object.assign(server, { ALPNProtocols: http2() ? alpn('h2', 'http/1.1') : alpn('http/1.1') });
    const { remotePort } = socket;
    tcpSockets.set(remotePort, socket);
    socket.once('close', () => tcpSockets.delete(remotePort));
  });

  server.on('request', (request, reply) => {
    // Node's HTTP/2 objects imitate those of HTTP/1.1, which is what arrives here for a client that speaks it.
    const [incoming, response] = [request, reply] as unknown as [IncomingMessage, ServerResponse];
    const stream = request instanceof Http2ServerRequest ? request.stream : undefined;
    const tcp = tcpSockets.get(request.socket.remotePort);
    const resetConnection = () => {
      if (tcp && !tcp.destroyed) tcp.resetAndDestroy();
    };
    const isFirst = tcp !== undefined && !greeted.has(tcp);
    if (tcp) greeted.add(tcp);
    onVisit({
      incoming,
      response,
      isFirst,
      reset: () => (stream ? void stream.destroy(new Error('reset')) : resetConnection()),
      refuse: () => (stream ? stream.close(constants.NGHTTP2_REFUSED_STREAM) : resetConnection()),
      resetConnection,
      goAway: () => (stream ? stream.session?.goaway() : void response.setHeader('connection', 'close')),
    });
  });
  return server;
}
