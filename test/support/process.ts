import { spawn, type ChildProcess, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { tether } from './cleanup.ts';
import { refuseInUnitTest } from './unit.ts';
import { waitFor } from './wait.ts';

export type Environment = Record<string, string | undefined>;

export interface Finished {
  /** Null where a signal ended the process. */
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

export interface Running {
  child: ChildProcessWithoutNullStreams;
  done: Promise<Finished>;
  /** Resolves once stdout or stderr matches. */
  waitForOutput: (pattern: RegExp) => Promise<void>;
}

export interface RunOptions {
  env?: Environment;
  cwd?: string;
  /** Written to stdin, which is then closed. `null` leaves it open. */
  input?: string | Buffer | null;
  /** The process is killed after this long. */
  timeoutMs?: number;
}

export function start(program: string, args: string[], { env, cwd, input = '', timeoutMs }: RunOptions = {}): Running {
  refuseInUnitTest();
  const child = tether(spawn(program, args, { env, cwd, timeout: timeoutMs, killSignal: 'SIGKILL' }));
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
  // A program may end without reading its input.
  child.stdin.on('error', () => {});
  if (input !== null) child.stdin.end(input);
  return {
    child,
    done: new Promise((resolve, reject) => {
      child.once('error', reject).once('close', (code, signal) => resolve({ code, signal, ...output }));
    }),
    waitForOutput: async (pattern) => {
      await waitFor(`output matching ${pattern}`, () => pattern.test(output.stdout + output.stderr));
    },
  };
}

/** Runs a program that must succeed, and gives its stdout. */
export async function run(program: string, args: string[], options?: RunOptions): Promise<string> {
  const { code, signal, stdout, stderr } = await start(program, args, options).done;
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} ended with ${code ?? signal}:\n${stderr}${stdout}`);
  return stdout;
}

export const hasEnded = (child: ChildProcess): boolean => child.exitCode !== null || child.signalCode !== null;

export async function kill({ child, done }: Running): Promise<void> {
  child.kill('SIGKILL');
  await done;
}
