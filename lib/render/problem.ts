import type { Problem } from '../base/problem.ts';
import { renderNote } from './note.ts';
import type { Terminal } from './terminal.ts';

export function renderProblem(label: 'error' | 'warning', problem: Problem, terminal: Terminal): string {
  const message = renderNote(`${label}:`, label === 'error' ? 'bad' : 'warn', problem.message, terminal);
  return problem.hint ? message + renderHint('fix:'.padStart(label.length + 1), problem.hint, terminal) : message;
}

/** Not wrapped: a hint often holds a command, which must stay on one line to be copied. */
export function renderHint(label: string, hint: string, terminal: Terminal): string {
  return renderNote(label, 'strong', hint, { ...terminal, width: undefined });
}
