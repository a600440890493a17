import { expect, test } from 'vitest';
import { proxyFromEnvironment } from '../../lib/kube/kubeconfig/proxy.ts';

// Nothing is contacted here.
const PROXY = 'http://proxy.invalid:3128';
const proxyFor = (server: string, env) => proxyFromEnvironment(new URL(server), env);

test.for([
  [{ HTTPS_PROXY: PROXY, https_proxy: 'http://other.invalid' }, PROXY],
  [{ HTTPS_PROXY: '', https_proxy: PROXY }, PROXY],
  [{ HTTPS_PROXY: 'proxy.invalid:3128' }, PROXY],
  [{ HTTPS_PROXY: 'socks5://proxy.invalid' }, 'socks5://proxy.invalid'],
  [{ HTTP_PROXY: PROXY, ALL_PROXY: PROXY }, undefined],
  [{ HTTPS_PROXY: PROXY, no_proxy: '*' }, undefined],
] as const)('with %j, an HTTPS server is reached through %s', ([env, proxy]) => {
  expect(proxyFor('https://api.invalid', env)).toBe(proxy);
});

test.for([
  ['', 'localhost:6443', 'direct'],
  ['', '127.0.0.2', 'direct'],
  ['', '[::1]:6443', 'direct'],
  [' , ', 'api.corp.invalid', 'proxied'],
  ['other, CORP.invalid', 'api.corp.invalid', 'direct'],
  ['corp.invalid', 'corp.invalid', 'direct'],
  ['corp.invalid', 'megacorp.invalid', 'proxied'],
  ['.corp.invalid', 'corp.invalid', 'proxied'],
  ['*.corp.invalid', 'api.corp.invalid', 'direct'],
  ['corp.invalid:443', 'corp.invalid', 'direct'],
  ['corp.invalid:443', 'corp.invalid:6443', 'proxied'],
  ['192.0.2.0/25', '192.0.2.7', 'direct'],
  ['192.0.2.0/25', '192.0.2.200', 'proxied'],
  ['192.0.2.0/99', '192.0.2.7', 'proxied'],
  ['192.0.2.7:6443', '192.0.2.7:6443', 'direct'],
  ['2.7', '192.0.2.7', 'proxied'],
  ['2001:db8::/32', '[2001:db8::1]', 'direct'],
  ['2001:db8:0::1', '[2001:db8::1]', 'direct'],
  ['[2001:db8::1]:443', '[2001:db8::1]:6443', 'proxied'],
])('with NO_PROXY=%s, %s is %s', ([NO_PROXY, host, way]) => {
  expect(proxyFor(`https://${host}`, { HTTPS_PROXY: PROXY, NO_PROXY })).toBe(way === 'direct' ? undefined : PROXY);
});

test('a variable that is no proxy is named, and not quoted', () => {
  expect(() => proxyFor('https://api.invalid', { HTTPS_PROXY: 'ftp://me:hunter2@proxy.invalid' })).toThrow(
    /^HTTPS_PROXY must be a URL that starts with http:\/\/, https:\/\/ or socks5:\/\/$/,
  );
});
