import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { tempDir } from '../support/index.ts';
import { borrowControlPlane } from '../support/vitest/use.ts';
import { expiredOidcUser, whoKubectlIs, whoKubesweepIs } from './sign-in.ts';

const plane = await borrowControlPlane();
const read = (file: string) => fs.readFileSync(file, 'utf8');
const edit = (file: string, change: (text: string) => string) => fs.writeFileSync(file, change(read(file)));
const OTHER_USER = '  - { name: other, user: { auth-provider: { name: oidc, config: { refresh-token: first } } } }\n';

test.for([
  ['comments and a second document', (text) => `# Mine.\n${text.replace('first', 'first # Old.')}---\nnote:   kept\n`],
  ['JSON', (text) => JSON.stringify(parse(text), null, 4)],
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  [
    'a user that is merged from an anchor',
    (text) => {
      const { users, ...rest } = parse(text);
      return `shared: &shared ${JSON.stringify(users[0].user)}\n${stringify(rest)}users: [{ name: test, user: { <<: *shared } }]\n`;
    },
  ],
] as [string, (text: string) => string][])('in a file with %s, only the two tokens change', async ([, rewrite]) => {
  const { kubeconfig, forms, expired, fresh } = await expiredOidcUser(plane);
  edit(kubeconfig, rewrite);
  const before = read(kubeconfig);

  await whoKubesweepIs(kubeconfig);

  const withIdToken = before.replace(new RegExp(`"?${expired}"?`), `"${fresh}"`);
  expect(read(kubeconfig)).toBe(withIdToken.replace(/"?\bfirst\b"?/, '"second"'));
  expect(await whoKubectlIs(plane, kubeconfig)).toMatchObject({ username: 'bob' });
  expect(forms).toHaveLength(1);
});

test('the user is found by name, though another was put before it during the refresh', async () => {
  const { kubeconfig } = await expiredOidcUser(plane, () =>
    edit(kubeconfig, (text) => text.replace('users:\n', `users:\n${OTHER_USER}`)),
  );

  await whoKubesweepIs(kubeconfig);

  const saved = parse(read(kubeconfig)).users.map(({ name, user }) => [
    name,
    user['auth-provider'].config['refresh-token'],
  ]);
  expect(Object.fromEntries(saved)).toEqual({ other: 'first', test: 'second' });
});

test('a sign-in that was saved during the refresh is left alone', async () => {
  const { kubeconfig } = await expiredOidcUser(plane, () =>
    edit(kubeconfig, (text) => text.replace(': first', ': theirs')),
  );
  await whoKubesweepIs(kubeconfig);
  expect(read(kubeconfig)).toContain('refresh-token: theirs');
});

test('a user that was removed during the refresh is an error, and no other gets its tokens', async () => {
  const without = `users:\n${OTHER_USER}`;
  const { kubeconfig } = await expiredOidcUser(plane, () => edit(kubeconfig, () => without));
  await expect(whoKubesweepIs(kubeconfig)).rejects.toThrow('it no longer has the user "test"');
  expect(read(kubeconfig)).toBe(without);
});

test('the file is replaced whole behind its link, and keeps its mode', async () => {
  const { kubeconfig } = await expiredOidcUser(plane);
  const link = join(tempDir('link'), 'config');
  fs.symlinkSync(kubeconfig, link);
  fs.chmodSync(kubeconfig, 0o640);
  const [before, reader] = [read(kubeconfig), fs.openSync(kubeconfig, 'r')];

  await whoKubesweepIs(link);

  expect(fs.readFileSync(reader, 'utf8'), 'for a reader that had it open').toBe(before);
  fs.closeSync(reader);
  expect(read(kubeconfig)).toContain('"second"');
  expect([fs.readlinkSync(link), fs.statSync(kubeconfig).mode & 0o777]).toEqual([kubeconfig, 0o640]);
  expect([link, kubeconfig].map((file) => fs.readdirSync(dirname(file)))).toEqual([['config'], ['config']]);
});

test('a file that kubectl has locked is not written', async () => {
  const { kubeconfig } = await expiredOidcUser(plane);
  const [before, lock] = [read(kubeconfig), `${kubeconfig}.lock`];
  fs.writeFileSync(lock, '');
  expect(await whoKubectlIs(plane, kubeconfig)).toContain(lock);

  await expect(whoKubesweepIs(kubeconfig)).rejects.toMatchObject({ hint: `If none is running, remove ${lock}.` });
  expect([read(kubeconfig), fs.existsSync(lock)]).toEqual([before, true]);
});
