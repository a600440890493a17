import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { codeOf, Failure } from '../../base/errors.ts';

const LOCK_ATTEMPTS = 20;
const LOCK_PAUSE_MS = 100;

/** Takes the lock that kubectl takes. It writes in place, so without the lock we could read half of its file. */
export async function whileLocked(file: string, work: () => void): Promise<void> {
  const lock = `${file}.lock`;
  for (let attempt = 1; !tryToCreate(lock); attempt += 1) {
    if (attempt === LOCK_ATTEMPTS) {
      throw new Failure('another program has locked it', { hint: `If none is running, remove ${lock}.` });
    }
    await setTimeout(LOCK_PAUSE_MS);
  }
  try {
    work();
  } finally {
    fs.rmSync(lock, { force: true });
  }
}

function tryToCreate(file: string): boolean {
  try {
    fs.writeFileSync(file, '', { flag: 'wx' });
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}

/** Readers see the old text or the new, and never a part. The file keeps its mode and owner, and a link to it stays one. */
export function replaceFile(file: string, text: string): void {
  const target = fs.realpathSync(file);
  const { mode, uid, gid } = fs.statSync(target);
  const draft = path.join(path.dirname(target), `.${path.basename(target)}.${randomUUID()}`);
  try {
    fs.writeFileSync(draft, text, { flag: 'wx', mode: 0o600, flush: true });
    fs.chownSync(draft, uid, gid);
    fs.chmodSync(draft, mode);
    fs.renameSync(draft, target);
  } catch (error) {
    // A file that is mounted into a container by itself, or that is not ours to replace, can only be written in place.
    if (!['EBUSY', 'EPERM', 'EACCES'].includes(codeOf(error) ?? '')) throw error;
    fs.writeFileSync(target, text, { flush: true });
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
