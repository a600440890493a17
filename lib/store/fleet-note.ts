import * as z from 'zod';
import { readJson } from './json.ts';
import type { Store } from './store.ts';

const KEY = 'fleet.json';

const fleetNoteSchema = z.object({
  schemaVersion: z.literal(1),
  /** Where in Parameter Store the run read its policy. */
  prefix: z.string(),
  paused: z.boolean(),
  pausedUntil: z.string().optional(),
  runId: z.string(),
  startedAt: z.string(),
});

/** What the latest run found in Parameter Store. A paused run touches no status, so only this shows a pause. */
export type FleetNote = z.output<typeof fleetNoteSchema>;

export function saveFleetNote(store: Store, note: Omit<FleetNote, 'schemaVersion'>): Promise<void> {
  return store.write(KEY, JSON.stringify({ schemaVersion: 1, ...note }));
}

export function readFleetNote(store: Store): Promise<FleetNote | undefined> {
  return readJson(store, KEY, fleetNoteSchema);
}
