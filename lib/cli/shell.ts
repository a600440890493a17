import { createInterface } from 'node:readline/promises';
import { AwsSession } from '../aws/session.ts';
import { withGrace, anyOf } from '../base/abort.ts';
import { SECOND } from '../base/duration.ts';
import { InputError } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import { OutOfTime } from '../base/stop.ts';
import { wrapAroundCommands } from '../render/note.ts';
import { renderProblem } from '../render/problem.ts';
import { printable, terminalOf } from '../render/terminal.ts';

export const EXIT = { ok: 0, notOk: 1, usage: 2, hasChanges: 3, interruptedTwice: 130 } as const;

/** What a write in flight is given after Ctrl-C. */
export const GRACE_MS = 2 * SECOND;

/** Under npx or npm, one Ctrl-C arrives twice: from the terminal, and passed on. */
const ECHO_MS = 500;

/** The process as a command sees it. Results go to stdout, and all else to stderr. */
export class Shell {
  readonly stdout = terminalOf(process.stdout, process.env);
  readonly stderr = terminalOf(process.stderr, process.env);
  readonly #interrupt = new AbortController();
  /** Aborted by Ctrl-C. */
  readonly stop = anyOf(this.#interrupt.signal);
  readonly aws = new AwsSession(this.stop);
  /** Outlives Ctrl-C by long enough to store the report. */
  readonly windUp = new AwsSession(anyOf(withGrace(this.stop, 4 * GRACE_MS)));
  exitCode: number = EXIT.ok;

  /** From here on, the first Ctrl-C ends the work in good order. Before, it ends the process as usual. */
  catchInterrupts(): void {
    let firstAt: number | undefined;
    const interrupt = (): void => {
      firstAt ??= performance.now();
      if (performance.now() - firstAt > ECHO_MS) process.exit(EXIT.interruptedTwice);
      if (this.stop.aborted) return;
      this.say('Stopping. Interrupt again to quit without a report.');
      this.#interrupt.abort(new OutOfTime('interrupted', { hint: 'Run it again to go on with the rest.' }));
    };
    process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  }

  /** For text that `render` has made safe. */
  print(result: string): void {
    process.stdout.write(result);
  }

  show(rendered: string): void {
    process.stderr.write(rendered);
  }

  say(text: string): void {
    this.show(`${wrapAroundCommands(text, this.stderr.width ?? Infinity).join('\n')}\n`);
  }

  tell(label: 'error' | 'warning', problems: readonly Problem[]): void {
    for (const problem of problems) this.show(renderProblem(label, problem, this.stderr));
    if (label === 'error' && problems.length > 0) this.exitCode = EXIT.notOk;
  }

  get canAsk(): boolean {
    return process.stdin.isTTY && process.stderr.isTTY;
  }

  /** Called before any work, so that a script learns of it at once. */
  mustBeAbleToAsk(yes: boolean | undefined): void {
    if (!yes && !this.canAsk)
      throw new InputError('there is no terminal to ask on; pass --yes to go ahead without asking');
  }

  /** Anything but yes, Ctrl-C and Ctrl-D included, is no, and makes the exit code 1. */
  async confirm(question: string): Promise<boolean> {
    const prompt = createInterface({ input: process.stdin, output: process.stderr });
    const closed = new Promise<string>((resolve) => prompt.once('close', () => resolve('')));
    const answer = await Promise.race([
      prompt.question(`${printable(question)} [y/N] `, { signal: this.stop }).catch(() => ''),
      closed,
    ]);
    prompt.close();
    if (/^\s*y(es)?\s*$/i.test(answer)) return true;
    this.say('Nothing was changed.');
    this.exitCode = EXIT.notOk;
    return false;
  }
}
