import { CommanderError } from 'commander';
import type { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { InputError, problemOf } from '../base/errors.ts';
import { printable } from '../render/terminal.ts';
import { newCommand } from './flags.ts';
import { EXIT, Shell } from './shell.ts';

/** A command is loaded only when it is needed, so that none pays at its start for all the others. */
const COMMANDS = new Map<string, () => Promise<(shell: Shell) => Command>>([
  ['survey', async () => (await import('./commands/survey.ts')).surveyCommand],
  ['plan', async () => (await import('./commands/plan.ts')).planCommand],
  ['apply', async () => (await import('./commands/apply.ts')).applyCommand],
  ['diff', async () => (await import('./commands/diff.ts')).diffCommand],
  ['explain', async () => (await import('./commands/explain.ts')).explainCommand],
  ['doctor', async () => (await import('./commands/doctor.ts')).doctorCommand],
  ['top', async () => (await import('./commands/top.ts')).topCommand],
  ['status', async () => (await import('./commands/status.ts')).statusCommand],
  ['runs', async () => (await import('./commands/runs.ts')).runsCommand],
  ['report', async () => (await import('./commands/report.ts')).reportCommand],
  ['history', async () => (await import('./commands/history.ts')).historyCommand],
  ['restore', async () => (await import('./commands/restore.ts')).restoreCommand],
  ['rbac', async () => (await import('./commands/rbac.ts')).rbacCommand],
  ['onboard', async () => (await import('./commands/onboard.ts')).onboardCommand],
  ['relay', async () => (await import('./commands/relay.ts')).relayCommand],
  ['manifest', async () => (await import('./commands/manifest.ts')).manifestCommand],
  ['config', async () => (await import('./commands/config.ts')).configCommand],
  ['pause', async () => (await import('./commands/pause.ts')).pauseCommand],
  ['resume', async () => (await import('./commands/pause.ts')).resumeCommand],
]);

/** Runs one command, and gives its exit code. `name` is what the user typed to start it. */
export async function main(name: string, args: readonly string[]): Promise<number> {
  const shell = new Shell();
  const program = await createProgram(name, shell, args[0]);
  try {
    await program.parseAsync(args, { from: 'user' });
    return shell.exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
    shell.tell(
      'error',
      error instanceof InputError ? error.problems.map((message) => ({ message })) : [problemOf(error)],
    );
    return error instanceof InputError ? EXIT.usage : EXIT.notOk;
  }
}

/** The command named `wanted`, or else all of them, ready to parse. A parse that fails throws. */
export async function createProgram(name: string, shell: Shell, wanted = ''): Promise<Command> {
  const program = newCommand(
    name,
    `${manifest.description}.`,
    'survey                      # what fills the current context, and what is safe to sweep',
    'plan                        # what would go from the current context',
    'explain pod/web-1 -n shop   # why this one goes or stays',
    'doctor                      # why it does not work here',
  ).version(manifest.version);
  const named = COMMANDS.get(wanted);
  const loaded = await Promise.all((named ? [named] : [...COMMANDS.values()]).map((load) => load()));
  for (const create of loaded) program.addCommand(create(shell));
  configure(program);
  return program;
}

/** Commander exits with 1 for bad usage, and added commands inherit nothing. */
function configure(each: Command): void {
  each
    .exitOverride()
    .showHelpAfterError('Add --help for the usage and an example.')
    // Its errors have lines of their own, and quote only what the user typed.
    .configureOutput({ outputError: (text, write) => write(text.split('\n').map(printable).join('\n')) });
  each.commands.forEach(configure);
}
