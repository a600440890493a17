export interface Problem {
  message: string;
  /** What to do about it. */
  hint?: string | undefined;
}

/** Each message once. */
export function distinct(problems: readonly Problem[]): Problem[] {
  return [...new Map(problems.map((problem) => [problem.message, problem])).values()];
}

/** The same problem, with where it was found. */
export function ledBy(place: string, problem: Problem): Problem {
  return { ...problem, message: `${place}: ${problem.message}` };
}
