import stringWidth from 'fast-string-width';
import { partsOf } from '../base/advice.ts';
import type { Hint } from '../base/advice.ts';
import { paint, printable, type Style, type Terminal } from './terminal.ts';

/** What stands between backticks is there to be copied, so its spaces end no word. */
const SPACE_OR_WORD = /`[^`]+`| |[^ `]+|`/g;

/** A label of ours, then any text. The text starts no line of its own, so none of it can pass for a note, or a CI command. */
export function renderNote(label: string, style: Style, text: Hint, terminal: Terminal): string {
  const indent = ' '.repeat(label.length + 1);
  const lines = wrapAroundCommands(text, (terminal.width ?? Infinity) - indent.length);
  return `${paint(terminal, style, label)} ${lines.join(`\n${indent}`)}\n`;
}

/** Breaks text at spaces, but never within a command, which overruns `width` where it must. */
export function wrapAroundCommands(text: Hint, width: number): string[] {
  const words = wordsOf(text);
  if (width === Infinity) return [words.join(' ')];
  const lines: string[] = [];
  for (const word of words) {
    const last = lines.at(-1);
    if (last !== undefined && stringWidth(`${last} ${word}`) <= width) lines[lines.length - 1] = `${last} ${word}`;
    else if (word !== '') lines.push(word);
  }
  return lines.map((line) => line.trimEnd());
}

function wordsOf(given: Hint): string[] {
  const { hint = '', commands } = typeof given === 'string' ? { hint: given } : given;
  const pieces = partsOf({ hint: hint.trimEnd(), commands }).flatMap(({ text, isCommand, isQuoted }) =>
    isCommand ? printable(isQuoted ? `\`${text}\`` : text) : (printable(text).match(SPACE_OR_WORD) ?? []),
  );
  const words = [''];
  for (const piece of pieces) words.push(piece === ' ' ? '' : `${words.pop()}${piece}`);
  return words;
}
