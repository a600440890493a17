export interface Problem {
  message: string;
  /** What to do about it. */
  hint?: string | undefined;
}
