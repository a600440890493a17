const MOST_NAMED = 3;

/** For a message about things of which there can be thousands. */
export function firstFew<T>(items: readonly T[]): T[] {
  return items.slice(0, MOST_NAMED);
}

export function listFew(words: readonly string[]): string {
  return firstFew(words).join(', ') + (words.length > MOST_NAMED ? ' and more' : '');
}
