import { readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { compareText } from '../base/collections.ts';
import { InputError, messageOf } from '../base/errors.ts';
import type { Source } from '../config/document.ts';
import { MAX_DUMP_BYTES } from '../kube/dump/files.ts';
import { checkSize, readSource } from './read-source.ts';
import type { Expectation } from './read-source.ts';

const DUMP: Expectation = {
  mostBytes: MAX_DUMP_BYTES,
  ifLarger: 'dump fewer namespaces at a time',
  ifEmpty: 'check that kubectl succeeded',
};

/** Reads what `--from` names. A folder stands for the JSON and YAML files beneath it, and is held to one file's limit. */
export async function readDumps(typed: readonly string[]): Promise<Source[]> {
  const dumps: Source[] = [];
  for (const name of typed) {
    const files = await filesOf(name);
    if (files.length > 1) await checkSize(name, files, DUMP);
    for (const file of files) dumps.push(await readSource(file, DUMP));
  }
  return dumps;
}

async function filesOf(name: string): Promise<string[]> {
  // What cannot be looked at is reported when it is read.
  if (name === '-' || !(await stat(name).catch(() => undefined))?.isDirectory()) return [name];
  const entries = await readdir(name, { recursive: true, withFileTypes: true }).catch((error: unknown) => {
    throw new InputError(`cannot read ${name}: ${messageOf(error)}`);
  });
  // A pod's folder of logs may be named like a file, and macOS leaves hidden twins in what it packs.
  const files = entries.filter((entry) => !entry.isDirectory() && /^[^.].*\.(json|ya?ml)$/i.test(entry.name));
  if (files.length === 0)
    throw new InputError(
      `${name} holds no .json or .yaml file; fill it with: kubectl cluster-info dump -A --output-directory DIR`,
    );
  return files.map((entry) => path.join(entry.parentPath, entry.name)).toSorted(compareText);
}
