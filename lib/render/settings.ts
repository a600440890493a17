import { inline } from '../base/text.ts';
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
