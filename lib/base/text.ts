import { isRecord } from './collections.ts';

/** At most `most` characters of it, and then a sign that more was cut. */
export function shorten(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

/** Words that a POSIX shell reads back as they are. Only single quotes are used. */
export function shellWords(...words: readonly string[]): string {
  return words
    .map((word) => (/^[\w/.:-][\w/.:=-]*$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`))
    .join(' ');
}

/** Hides the user and password of any URL, such as `proxyUrl`. */
export function maskCredentials(text: string): string {
  return text.replaceAll(/:\/\/\S*@/g, '://***@');
}

/** A value much as a policy has it, with spaces at which a line can wrap. */
export function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(', ')}]`;
  if (!isRecord(value)) return String(value);
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return `{${entries.map(([key, each]) => `${key}: ${inline(each)}`).join(', ')}}`;
}

/**
 * The same text, for one that thousands of objects hold. V8 keeps a joined text as a tree of its parts, and equal texts
 * apart, but keeps a key flat and only once.
 */
export function interned(text: string): string {
  return Object.keys({ __proto__: null, [text]: true })[0] ?? text;
}
