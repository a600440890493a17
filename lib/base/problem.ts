export interface Problem {
  message: string;
  /** What to do about it. */
  hint?: string | undefined;
}

/** Each message once. */
export function distinct(problems: readonly Problem[]): Problem[] {
  return [...new Map(problems.map((problem) => [problem.message, problem])).values()];
}
