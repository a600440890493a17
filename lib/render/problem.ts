import type { Hint } from '../base/advice.ts';
import type { Problem } from '../base/problem.ts';
import { renderNote } from './note.ts';
import type { Terminal } from './terminal.ts';

export function renderProblem(label: 'error' | 'warning', problem: Problem, terminal: Terminal): string {
  const message = renderNote(`${label}:`, label === 'error' ? 'bad' : 'warn', problem.message, terminal);
  return problem.hint ? message + renderHint('fix:'.padStart(label.length + 1), problem, terminal) : message;
}

export function renderHint(label: string, hint: Hint, terminal: Terminal): string {
  return renderNote(label, 'strong', hint, terminal);
}
