import { CommanderError } from 'commander';
import type { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { InputError, problemOf } from '../base/errors.ts';
import { printable } from '../render/terminal.ts';
import { applyCommand } from './commands/apply.ts';
import { configCommand } from './commands/config.ts';
import { diffCommand } from './commands/diff.ts';
import { doctorCommand } from './commands/doctor.ts';
import { explainCommand } from './commands/explain.ts';
import { historyCommand } from './commands/history.ts';
import { manifestCommand } from './commands/manifest.ts';
import { onboardCommand } from './commands/onboard.ts';
import { pauseCommand, resumeCommand } from './commands/pause.ts';
import { planCommand } from './commands/plan.ts';
import { rbacCommand } from './commands/rbac.ts';
import { relayCommand } from './commands/relay.ts';
import { reportCommand } from './commands/report.ts';
import { restoreCommand } from './commands/restore.ts';
import { runsCommand } from './commands/runs.ts';
import { statusCommand } from './commands/status.ts';
import { surveyCommand } from './commands/survey.ts';
import { topCommand } from './commands/top.ts';
import { newCommand } from './flags.ts';
import { EXIT, Shell } from './shell.ts';

const COMMANDS = [
  surveyCommand,
  planCommand,
  applyCommand,
  diffCommand,
  explainCommand,
  doctorCommand,
  topCommand,
  statusCommand,
  runsCommand,
  reportCommand,
  historyCommand,
  restoreCommand,
  rbacCommand,
  onboardCommand,
  relayCommand,
  manifestCommand,
  configCommand,
  pauseCommand,
  resumeCommand,
];

/** Runs one command, and gives its exit code. `name` is what the user typed to start it. */
export async function main(name: string, args: readonly string[]): Promise<number> {
  const shell = new Shell();
  const program = createProgram(name, shell);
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

/** Every command, ready to parse. A parse that fails throws. */
export function createProgram(name: string, shell: Shell): Command {
  const program = newCommand(
    name,
    `${manifest.description}.`,
    'survey                      # what fills the current context, and what is safe to sweep',
    'plan                        # what would go from the current context',
    'explain pod/web-1 -n shop   # why this one goes or stays',
    'doctor                      # why it does not work here',
  ).version(manifest.version);
  for (const create of COMMANDS) program.addCommand(create(shell));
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
