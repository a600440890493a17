import type * as z from 'zod';
import { flag, section, word } from '../base/values.ts';
import { MODES } from '../contract/event.ts';

export const trialMode = word(MODES)
  .optional()
  .describe('plan tries it while the others apply. apply cannot widen a cluster that plans.');

const switches = { enabled: flag.prefault(true), mode: trialMode };

/** A collector's section of the policy: its own keys, after those that every collector has. */
export function collectorSection<Shape extends z.ZodRawShape>(
  shape: Shape,
): ReturnType<typeof section<typeof switches & Shape>> {
  return section({ ...switches, ...shape });
}
