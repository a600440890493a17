import type * as z from 'zod';
import { adviceOf } from './advice.ts';
import type { Hint } from './advice.ts';
import type { Problem } from './problem.ts';

/** What a person gave us is wrong, and nothing was done. */
export class InputError extends Error {
  override readonly name = 'InputError';
  readonly problems: readonly string[];

  constructor(...problems: readonly string[]) {
    super(problems.join('\n'));
    this.problems = problems;
  }
}

/** `unreachable` and `denied` decide a cluster's `Reachable` and `Authorized` conditions. */
export type FailureKind = 'unreachable' | 'denied' | 'other';

export interface FailureOptions extends ErrorOptions {
  hint?: Hint | undefined;
  kind?: FailureKind;
}

/** Something outside failed. The hint says what to do about it. */
export class Failure extends Error {
  override readonly name: string = 'Failure';
  readonly hint: string | undefined;
  readonly commands: string[] | undefined;
  readonly kind: FailureKind;

  constructor(message: string, options: FailureOptions = {}) {
    super(message, options);
    const { hint, commands } = adviceOf(options.hint);
    this.hint = hint;
    this.commands = commands;
    this.kind = options.kind ?? 'other';
  }

  /** The same failure, told from further up. */
  static within(context: string, cause: unknown): Failure {
    const known = cause instanceof Failure ? cause : undefined;
    return new Failure(`${context}: ${messageOf(cause)}`, { cause, hint: known, kind: known?.kind });
  }
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.message || (codeOf(error) ?? error.name);
}

/** A system error's code, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** Whether an error passes a test, or any error that led to it does. */
export function isCausedBy(error: unknown, test: (cause: unknown) => boolean): boolean {
  return test(error) || (error instanceof Error && isCausedBy(error.cause, test));
}

export function problemOf(error: unknown): Problem {
  return { message: messageOf(error), ...(error instanceof Failure && adviceOf(error)) };
}

/** Says where an object departs from its schema without quoting it: manifests can hold secrets. */
export function describeMismatch(error: z.ZodError): string {
  return `${error.issues[0]?.path.join('.') || 'its content'} is not in the expected form`;
}
