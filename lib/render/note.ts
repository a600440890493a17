import { paint, printable, wrap, type Style, type Terminal } from './terminal.ts';

/** A label of ours, then any text. The text starts no line of its own, so none of it can pass for a note, or a CI command. */
export function renderNote(label: string, style: Style, text: string, terminal: Terminal): string {
  const indent = ' '.repeat(label.length + 1);
  const lines = wrap(printable(text.trimEnd()), (terminal.width ?? Infinity) - indent.length);
  return `${paint(terminal, style, label)} ${lines.join(`\n${indent}`)}\n`;
}
