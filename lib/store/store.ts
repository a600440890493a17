import { InputError } from '../base/errors.ts';

export interface Stored {
  data: Buffer;
  /** For `replace`. */
  version: string;
}

/** A folder or an S3 prefix. Keys are paths with `/`. A write is whole and durable when it resolves. */
export interface Store {
  readonly location: string;
  /** What is written under `undo/` is encrypted with a key of its own. */
  readonly sealsUndo?: boolean;
  write(key: string, data: Buffer | string): Promise<void>;
  read(key: string): Promise<Stored | undefined>;
  /** Writes only if the key is still at `version`, or absent for undefined. False where another writer came first. */
  replace(key: string, data: string, version: string | undefined): Promise<boolean>;
  /**
   * The keys under a folder such as `archive/`, in order. `isWanted` is asked about each key. It may also be asked about
   * a folder, which ends with a slash, to spare listing it.
   */
  list(folder: string, isWanted?: (path: string) => boolean): Promise<string[]>;
  /** The folders directly in a folder, such as `archive/2026-03-01/`, in order. */
  folders(folder: string): Promise<string[]>;
}

export type StoreLocation = { bucket: string; prefix: string } | { directory: string };

export function parseStoreLocation(typed: string): StoreLocation {
  const location = typed.trim();
  const [, bucket, path = ''] = /^s3:\/\/([a-z0-9][a-z0-9.-]+)(\/.*)?$/i.exec(location) ?? [];
  if (bucket)
    return {
      bucket,
      prefix: path
        .split('/')
        .filter(Boolean)
        .map((folder) => `${folder}/`)
        .join(''),
    };
  // A mistyped URL must not become a local folder of that name.
  if (location === '' || /^([a-z][a-z0-9+]+:|s3\/\/)/i.test(location)) {
    throw new InputError(`"${typed}" is not a store; write a folder, or s3://BUCKET/PREFIX`);
  }
  return { directory: location };
}
