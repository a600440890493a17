import type { AccessChange } from '../onboarding/rbac-changes.ts';
import { paint, printable, wrap } from './terminal.ts';
import type { Style, Terminal } from './terminal.ts';

const VERB_STYLES: Readonly<Record<AccessChange['verb'], Style>> = { create: 'good', update: 'warn', keep: 'dim' };
const INDENT = ' '.repeat(10);

/** What onboarding would do in one cluster: each object, with what it gains (+), loses (-) and keeps from others (=). */
export function renderOnboarding(cluster: string, changes: readonly AccessChange[], terminal: Terminal): string {
  const details = (sign: string, style: Style, texts: readonly string[]): string[] =>
    texts.flatMap((text) => {
      const whole = printable(text);
      const lines =
        terminal.width === undefined ? [whole] : wrap(whole, Math.max(terminal.width - INDENT.length - 2, 1));
      return lines.map((line, at) => INDENT + paint(terminal, style, `${at === 0 ? sign : ' '} ${line}`));
    });
  const lines = changes.flatMap(({ verb, what, gained, lost, kept }) => [
    `  ${paint(terminal, VERB_STYLES[verb], verb.padEnd(6))}  ${printable(what)}`,
    ...details('+', 'good', gained),
    ...details('-', 'bad', lost),
    ...details('=', 'dim', kept),
  ]);
  return `${[paint(terminal, 'strong', printable(cluster)), ...lines].join('\n')}\n\n`;
}
