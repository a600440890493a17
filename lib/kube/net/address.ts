const SOCKS_PORT = 1080;
const PORTS: Record<string, number> = { 'http:': 80, 'https:': 443 };

/** A URL's host and port as a socket takes them: no brackets around an IPv6 address, and the scheme's port by default. */
export function addressOf({ hostname, port, protocol }: URL): { host: string; port: number } {
  return { host: hostname.replace(/^\[(.*)\]$/, '$1'), port: Number(port) || (PORTS[protocol] ?? SOCKS_PORT) };
}
