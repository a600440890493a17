import type * as z from 'zod';
import { flag, section } from '../base/values.ts';

const switches = { enabled: flag.prefault(true) };

/** A collector's section of the policy: its own keys, after those that every collector has. */
export function collectorSection<Shape extends z.ZodRawShape>(
  shape: Shape,
): ReturnType<typeof section<typeof switches & Shape>> {
  return section({ ...switches, ...shape });
}
