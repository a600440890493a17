import { isRecord } from '../base/collections.ts';
import { renderTable } from './table.ts';
import type { Terminal } from './terminal.ts';

export function renderSettings(
  heading: string,
  settings: readonly { key: string; value: unknown; origin: string }[],
  terminal: Terminal,
): string {
  const rows = settings.map(({ key, value, origin }) => [
    key,
    { text: origin, style: origin.endsWith('default') ? ('dim' as const) : undefined },
    inline(value),
  ]);
  return renderTable([heading, 'FROM', 'VALUE'], rows, terminal);
}

/** Much as a policy has it, with spaces at which a line can wrap. */
function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(', ')}]`;
  if (!isRecord(value)) return String(value);
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return `{${entries.map(([key, each]) => `${key}: ${inline(each)}`).join(', ')}}`;
}
