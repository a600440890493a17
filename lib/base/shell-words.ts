/** Words that a POSIX shell reads back as they are. Only single quotes are used. */
export function shellWords(...words: readonly string[]): string {
  return words
    .map((word) => (/^[\w/.:-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`))
    .join(' ');
}
