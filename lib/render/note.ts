import { paint, printableLines, wrap, type Style, type Terminal } from './terminal.ts';

/** A label of ours, then any text. Its later lines are indented, so that none can pass for a note of its own. */
export function renderNote(label: string, style: Style, text: string, terminal: Terminal): string {
  const indent = ' '.repeat(label.length + 1);
  const lines = printableLines(text.trimEnd())
    .split('\n')
    .flatMap((line) => wrap(line, (terminal.width ?? Infinity) - indent.length));
  return `${paint(terminal, style, label)} ${lines.join(`\n${indent}`)}\n`;
}
