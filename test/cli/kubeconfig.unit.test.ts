import { writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { loadContexts } from '../../lib/kube/kubeconfig.ts';
import { fileWith } from './helpers.ts';

// Nothing is contacted here: these tests end where the credentials are known.
function kubeconfig({ name = 'a', server = 'https://127.0.0.1:1', user = {}, ...rest } = {}) {
  const config = {
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name } }],
    clusters: [{ name, cluster: { server } }],
    users: [{ name, user }],
  };
  return fileWith(stringify({ ...config, ...rest }), 'config');
}
const current = async (file?: string) => (await loadContexts({ kubeconfig: file, names: [] }))[0]!;
const headersOf = async (file) =>
  (await (await current(file)).endpoint.credentials({ signal: new AbortController().signal })).headers;

afterEach(() => vi.unstubAllEnvs());

test('as for kubectl, the first file to set something wins, and absent or empty files are passed over', async () => {
  const files = [
    fileWith(''),
    fileWith('# None yet.\n'),
    `${fileWith('')}.absent`,
    kubeconfig(),
    kubeconfig({ server: 'https://127.0.0.1:2' }),
    kubeconfig({ name: 'b' }),
  ];
  vi.stubEnv('KUBECONFIG', files.join(delimiter));

  expect(await current()).toMatchObject({ name: 'a', endpoint: { server: 'https://127.0.0.1:1' } });
  expect((await loadContexts({ names: 'all' })).map(({ name }) => name)).toEqual(['a', 'b']);
});

test('a tokenFile is read, from beside the kubeconfig', async () => {
  const file = kubeconfig({ user: { tokenFile: 'token' } });
  writeFileSync(join(dirname(file), 'token'), 'from-file\n');

  expect(await headersOf(file)).toEqual({ authorization: 'Bearer from-file' });
});

function withPlugin(output) {
  const file = kubeconfig({ user: { exec: { apiVersion: 'client.authentication.k8s.io/v1', command: './plugin' } } });
  writeFileSync(join(dirname(file), 'plugin'), `#!/bin/sh\necho '${output}'`, { mode: 0o755 });
  return file;
}

test('an exec plugin is run, from beside the kubeconfig', async () => {
  expect(await headersOf(withPlugin('{"status": {"token": "from-plugin"}}'))).toEqual({
    authorization: 'Bearer from-plugin',
  });
});

test("a plugin's unusable output is not quoted", async () => {
  await expect(headersOf(withPlugin('hunter2'))).rejects.toThrow(
    /^cannot get credentials for context a: its exec plugin did not print JSON$/,
  );
});

const data = btoa('-----BEGIN CERTIFICATE-----');
const withCluster = (fields) => ({ clusters: [{ name: 'a', cluster: { server: 'https://127.0.0.1:1', ...fields } }] });

test.for([
  [{ user: { as: 'me', 'as-group': ['viewers'] } }, 'user "a" in the kubeconfig: the field as-group would be ignored'],
  [{ user: { exec: { command: 'true', as: 'me' } } }, 'the field as under exec would be ignored'],
  [{ users: [{ name: 'a', user: { token: 'hunter2' }, as: 'me' }] }, 'the field as beside name would be ignored'],
  [
    { user: { exec: { command: 'true', interactiveMode: 'Often' } } },
    'exec.interactiveMode is not in the expected form',
  ],
  [{ user: { 'auth-provider': { name: 'gcp' } } }, 'unsupported auth-provider "gcp"'],
  [{ user: { 'as-groups': ['viewers'] } }, 'need `as`'],
  [{ user: { token: 'hunter2', username: 'me' } }, 'a token and a username cannot both be set'],
  [{ user: { token: 'hunter2\nmore' } }, 'not one line'],
  [{ user: { tokenFile: 'absent' } }, 'cannot read the file that tokenFile names (ENOENT)'],
  [{ user: { 'client-certificate-data': data } }, 'client-certificate and client-key must be set together'],
  [{ user: { 'client-certificate-data': data, 'client-key-data': 'hunter2' } }, 'client-key-data is not PEM in base64'],
  [withCluster({ as: 'me' }), 'cluster "a" in the kubeconfig: the field as would be ignored'],
  [withCluster({ 'proxy-url': 'ftp://me:hunter2@127.0.0.1' }), 'proxy-url must be a URL that starts with'],
  [withCluster({ 'certificate-authority-data': data, 'certificate-authority': 'ca' }), 'cannot both be set'],
  [withCluster({ 'certificate-authority-data': data, 'insecure-skip-tls-verify': true }), 'cannot both be set'],
  [
    { contexts: [{ name: 'a', context: { cluster: 'a', user: 'a', as: 'me' } }] },
    'context "a" in the kubeconfig: the field as',
  ],
] as const)('%j fails its own context, and names the field', async ([config, cause]) => {
  const file = kubeconfig(config);
  expect((await current(file)).name).toBe('a');
  const { message } = await headersOf(file).catch((error) => error);
  expect(message).toContain(cause);
  expect(message).not.toContain('hunter2');
});

test.for([
  'As',
  'as ',
  'sa',
  'as-user',
  'asUser',
  'as_groups',
  'asgroups',
  'as-gruops',
  'a-groups',
  'as-UID',
  'act-as',
  'impersonate',
])('the field "%s" is refused as a near miss', async (field) => {
  await expect(headersOf(kubeconfig({ user: { [field]: 'me' } }))).rejects.toThrow(`the field ${field} would be`);
});

test.for(['aws', 'os', 'alias', 'assume-role', 'uid', 'groups', 'email'])(
  'the field "%s" is passed over',
  async (field) => {
    expect(await headersOf(kubeconfig({ user: { token: 't', [field]: 'me' } }))).toEqual({ authorization: 'Bearer t' });
  },
);

test('a username and password are sent, but never over plain HTTP', async () => {
  const user = { username: 'me', password: 'pass' };
  expect(await headersOf(kubeconfig({ user }))).toEqual({ authorization: `Basic ${btoa('me:pass')}` });
  expect(await headersOf(kubeconfig({ user, server: 'http://127.0.0.1:1' }))).toEqual({});
});

test.for([
  ['no current context', kubeconfig({ 'current-context': '' }), /no current context; pass --context with one of: a$/],
  ['a current context that is gone', kubeconfig({ 'current-context': 'b' }), /no context "b"; pass --context/],
  ['a context with no cluster', kubeconfig({ clusters: [] }), /names no cluster with a server URL/],
  ['broken YAML', fileWith('users: [{token: hunter2\n  - x: {'), /^cannot read the kubeconfig (?!.*hunter2).*line \d/s],
  ['other text', fileWith('hunter2'), /not a map of clusters, users and contexts; check --kubeconfig or KUBECONFIG$/],
])('a kubeconfig with %s is refused, with the cause', async ([, file, cause]) => {
  await expect(current(file)).rejects.toThrow(cause);
});
