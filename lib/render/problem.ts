import type { Problem } from '../base/problem.ts';
import { renderNote } from './note.ts';
import type { Terminal } from './terminal.ts';

export function renderProblem(label: 'error' | 'warning', problem: Problem, terminal: Terminal): string {
  const message = renderNote(`${label}:`, label === 'error' ? 'bad' : 'warn', problem.message, terminal);
  if (!problem.hint) return message;
  // A fix often holds a command, which must stay on one line to be copied.
  const unwrapped = { ...terminal, width: undefined };
  return message + renderNote('fix:'.padStart(label.length + 1), 'strong', problem.hint, unwrapped);
}
