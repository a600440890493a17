import { once } from 'node:events';
import net from 'node:net';
import tls from 'node:tls';
import { untilAborted } from '../../base/abort.ts';
import { getOrAdd } from '../../base/collections.ts';
import { SECOND } from '../../base/duration.ts';
import { codeOf } from '../../base/errors.ts';
import { helloOptions, limitHandshake } from '../../base/tls-hello.ts';
import type { TlsSettings } from '../endpoint.ts';
import { addressOf } from './address.ts';
import { openTunnel } from './tunnel.ts';

/** Node gives up each address of a dual-stack name after 250 ms, which is less than a round trip between far regions. */
const ADDRESS_TIMEOUT_MS = 2 * SECOND;

export interface Route {
  server: URL;
  proxy: URL | undefined;
}

/** A socket to the server that is ready for HTTP. `protocols` are offered in the TLS handshake, best first. */
export async function dial(
  { server, proxy }: Route,
  settings: TlsSettings,
  protocols: string[],
  signal: AbortSignal,
): Promise<net.Socket> {
  const layers: net.Socket[] = [];
  const whenReady = async (socket: net.Socket, event: string): Promise<net.Socket> => {
    // Whoever uses the socket listens too. This is for an error that comes between two users.
    layers.push(socket.on('error', () => socket.destroy()));
    await untilAborted(once(socket, event), signal);
    return socket;
  };
  const connect = (to: URL): Promise<net.Socket> =>
    whenReady(
      net.connect({ ...addressOf(to), noDelay: true, autoSelectFamilyAttemptTimeout: ADDRESS_TIMEOUT_MS }),
      'connect',
    );
  const secure = async (socket: net.Socket, to: URL, by: TlsSettings, ALPNProtocols: string[]): Promise<net.Socket> =>
    to.protocol === 'https:'
      ? whenReady(limitHandshake(tls.connect({ ...tlsOptions(to, by), socket, ALPNProtocols })), 'secureConnect')
      : socket;

  const tunnel = async (through: URL): Promise<net.Socket> => {
    const reach = async (by: TlsSettings): Promise<net.Socket> =>
      secure(await connect(through), through, by, ['http/1.1']);
    // kubectl checks an HTTPS proxy against the cluster's certificate authority, and most other programs against the system's.
    const socket = await reach(SYSTEM_TRUST).catch((error: unknown) => {
      if (!isTlsError(error)) throw error;
      return reach({ ...settings, servername: undefined });
    });
    await untilAborted(openTunnel(socket, through, server), signal);
    return socket;
  };

  try {
    return await secure(await (proxy ? tunnel(proxy) : connect(server)), server, settings, protocols);
  } catch (error) {
    for (const socket of layers.toReversed()) socket.destroy();
    throw error;
  }
}

export function isTlsError(error: unknown): boolean {
  return /CERT|SIGNATURE|SSL|TLS/.test(codeOf(error) ?? '');
}

const SYSTEM_TRUST: TlsSettings = {};
/** Parsing certificates costs about as much as the handshake. */
const contexts = new WeakMap<TlsSettings, tls.SecureContext>();

function tlsOptions(to: URL, settings: TlsSettings): tls.ConnectionOptions {
  const { ca, cert, key, servername, rejectUnauthorized = true } = settings;
  const host = servername ?? addressOf(to).host;
  return {
    // The certificate is checked against `host`. TLS lets only a name be announced, and not an address.
    host,
    ...(!net.isIP(host) && { servername: host }),
    rejectUnauthorized,
    secureContext: getOrAdd(contexts, settings, () => tls.createSecureContext({ ca, cert, key, ...helloOptions() })),
  };
}
