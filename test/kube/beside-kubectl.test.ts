import { readFileSync, writeFileSync } from 'node:fs';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import {
  builtFile,
  freePort,
  kill,
  runCli,
  safeEnvironment,
  start,
  startConnectProxy,
  startFaultProxy,
  UNROUTABLE_DOMAIN,
  writeKubeconfig,
} from '../support/index.ts';
import { startSocksProxy } from '../support/proxy/socks-proxy.ts';
import { borrowControlPlane } from '../support/vitest/use.ts';
import { stopping, VERSION } from './clients.ts';
import { clientFor, expiredOidcUser, fileWith, plugin, whoKubectlIs, whoKubesweepIs } from './sign-in.ts';

const plane = await borrowControlPlane();
const { admin, alice, bob } = plane.tokens;
const port = Number(new URL(plane.url).port);
const certificate = await plane.issueClientCertificate('dora', ['explorers']);

afterEach(() => vi.unstubAllEnvs());

async function expectBothAre(username: string, kubeconfig: string, variables: Record<string, string> = {}) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  const ours = await whoKubesweepIs(kubeconfig);
  expect(ours).toEqual(await whoKubectlIs(plane, kubeconfig, variables));
  expect(ours.username).toBe(username);
}

const NO_CA = { 'certificate-authority-data': undefined };
const CERTIFICATE_STATUS = { clientCertificateData: certificate.cert, clientKeyData: certificate.key };
const IMPERSONATION = {
  as: 'zoë',
  'as-uid': '1234',
  'as-groups': ['one, two', 'three'],
  'as-user-extra': { 'example.com/scopes': ['read', 'list'] },
};

test.for([
  ['a client certificate', 'dora', { clientCertificate: certificate }],
  ['one in files', 'dora', { user: { 'client-certificate': certificate.certFile, 'client-key': certificate.keyFile } }],
  ['a tokenFile beside a token', 'bob', { token: alice, user: { tokenFile: fileWith(`${bob}\n`) } }],
  ['a token beside a plugin', 'alice', { token: alice, user: { exec: plugin({ token: bob }).exec } }],
  [
    'a certificate beside a plugin',
    'dora',
    { clientCertificate: certificate, user: { exec: plugin({ token: bob }).exec } },
  ],
  ["a plugin's certificate", 'dora', { user: { exec: plugin(CERTIFICATE_STATUS).exec } }],
  ['fields that are null or empty', 'bob', { token: '', user: { exec: plugin({ token: bob }, { env: null }).exec } }],
  ['an empty tokenFile beside a token', 'alice', { token: alice, user: { tokenFile: fileWith('') } }],
  ['a key without its certificate', 'alice', { token: alice, user: { 'client-key': certificate.keyFile } }],
  [
    'fields that neither knows',
    'bob',
    {
      clusterFields: { region: 'eu', extensions: [{ extension: {} }] },
      user: {
        'token-file': fileWith(alice),
        aws: { as: 'other' },
        'assume-role': 'other',
        exec: plugin({ token: bob }, { cwd: '/', env: [{ name: 'A', value: 'b', note: 1 }] }).exec,
      },
    },
  ],
  ['impersonation', 'zoë', { token: admin, user: IMPERSONATION }],
  ['a file of authorities', 'admin', { clusterFields: { ...NO_CA, 'certificate-authority': fileWith(plane.ca) } }],
  ['insecure-skip-tls-verify', 'admin', { clusterFields: { ...NO_CA, 'insecure-skip-tls-verify': true } }],
] as const)('with %s, both sign in as %s', async ([, username, context]) => {
  await expectBothAre(username, plane.kubeconfig(context));
});

describe('a file', () => {
  const text = readFileSync(plane.kubeconfig({ token: bob }), 'utf8');
  const utf16 = () => Buffer.from(`\uFEFF${text}`, 'utf16le');
  const aliases = Array.from({ length: 200 }, (_, at) => `  - { name: u${at}, user: *shared }\n`).join('');

  test.for([
    ['with a byte-order mark and CRLF', `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    ['with CR alone', text.replaceAll('\n', '\r')],
    ['in UTF-16', utf16()],
    ['in big-endian UTF-16', utf16().swap16()],
    ['in JSON with tabs', JSON.stringify(parse(text), null, '\t')],
    ['with a second document', `${text}---\ncurrent-context: other\n`],
    ['with a key twice', text.replace('token:', `token: ${alice}\n      token:`)],
    ['with yes for true', text.replace(/certificate-authority-data: .*/, 'insecure-skip-tls-verify: yes')],
    ['with HTTPS in capitals', text.replace('https:', 'HTTPS:')],
    ['with an empty item', text.replace('users:\n', 'users:\n  -\n')],
    ['with many aliases', text.replace('    user:\n', '    user: &shared\n') + aliases],
    [
      'with unknown fields at every level',
      `colour: red\n${text.replace('    cluster:\n', '    user: me\n    cluster:\n').replace('cluster: test', 'cluster: test\n      team: a')}`,
    ],
  ] as const)('%s is read by both', async ([, content]) => {
    expect(content).not.toBe(text);
    await expectBothAre('bob', fileWith(content));
  });
});

test('a token file and a certificate authority are read as PowerShell saves them', async () => {
  const saved = (text: string) => fileWith(Buffer.from(`\uFEFF${text}\r\n`, 'utf16le'));
  const clusterFields = { ...NO_CA, 'certificate-authority': saved(plane.ca) };
  const kubeconfig = plane.kubeconfig({ token: alice, user: { tokenFile: saved(bob) }, clusterFields });
  expect(await whoKubesweepIs(kubeconfig)).toMatchObject({ username: 'bob' });
});

test('kubectl passes over a misspelt `as` and acts as the administrator, which we refuse', async () => {
  const kubeconfig = plane.kubeconfig({ token: admin, user: { As: 'alice' } });
  expect(await whoKubectlIs(plane, kubeconfig)).toMatchObject({ username: 'admin' });
  await expect(whoKubesweepIs(kubeconfig)).rejects.toThrow('the field As would be ignored');
});

describe('on the way', () => {
  const name = `api.${UNROUTABLE_DOMAIN}`;
  const serverAt = (host: string) => ({ url: `https://${host}`, ca: plane.ca });

  test('proxy-url, with a server that is given by its address', async () => {
    const proxy = stopping(await startConnectProxy());
    await expectBothAre('admin', plane.kubeconfig({ proxyUrl: proxy.url }));
    expect(proxy.tunnels.map(({ target }) => target)).toEqual([`127.0.0.1:${port}`, `127.0.0.1:${port}`]);
  });

  test('a SOCKS proxy-url, which comes before HTTPS_PROXY, and tls-server-name', async () => {
    const [socks, unused] = [
      stopping(await startSocksProxy({ 'other.invalid': port })),
      stopping(await startConnectProxy()),
    ];
    const context = { server: serverAt('other.invalid'), clusterFields: { 'tls-server-name': name } };
    await expectBothAre('admin', plane.kubeconfig({ ...context, proxyUrl: socks.url }), { HTTPS_PROXY: unused.url });
    expect([socks.tunnels.length, unused.tunnels]).toEqual([2, []]);
  });

  test('HTTPS_PROXY, which loopback does not go through', async () => {
    const proxy = stopping(await startConnectProxy({ [name]: port }));
    const variables = { HTTPS_PROXY: proxy.url, NO_PROXY: `.${name}` };
    await expectBothAre('admin', plane.kubeconfig({ server: serverAt(name) }), variables);
    await expectBothAre('admin', plane.kubeconfig(), variables);
    expect(proxy.tunnels.map(({ target }) => target)).toEqual([`${name}:443`, `${name}:443`]);
  });

  test('a server without a scheme, which both take for the plain HTTP of `kubectl proxy`', async () => {
    const env = await safeEnvironment({ KUBECONFIG: plane.kubeconfig({ token: bob }) });
    const address = `127.0.0.1:${await freePort()}`;
    const proxy = start(plane.programs.kubectl, ['proxy', '--port', address.split(':')[1]!], { env });
    stopping({ stop: () => kill(proxy) });
    await proxy.waitForOutput(/Starting to serve/);
    await expectBothAre('bob', plane.kubeconfig({ server: { url: address, ca: plane.ca } }));
  });

  test('disable-compression', async () => {
    const server = stopping(await startFaultProxy(plane));
    await (await clientFor(plane.kubeconfig({ server }))).request(VERSION);
    await expectBothAre('admin', plane.kubeconfig({ server, clusterFields: { 'disable-compression': true } }));
    expect(server.requests.map(({ headers }) => headers['accept-encoding'])).toEqual(['gzip', undefined, undefined]);
  });
});

describe('an exec plugin', () => {
  test('is told the same, and gets its arguments and variables', async () => {
    const fields = { provideClusterInfo: true, args: ['a b'], env: [{ name: 'REALM', value: 'r' }] };
    const { exec, calls } = plugin({ token: bob }, fields, '[ "$1/$REALM" = "a b/r" ] || exit 1');
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'x' } }];
    const clusterFields = { extensions, 'tls-server-name': 'localhost', 'disable-compression': true };
    await expectBothAre('bob', plane.kubeconfig({ user: { exec }, clusterFields }));
    const [ours, kubectls] = calls();
    expect(ours).toEqual(kubectls);
    expect(ours.spec).toMatchObject({ interactive: false, cluster: { server: plane.url, config: { audience: 'x' } } });
  });

  test.for([
    ['no expiry', { token: alice }, 1],
    ['an hour to live', { token: alice, expirationTimestamp: new Date(Date.now() + 3_600_000).toISOString() }, 1],
    ['its time up', { token: alice, expirationTimestamp: '2020-01-01T00:00:00Z' }, 2],
  ] as const)('whose token has %s is run for two sweeps', async ([, status, runs]) => {
    const { exec, calls } = plugin(status);
    const kubeconfig = plane.kubeconfig({ user: { exec } });
    await whoKubesweepIs(kubeconfig);
    await whoKubesweepIs(kubeconfig);
    expect(calls()).toHaveLength(runs);
  });

  test('is run again, once, when its token is refused', async () => {
    const { exec, calls } = plugin({ token: 'revoked' });
    await expect(whoKubesweepIs(plane.kubeconfig({ user: { exec } }))).rejects.toMatchObject({ status: 401 });
    expect(calls()).toHaveLength(2);
  });

  test('that gives a new certificate gets a new connection', async () => {
    const next = await plane.issueClientCertificate('erin');
    const first = plugin({ ...CERTIFICATE_STATUS, expirationTimestamp: '2020-01-01T00:00:00Z' });
    const second = plugin({ clientCertificateData: next.cert, clientKeyData: next.key });
    const command = fileWith(`#!/bin/sh\nexec ${first.exec.command}`);
    const client = await clientFor(plane.kubeconfig({ user: { exec: { ...first.exec, command } } }));
    const refusal = () => client.request({ ...VERSION, path: '/api/v1/pods' });
    await expect(refusal()).rejects.toThrow('User "dora"');
    writeFileSync(command, `#!/bin/sh\nexec ${second.exec.command}`);
    await expect(refusal()).rejects.toThrow('User "erin"');
  });

  test.for([
    [{ command: './absent', installHint: 'Ask for it.' }, '', /absent was not found$/, 'Ask for it.'],
    [{ interactiveMode: 'Always' }, '', /standard input is not a terminal$/, 'kubectl works'],
    [{}, 'exit 3', /ended with exit code 3/, 'kubectl works'],
    [{}, 'exec yes 2>/dev/null', /printed more than 1 MiB$/, 'kubectl works'],
  ] as const)('that cannot give credentials says why: %j %s', async ([fields, script, message, hint]) => {
    const { exec } = plugin({ token: admin }, fields, script);
    await expect(whoKubesweepIs(plane.kubeconfig({ user: { exec } }))).rejects.toMatchObject({
      kind: 'denied',
      message: expect.stringMatching(message),
      hint: expect.stringContaining(hint),
    });
  });

  test('shows its device code, and does not outlast the sweep that waits for it', async () => {
    const { exec } = plugin({ token: admin }, {}, 'echo "Enter the code ABCD" >&2; exec sleep 600');
    const policy = fileWith('limits: { clusterTimeout: 3s }');
    const { code, stderr } = await runCli(['plan', '--config', policy], {
      env: { KUBECONFIG: plane.kubeconfig({ user: { exec } }) },
    });
    expect([code, stderr]).toEqual([1, expect.stringContaining('Enter the code ABCD')]);
  });

  // `script` takes other arguments outside Linux.
  test.runIf(process.platform === 'linux')(
    'asks on a terminal, one prompt at a time and once for each user',
    async () => {
      const asks = (who: string) =>
        plugin({ token: admin }, {}, `printf 'MFA for ${who}: ' >&2; read code; [ "$code" = 123456 ] || exit 1`);
      const [a, b] = [asks('a'), asks('b')];
      const contexts = [a, a, b].map(({ exec }, at) => plane.context({ name: `c${at}`, user: { exec } }));
      const command = `exec '${process.execPath}' '${builtFile('cli')}' plan --all-contexts`;
      const env = await safeEnvironment({ KUBECONFIG: writeKubeconfig(contexts), TERM: 'xterm', SHELL: '/bin/sh' });
      const running = start('script', ['-qec', command, '/dev/null'], { env, input: null });
      for (const prompts of [/MFA for/, /MFA for.*MFA for/s]) {
        await running.waitForOutput(prompts);
        running.child.stdin.write('123456\n');
      }
      const { code, stdout } = await running.done;
      expect([code, stdout.match(/MFA for .: 123456/g)?.toSorted()]).toEqual([
        0,
        ['MFA for a: 123456', 'MFA for b: 123456'],
      ]);
      expect([...a.calls(), ...b.calls()].map(({ spec }) => spec.interactive)).toEqual([true, true]);
    },
  );
});

test('an expired OIDC token is refreshed, and kubectl goes on with the tokens that we saved', async () => {
  const { kubeconfig, forms } = await expiredOidcUser(plane);

  await expectBothAre('bob', kubeconfig);
  expect(forms).toEqual([`Basic ${btoa('id:secret')} grant_type=refresh_token&refresh_token=first`]);
  expect(readFileSync(kubeconfig, 'utf8')).toContain('refresh-token: "second"');
});
