import type { Store } from './store.ts';

/** What a sweep's store and settings let it save. */
export interface Saving {
  hasStore: boolean;
  /** Undo copies are encrypted with a key of their own, so nothing whole need lie in the archive. */
  isSealed: boolean;
  redacts: boolean;
  savesSecrets: boolean;
}

export function savingOf(store: Store | undefined, archive: { redact: boolean; secrets: boolean }): Saving {
  const isSealed = store?.sealsUndo ?? false;
  return { hasStore: store !== undefined, isSealed, redacts: archive.redact, savesSecrets: archive.secrets };
}

export function makesCopies({ hasStore, isSealed, redacts }: Saving): boolean {
  return hasStore && (isSealed || !redacts);
}
