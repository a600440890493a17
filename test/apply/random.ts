import { createHash } from 'node:crypto';

/** The same seed gives the same numbers. */
export function randomFrom(seed: string) {
  let draws = 0;
  const next = () => createHash('sha256').update(`${seed}/${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least: number, most: number) => least + Math.floor(next() * (most - least + 1));
  return {
    between,
    chance: (odds: number) => next() < odds,
    pick: <T>(choices: readonly T[]) => choices[between(0, choices.length - 1)]!,
  };
}

export type Random = ReturnType<typeof randomFrom>;
