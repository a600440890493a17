import { Failure } from '../base/errors.ts';
import { UNDO_FOLDER } from '../contract/undo.ts';
import type { Store } from './store.ts';

const FOLDER = 'runs/probe/';
const KEY = `${FOLDER}probe.json`;

/** Does each thing that a sweep does with a store. It leaves a small file or two, among those that may expire. */
export async function probeStore(store: Store): Promise<void> {
  const data = JSON.stringify({ probedAt: new Date().toISOString() });
  const isWritten = await store.replace(KEY, data, (await store.read(KEY))?.version);
  const isWhole =
    isWritten && (await store.read(KEY))?.data.toString() === data && (await store.list(FOLDER)).includes(KEY);
  if (store.sealsUndo) await store.write(`${UNDO_FOLDER}probe.json`, data);
  if (!isWhole)
    throw new Failure(`${store.location} did not give back what was written to it`, {
      hint: 'Run this again. The store must support conditional writes.',
    });
}
