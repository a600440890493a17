import { groupBy } from '../lib/base/collections.ts';
import type { ControlPlane } from '../test/support/index.ts';
import { serverCpuSeconds, settleServer } from './measure.ts';
import type { Measured } from './measure.ts';
import { asRatio, inMegabytes, inSeconds, median, printTable, withSpread } from './print.ts';

export interface Contender {
  name: string;
  /** Does what is not to be timed, once the litter is there, and gives what is. */
  prepare: () => Promise<() => Promise<Measured>>;
  /** Throws unless exactly the right objects went. */
  check: (measured: Measured) => Promise<void>;
}

export interface Course {
  plane: ControlPlane;
  /** Puts back what a lap deleted. */
  litter: () => Promise<unknown>;
  /** Where the way to the server can count them: the bytes that clients received since the last call. */
  takeBytes?: () => number;
}

interface Lap extends Measured {
  name: string;
  serverSeconds: number;
  bytes: number | undefined;
}

export async function runLap({ plane, litter, takeBytes }: Course, { name, prepare, check }: Contender): Promise<Lap> {
  await litter();
  const run = await prepare();
  await settleServer(plane);
  takeBytes?.();
  const before = await serverCpuSeconds(plane);
  const measured = await run();
  const serverSeconds = (await serverCpuSeconds(plane)) - before;
  await check(measured);
  return { ...measured, name, serverSeconds, bytes: takeBytes?.() };
}

/**
 * Runs the contenders in the order of `turns`, round after round, and prints how each did against the first. A ratio is
 * taken within one round, so that a slow minute of the machine falls on both its sides.
 */
export async function race(title: string, course: Course, turns: readonly Contender[], rounds: number): Promise<void> {
  const laps: (Lap & { round: number })[] = [];
  for (let round = 0; round < rounds; round += 1) {
    for (const contender of turns) laps.push({ ...(await runLap(course, contender)), round });
  }
  const contenders = [...groupBy(laps, ({ name }) => name)];
  const timesByRound = (own: typeof laps = []): number[] =>
    [...groupBy(own, ({ round }) => round).values()].map((same) => median(same.map(({ seconds }) => seconds)));
  const first = timesByRound(contenders[0]?.[1]);
  const rows = contenders.map(([name, own], at) => {
    const all = (key: 'seconds' | 'cpuSeconds' | 'serverSeconds' | 'memory' | 'bytes'): number[] =>
      own.map((lap) => lap[key] ?? Number.NaN);
    const ratios = timesByRound(own).map((seconds, round) => seconds / (first[round] ?? Number.NaN));
    return [
      name,
      String(own.length),
      withSpread(all('seconds'), inSeconds),
      at === 0 ? '' : withSpread(ratios, asRatio),
      inSeconds(median(all('cpuSeconds'))),
      inSeconds(median(all('serverSeconds'))),
      inMegabytes(Math.max(...all('memory'))),
      course.takeBytes ? inMegabytes(median(all('bytes'))) : '',
    ];
  });
  const header = ['', 'LAPS', 'TIME', 'AGAINST THE FIRST', 'OWN CPU', 'SERVER CPU', 'PEAK MEMORY'];
  printTable(title, [...header, course.takeBytes ? 'RECEIVED' : ''], rows);
}
