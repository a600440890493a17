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
