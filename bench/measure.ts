import { readFileSync } from 'node:fs';
import { start } from '../test/support/index.ts';
import type { ControlPlane } from '../test/support/index.ts';
import type { Environment } from '../test/support/process.ts';

/** Starts a program with Lambda's limit on open files. It is the hard limit too, or Node would raise it. */
export const FILE_LIMIT = ['/bin/sh', '-c', 'ulimit -n 1024 && exec "$@"', 'sh'];
const SAMPLE_EVERY_MS = 20;
const TICKS_PER_SECOND = 100;

export interface Bench {
  /** The build under test. */
  dist: string;
  rounds: number;
  /** Another build to compare with, such as an earlier release's. It takes the place of kubectl and the floor. */
  against: string | undefined;
}

/** The builds to run in turn, by what a table calls them. */
export function buildsOf({ dist, against }: Bench): [string, string][] {
  return against
    ? [
        ['this', dist],
        ['other', against],
      ]
    : [['this', dist]];
}

interface Usage {
  /** Peak resident memory, in bytes. */
  memory: number;
  cpuSeconds: number;
}

export interface Measured extends Usage {
  seconds: number;
  stdout: string;
}

/** Times a program from spawn to exit. It must succeed. */
export async function measure(program: string, args: string[], env: Environment): Promise<Measured> {
  const [launcher = '', ...command] = [...FILE_LIMIT, program, ...args];
  const startedAt = performance.now();
  const { child, done } = start(launcher, command, { env });
  let usage: Usage = { memory: Number.NaN, cpuSeconds: Number.NaN };
  const sampler = setInterval(() => (usage = usageOf(child.pid) ?? usage), SAMPLE_EVERY_MS);
  const { code, stdout, stderr } = await done.finally(() => clearInterval(sampler));
  if (code !== 0) {
    throw new Error(`${program} ${args.join(' ')} ended with ${code}:\n${stderr}${stdout.slice(-2000)}`);
  }
  return { seconds: (performance.now() - startedAt) / 1000, ...usage, stdout };
}

/** The kernel's own peak and totals, so sampling misses only the last moments. Linux alone has them. */
function usageOf(pid: number | undefined): Usage | undefined {
  try {
    const kilobytes = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
    const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13, 15);
    if (kilobytes === undefined) return undefined;
    return { memory: Number(kilobytes) * 1024, cpuSeconds: (Number(user) + Number(system)) / TICKS_PER_SECOND };
  } catch {
    return undefined;
  }
}

/** What the API server and etcd have used so far, by their own metrics. */
export async function serverCpuSeconds(plane: ControlPlane): Promise<number> {
  const pages = [await plane.send<string>('GET', '/metrics'), await (await fetch(`${plane.etcd.url}/metrics`)).text()];
  return pages.reduce((sum, page) => sum + Number(/^process_cpu_seconds_total (\S+)/m.exec(page)?.[1]), 0);
}

/** Makes the API server collect its garbage, so that no lap pays for the one before it or for its own seeding. */
export async function settleServer(plane: ControlPlane): Promise<void> {
  await plane.send('GET', '/debug/pprof/heap?gc=1');
}

export async function repeat<T>(times: number, run: () => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  while (results.length < times) results.push(await run());
  return results;
}
