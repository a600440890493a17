import { problemOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';

export interface Check extends Problem {
  cluster?: string | undefined;
  check: string;
  result: 'ok' | 'warning' | 'failed';
}

export function passed(check: string, message: string): Check {
  return { check, result: 'ok', message };
}

export function warned(check: string, problem: Problem): Check {
  return { check, result: 'warning', ...problem };
}

export function failed(check: string, error: unknown): Check {
  return { check, result: 'failed', ...problemOf(error) };
}
