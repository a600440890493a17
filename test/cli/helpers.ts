import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { builtFile, runCli, safeEnvironment, start, tempDir } from '../support/index.ts';
import type { CliOptions } from '../support/product/cli.ts';

export function fileWith(content: string | Buffer, name = 'policy.yaml'): string {
  const file = join(tempDir('file'), name);
  writeFileSync(file, content);
  return file;
}

export const asPowerShellSaves = (text: string) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le');

/** Runs a command with `-o json`. */
export async function runJson(args: string[], options?: CliOptions) {
  const finished = await runCli([...args, '-o', 'json'], options);
  if (!finished.stdout) throw new Error(`It printed no result, and ended with ${finished.code}: ${finished.stderr}`);
  return { ...finished, json: JSON.parse(finished.stdout) };
}

/** Starts the CLI on a pseudo-terminal. Its `stdout` is all that the terminal was sent. */
export async function startOnTerminal(args, { env = {}, columns = 120, stdoutTo = '/dev/tty' } = {}) {
  const words = [process.execPath, builtFile('cli'), ...args].map((word) => `'${word}'`);
  return start('script', ['-qec', `stty cols ${columns}; exec ${words.join(' ')} > '${stdoutTo}'`, '/dev/null'], {
    env: await safeEnvironment({ TERM: 'xterm', SHELL: '/bin/sh', ...env }),
    input: null,
  });
}

/** A report's actions, sorted, as `outcome Kind namespace/name`. */
export function actionsOf(report): string[] {
  return report.clusters
    .flatMap(({ actions }) => actions)
    .map(({ outcome, kind, namespace, name }) => `${outcome} ${kind} ${[namespace, name].filter(Boolean).join('/')}`)
    .toSorted();
}

export const byKey = (settings) => Object.fromEntries(settings.map(({ key, value, origin }) => [key, [value, origin]]));
