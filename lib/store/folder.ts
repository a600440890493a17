import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { compareText } from '../base/collections.ts';
import { SECOND } from '../base/duration.ts';
import { codeOf, Failure, messageOf } from '../base/errors.ts';
import { ownLimitOf } from '../base/own-limits.ts';
import { sha256Of } from '../base/sha256.ts';
import type { Store, Stored } from './store.ts';

/** A lock is held for one small write, so one this old was left by a process that died. */
const ABANDONED_LOCK_MS = 10 * SECOND;

/** Files that only their owner can read. Those with a leading dot are unfinished writes and locks. */
export class FolderStore implements Store {
  readonly location: string;

  constructor(directory: string) {
    this.location = path.resolve(directory);
  }

  write(key: string, data: Buffer | string): Promise<void> {
    return this.#at(key, 'write', (file) => writeDurably(file, data));
  }

  read(key: string): Promise<Stored | undefined> {
    return this.#at(key, 'read', async (file) => {
      const data = await unlessMissing(fs.readFile(file));
      return data && { data, version: sha256Of(data) };
    });
  }

  replace(key: string, data: string, version: string | undefined): Promise<boolean> {
    return this.#at(key, 'write', async (file) => {
      await makeDirectory(path.dirname(file));
      const lock = hiddenBeside(file, 'lock');
      if (!(await tryLock(lock))) return false;
      try {
        if ((await this.read(key))?.version !== version) return false;
        await writeDurably(file, data);
        return true;
      } finally {
        await fs.rm(lock, { force: true });
      }
    });
  }

  async list(folder: string, isWanted: (path: string) => boolean = () => true): Promise<string[]> {
    const keys: string[][] = [];
    for (const entry of (await this.#entries(folder)).filter(isWanted))
      keys.push(entry.endsWith('/') ? await this.list(entry, isWanted) : [entry]);
    return keys.flat();
  }

  async folders(folder: string): Promise<string[]> {
    return (await this.#entries(folder)).filter((entry) => entry.endsWith('/'));
  }

  /** The keys and folders directly in a folder, in order. */
  #entries(folder: string): Promise<string[]> {
    return this.#at(folder, 'list', async (directory) =>
      ((await unlessMissing(fs.readdir(directory, { withFileTypes: true }))) ?? [])
        .filter(({ name }) => !name.startsWith('.'))
        .map((entry) => `${folder}${entry.name}${entry.isDirectory() ? '/' : ''}`)
        .toSorted(compareText),
    );
  }

  async #at<T>(key: string, verb: string, work: (file: string) => Promise<T>): Promise<T> {
    try {
      return await work(path.join(this.location, key));
    } catch (cause) {
      if (cause instanceof Failure) throw cause;
      const ownLimit = ownLimitOf(cause);
      if (ownLimit) throw Failure.within(`cannot ${verb} in the store`, ownLimit);
      const hint = `Check that ${this.location} is a folder that this user can write to, on a disk with room.`;
      throw new Failure(`cannot ${verb} in the store: ${messageOf(cause)}`, { cause, hint });
    }
  }
}

async function writeDurably(file: string, data: Buffer | string): Promise<void> {
  await makeDirectory(path.dirname(file));
  const unfinished = hiddenBeside(file, randomUUID());
  try {
    await fs.writeFile(unfinished, data, { mode: 0o600, flush: true });
    await fs.rename(unfinished, file);
  } catch (error) {
    // On a full disk, every run would leave another.
    await fs.rm(unfinished, { force: true });
    throw error;
  }
  await syncDirectory(path.dirname(file));
}

/** A new entry survives a power cut only once the directory that holds it is synced. */
async function makeDirectory(directory: string): Promise<void> {
  const firstCreated = await fs.mkdir(directory, { recursive: true, mode: 0o700 });
  if (firstCreated === undefined) return;
  for (let created = directory; created.startsWith(firstCreated); created = path.dirname(created)) {
    await syncDirectory(path.dirname(created));
  }
}

async function syncDirectory(directory: string): Promise<void> {
  if (process.platform === 'win32') return;
  const handle = await fs.open(directory, 'r');
  await handle.sync().finally(() => handle.close());
}

async function tryLock(lock: string): Promise<boolean> {
  try {
    await fs.writeFile(lock, '', { flag: 'wx', mode: 0o600 });
    return true;
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
    const held = await unlessMissing(fs.stat(lock));
    if (held && Date.now() - held.mtimeMs > ABANDONED_LOCK_MS) await fs.rm(lock, { force: true });
    return false;
  }
}

function hiddenBeside(file: string, suffix: string): string {
  return path.join(path.dirname(file), `.${path.basename(file)}.${suffix}`);
}

async function unlessMissing<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}
