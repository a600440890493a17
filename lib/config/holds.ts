import type { Frozen } from '../contract/report.ts';

// A pause and a freeze both hold a sweep back. Every command says so in these words.

export function describePause(until: string | undefined): string {
  return until === undefined ? 'paused' : `paused until ${until}`;
}

export function describeFrozen({ by, until }: Frozen): string {
  return `frozen ${until === undefined ? 'with no end' : `until ${until}`} by the freeze ${by}`;
}
