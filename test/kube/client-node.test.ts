import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import { delimiter } from 'node:path';
import { json } from 'node:stream/consumers';
import { KubeConfig } from '@kubernetes/client-node';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { inCluster } from '../../lib/kube/kubeconfig/in-cluster.ts';
import { safeEnvironment, start, startConnectProxy, UNROUTABLE_DOMAIN } from '../support/index.ts';
import { borrowControlPlane } from '../support/vitest/use.ts';
import { stopping } from './clients.ts';
import { expiredOidcUser, fileWith, plugin, WHO_AM_I, whoKubectlIs, whoKubesweepIs } from './sign-in.ts';

// Where client-node's KubeConfig differs from kubectl, which is why we have code of our own for each of these.
// When a newer client-node fails one of these tests, that code may be able to go.

const plane = await borrowControlPlane();
const { admin, alice, bob } = plane.tokens;

afterEach(() => vi.unstubAllEnvs());

async function optionsByClientNode(kubeconfig: string) {
  vi.stubEnv('KUBECONFIG', kubeconfig);
  const config = new KubeConfig();
  config.loadFromDefault();
  const options: https.RequestOptions = { method: 'POST', headers: { 'content-type': 'application/json' } };
  await config.applyToHTTPSOptions(options);
  return options;
}

async function whoClientNodeIs(kubeconfig: string) {
  const request = https.request(plane.url + WHO_AM_I, await optionsByClientNode(kubeconfig));
  const [response] = await once(request.end('{}'), 'response');
  const { status, message } = (await json(response)) as { status: { userInfo?: object }; message?: string };
  return status.userInfo ?? message;
}

async function expectWeAreAsKubectl(username: string, kubeconfig: string) {
  vi.stubEnv('KUBECONFIG', kubeconfig);
  const kubectls = await whoKubectlIs(plane, kubeconfig);
  expect(kubectls).toMatchObject({ username });
  expect(await whoKubesweepIs()).toEqual(kubectls);
}

const named = (name: string, token: string) => plane.kubeconfig({ name, token });

describe('files', () => {
  test('it takes the current context of the last file', async () => {
    const files = [named('a', alice), named('b', bob)].join(delimiter);
    await expectWeAreAsKubectl('alice', files);
    expect(await whoClientNodeIs(files)).toMatchObject({ username: 'bob' });
  });

  test.for([
    ['a name that two files define', named('a', bob), 'Duplicate cluster'],
    ['a file that is missing', `${fileWith('')}.absent`, 'ENOENT'],
    ['a key that is there twice', fileWith('preferences: {}\npreferences: {}\n'), 'duplicated mapping key'],
  ] as const)('it throws on %s', async ([, second, error]) => {
    const files = [named('a', alice), second].join(delimiter);
    await expectWeAreAsKubectl('alice', files);
    await expect(whoClientNodeIs(files)).rejects.toThrow(error);
  });
});

describe('users', () => {
  test('it ignores tokenFile', async () => {
    const kubeconfig = plane.kubeconfig({ token: alice, user: { tokenFile: fileWith(bob) } });
    await expectWeAreAsKubectl('bob', kubeconfig);
    expect(await whoClientNodeIs(kubeconfig)).toMatchObject({ username: 'alice' });
  });

  test('it drops as-groups and as-uid', async () => {
    const kubeconfig = plane.kubeconfig({ token: admin, user: { as: 'zoe', 'as-groups': ['viewers'], 'as-uid': '7' } });
    await expectWeAreAsKubectl('zoe', kubeconfig);
    expect(await whoClientNodeIs(kubeconfig)).toEqual({ username: 'zoe', groups: ['system:authenticated'] });
  });

  test('it gives a plugin no KUBERNETES_EXEC_INFO', async () => {
    const { exec } = plugin({ token: bob }, {}, '[ -n "$KUBERNETES_EXEC_INFO" ] || { echo "no info" >&2; exit 1; }');
    const kubeconfig = plane.kubeconfig({ user: { exec } });
    await expectWeAreAsKubectl('bob', kubeconfig);
    await expect(whoClientNodeIs(kubeconfig)).rejects.toThrow('no info');
  });
});

test('it ignores HTTPS_PROXY', async () => {
  const host = `api.${UNROUTABLE_DOMAIN}`;
  const proxy = stopping(await startConnectProxy({ [host]: Number(new URL(plane.url).port) }));
  const kubeconfig = plane.kubeconfig({ server: { url: `https://${host}`, ca: plane.ca } });
  vi.stubEnv('HTTPS_PROXY', proxy.url);

  expect(await whoKubesweepIs(kubeconfig)).toEqual(await whoKubectlIs(plane, kubeconfig, { HTTPS_PROXY: proxy.url }));
  expect(proxy.tunnels).toHaveLength(2);
  expect(Object.getPrototypeOf((await optionsByClientNode(kubeconfig)).agent)).toBe(https.Agent.prototype);
});

describe('an expired OIDC token', () => {
  test('is never refreshed, since it hands the issuer to openid-client as text', async () => {
    const { kubeconfig, forms } = await expiredOidcUser(plane);
    await expect(whoClientNodeIs(kubeconfig)).rejects.toThrow('"server" must be an instance of URL');
    expect(forms).toEqual([]);

    await expectWeAreAsKubectl('bob', kubeconfig);
    expect(forms).toEqual([expect.stringContaining(`Basic ${btoa('id:secret')} `)]);
  });

  test("with the issuer made a URL, it still ignores the issuer's authority and sends no client-secret", async () => {
    const { kubeconfig, forms, authority } = await expiredOidcUser(plane);
    const before = readFileSync(kubeconfig, 'utf8');
    // In a process of its own, since only a variable can make it trust the issuer.
    const script = `import { KubeConfig } from '@kubernetes/client-node';
      const kubeconfig = new KubeConfig();
      kubeconfig.loadFromDefault();
      const { config } = kubeconfig.getCurrentUser().authProvider;
      config['idp-issuer-url'] = new URL(config['idp-issuer-url']);
      await kubeconfig.applyToHTTPSOptions({});`;
    const refresh = async (variables = {}) => {
      const env = await safeEnvironment({ KUBECONFIG: kubeconfig, ...variables });
      return start(process.execPath, ['--input-type=module', '--eval', script], { env, cwd: import.meta.dirname }).done;
    };

    expect((await refresh()).stderr).toContain('UNABLE_TO_VERIFY_LEAF_SIGNATURE');
    await refresh({ NODE_EXTRA_CA_CERTS: authority.certFile });
    expect(forms).toEqual([expect.stringMatching(/^undefined (?!.*secret).*client_id=id/)]);
    expect(readFileSync(kubeconfig, 'utf8')).toBe(before);
  });
});

test('in a pod, it takes port 8080 for plain HTTP, and we do not', () => {
  vi.stubEnv('KUBERNETES_SERVICE_HOST', '127.0.0.1');
  vi.stubEnv('KUBERNETES_SERVICE_PORT', '8080');
  const config = new KubeConfig();
  config.loadFromCluster(`${fileWith('')}.absent`);
  expect(config.getCurrentCluster()?.server).toBe('http://127.0.0.1:8080');
  expect(inCluster().endpoint.server).toBe('https://127.0.0.1:8080');
});
