import { start, type Finished, type Running, type RunOptions } from '../process.ts';
import { safeEnvironment } from './environment.ts';
import { builtFile, type LaunchOptions } from './launch.ts';

export interface CliOptions extends LaunchOptions, RunOptions {
  /** Ends the process if its heap outgrows this. On Linux, buffers count too, against twice as much. */
  memoryMb?: number;
}

/** Starts the built CLI, for tests that signal or kill it. */
export async function startCli(
  args: string[],
  { dist, nodeArgs = [], memoryMb, ...options }: CliOptions = {},
): Promise<Running> {
  const env = await safeEnvironment(options.env);
  const words = [...nodeArgs, builtFile('cli', dist), ...args];
  const where = { cwd: env.HOME, ...options, env };
  if (memoryMb === undefined) return start(process.execPath, words, where);
  const capped = `ulimit -c 0; ulimit -d ${2 * memoryMb * 1024}; exec "$@"`;
  return start('/bin/sh', ['-c', capped, 'sh', process.execPath, `--max-old-space-size=${memoryMb}`, ...words], where);
}

export async function runCli(args: string[], options?: CliOptions): Promise<Finished> {
  return (await startCli(args, options)).done;
}
