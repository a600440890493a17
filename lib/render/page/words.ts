import { adviceOf, type Hint } from '../../base/advice.ts';
import { namespaceOf, workloadOf } from '../../contract/grouping.ts';
import type { Action } from '../../contract/report.ts';
import { piecesOf } from '../advice.ts';
import type { Fate } from '../fates.ts';
import { printable } from '../terminal.ts';
import { markup, type Markup } from './markup.ts';

/** For a reader who has never seen the manual. */
export const FATE_WORDS: Readonly<Record<Fate, { label: string; meaning: string }>> = {
  planned: { label: 'Planned', meaning: 'An apply would sweep these' },
  applied: { label: 'Swept', meaning: 'By this run' },
  trial: { label: 'On trial', meaning: 'Only listed: no apply sweeps these' },
  gone: { label: 'Already gone', meaning: 'Gone before their turn' },
  changed: { label: 'Left alone', meaning: 'No longer as they were when judged' },
  deferred: { label: 'Deferred', meaning: 'Left for a later run' },
  blocked: { label: 'Blocked', meaning: 'These need a person' },
  failed: { label: 'Not swept', meaning: 'The change was tried and failed' },
};

export const FILTERS = ['cluster', 'namespace', 'workload', 'cause', 'action', 'outcome'] as const;
export type Filter = (typeof FILTERS)[number];

export function namespaceLabel(action: Action): string {
  return namespaceOf(action) ?? '(no namespace)';
}

export function workloadLabel(action: Action): string {
  return workloadOf(action) ?? '(no owner)';
}

export function withCode(text: Hint): Markup {
  return markup`${piecesOf(adviceOf(text)).map((piece, at) => (at % 2 === 1 ? markup`<code>${piece}</code>` : piece))}`;
}

/** The address of the list of actions under these filters. The script reads it. */
export function filterAddress(filters: Partial<Record<Filter | 'search', string>>): string {
  const pairs = Object.entries(filters).map(([name, value]): [string, string] => [name, printable(value)]);
  return `#${new URLSearchParams(pairs).toString()}`;
}
