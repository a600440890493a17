import type { Advice } from './advice.ts';

export interface Problem extends Advice {
  message: string;
}

/** Each message once. */
export function distinct(problems: readonly Problem[]): Problem[] {
  return [...new Map(problems.map((problem) => [problem.message, problem])).values()];
}

/** The same problem, with where it was found. */
export function ledBy(place: string, problem: Problem): Problem {
  return { ...problem, message: `${place}: ${problem.message}` };
}
