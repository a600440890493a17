import { styleText } from 'node:util';
import stringWidth from 'fast-string-width';
import wrapAnsi from 'wrap-ansi';

export interface Terminal {
  /** In columns. Absent for a pipe or a file, where nothing is wrapped. */
  width: number | undefined;
  color: boolean;
}

const FORMATS = { good: 'green', warn: 'yellow', bad: 'red', dim: 'dim', strong: 'bold' } as const;
export type Style = keyof typeof FORMATS;

/** For a pseudo-terminal that was never given a size, and reports 0. */
const USUAL_WIDTH = 80;

/** What moves the cursor, reorders text or hides in it. The joiners stay: emoji and several scripts need them. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}\p{Cs}\u00ad\u200b\u2060-\u206f\ufeff\ufff9-\ufffb]/gu;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

export function terminalOf(stream: NodeJS.WriteStream, env: NodeJS.ProcessEnv): Terminal {
  if (!stream.isTTY) return { width: undefined, color: false };
  return { width: stream.columns || USUAL_WIDTH, color: !env['NO_COLOR'] && env['TERM'] !== 'dumb' };
}

/** One line that a terminal shows and does not obey: unsafe characters are spelt out as escapes. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (character) => SHORT_ESCAPES[character] ?? escaped(character));
}

/** Parses to the same value, and is safe on a terminal. */
export function toJson(value: unknown): string {
  // Strings have their newlines escaped by now, so those that remain are the layout's.
  return `${escapeUnsafe(JSON.stringify(value ?? null, undefined, 2))}\n`;
}

/** For JSON or YAML in which unsafe characters stand only inside double quotes. */
export function escapeUnsafe(text: string): string {
  return text.replace(UNSAFE, (character) => (character === '\n' ? character : escaped(character)));
}

export function paint(terminal: Terminal, style: Style | undefined, text: string): string {
  if (!terminal.color || style === undefined || text === '') return text;
  // Left to itself, Node would decide by stdout, which may not be where this text goes.
  return styleText(FORMATS[style], text, { validateStream: false });
}

/** Breaks a line at spaces only. A longer word overruns `width`, so that a name can be copied and searched for. */
export function wrap(line: string, width: number): string[] {
  return stringWidth(line) <= width ? [line] : wrapAnsi(line, width).split('\n');
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
