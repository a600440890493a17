import { existsSync } from 'node:fs';
import { InputError } from '../base/errors.ts';
import { FolderStore } from '../store/folder.ts';
import { openStore } from '../store/open.ts';
import type { Store } from '../store/store.ts';
import type { Shell } from './shell.ts';

export async function optionalStore(shell: Shell, { store }: { store?: string }): Promise<Store | undefined> {
  // An empty variable is as good as none. An empty flag is a mistake, and would delete with no archive.
  return store === undefined || (store === '' && process.env.KUBESWEEP_STORE === '')
    ? undefined
    : openStore(store, shell.windUp);
}

/** For reading. A mistyped folder must not pass for a store with nothing in it. */
export async function existingStore(shell: Shell, flags: { store?: string }): Promise<Store> {
  const store = await optionalStore(shell, flags);
  if (!store) throw new InputError('no store is named; pass --store DIR or s3://BUCKET/PREFIX, or set KUBESWEEP_STORE');
  if (store instanceof FolderStore && !existsSync(store.location))
    throw new InputError(`there is no store at ${store.location}; check --store`);
  return store;
}
