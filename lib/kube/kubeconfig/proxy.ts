import { BlockList, isIP } from 'node:net';
import { domainToASCII } from 'node:url';
import { Failure } from '../../base/errors.ts';
import { addressOf } from '../net/address.ts';

export const PROXY_URL_FORM = 'a URL that starts with http://, https:// or socks5://';
const NEVER_PROXIED = ['127.0.0.0/8', '::1'];

export function isProxyUrl(text: string): boolean {
  return /^(https?|socks(4a?|5h?)?):\/\/./i.test(text) && URL.canParse(text);
}

/** `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, by the rules of Go's standard library, which kubectl follows. */
export function proxyFromEnvironment(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const read = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const variable = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const value = read(variable).trim();
  const { host, port } = addressOf(server);
  const exceptions = [...NEVER_PROXIED, ...read('NO_PROXY').toLowerCase().split(',')];
  if (!value || host === 'localhost' || exceptions.some((each) => covers(each.trim(), host, port))) return undefined;

  const proxyUrl = value.includes('://') ? value : `http://${value}`;
  if (isProxyUrl(proxyUrl)) return proxyUrl;
  throw new Failure(`${variable} must be ${PROXY_URL_FORM}`, { hint: 'Mend it, or unset it.' });
}

function covers(exception: string, host: string, port: number): boolean {
  if (exception === '*') return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(exception) ?? [];
  if (network) return isInNetwork(host, network, Number(bits));

  const [, bracketed, plain, onlyPort] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(exception) ?? [];
  if (onlyPort && Number(onlyPort) !== port) return false;
  const name = bracketed ?? plain ?? exception;
  if (isIP(name) || isIP(host)) return isInNetwork(host, name);

  // `example.com` covers itself and the names under it. `.example.com` and `*.example.com` cover only those under it.
  const bare = name.replace(/^\*?\./, '');
  const domain = domainToASCII(bare);
  return domain !== '' && (host.endsWith(`.${domain}`) || (bare === name && host === domain));
}

function isInNetwork(address: string, network: string, bits?: number): boolean {
  const version = isIP(network);
  const [family, allBits] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (!version || isIP(address) !== version || (bits ?? 0) > allBits) return false;
  const list = new BlockList();
  list.addSubnet(network, bits ?? allBits, family);
  return list.check(address, family);
}
