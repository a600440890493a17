import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { runCli } from '../support/index.ts';
import { fileWith } from './helpers.ts';

/** The help of a command and of all beneath it, by what is typed to reach each. */
async function helpOf(path: string[]) {
  const help = await runCli([...path, '--help']);
  const listed = help.stdout.split('\nCommands:\n')[1]?.split('\n\n')[0] ?? '';
  const children = [...listed.matchAll(/^ {2}(?!help)(\w+)/gm)].map(([, name]) => helpOf([...path, name]));
  return Object.assign({ [path.join(' ')]: help }, ...(await Promise.all(children)));
}

test('every command has --help with an example of its own, which uses only flags that it has', async () => {
  const helps = await helpOf([]);

  const released =
    'plan,apply,explain,doctor,status,history,restore,rbac,onboard,config,config validate,config show,config schema,config push,pause,resume';
  expect(Object.keys(helps)).toEqual(expect.arrayContaining(released.split(',')));
  for (const [command, { code, stdout, stderr }] of Object.entries(helps)) {
    const [usage, examples] = stdout.split('\nExamples:\n');
    expect({ command, code, stderr }).toEqual({ command, code: 0, stderr: '' });
    expect(examples).toMatch(new RegExp(`^  kubesweep ${command}`));
    const flags = command ? (examples.replaceAll(/\|.*/g, '').match(/(?<= )--?[a-z-]+/g) ?? []) : [];
    expect(flags.filter((flag) => !usage.includes(` ${flag}`))).toEqual([]);
  }
});

test("--version is the package's", async () => {
  expect(await runCli(['--version'])).toMatchObject({ code: 0, stdout: `${manifest.version}\n` });
});

test.concurrent.for([
  [[], /Usage: kubesweep/],
  [['paln'], /Did you mean plan/],
  [['plan', '--yes'], /unknown option '--yes'/],
  [['apply', '--yes', 'shop'], /too many arguments/],
  [['plan', '-o', 'xml'], /table, json, html/],
  [['plan', '--only', 'secrets'], /Expected pods or revisions or nodes/],
  [['apply', '--yes', '-n', ''], /namespace name/],
  [['apply', '--yes', '--context', ''], /It is empty/],
  [['plan', '--fleet', '--context', 'a'], /cannot be used with/],
  [['plan', '--config', 'a', '--config', 'b'], /only once/],
  [['plan', '--config', 'absent.yaml'], /cannot read absent\.yaml/],
  [['plan', '--config', fileWith('pods: {ded: {}}')], /pods\.ded.*did you mean "dead"/],
  [['plan'], /no kubeconfig at .*pass --kubeconfig/],
  [['apply'], /no terminal.*--yes/],
  [['explain', 'shop/deployment/web'], /write KIND\/NAME/],
  [['rbac', '--group', 'system:authenticated'], /does not start with system:/],
  [['plan', '--\u001b[2J'], /unknown option '--\\u001b\[2J'/],
])('%j exits 2, with the cause on stderr and no result', async ([args, cause]) => {
  const { code, stdout, stderr } = await runCli(args);

  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toMatch(cause);
});
