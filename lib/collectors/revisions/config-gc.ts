import * as z from 'zod';
import { mapValues, unique } from '../../base/collections.ts';
import { Duration } from '../../base/duration.ts';
import { Failure } from '../../base/errors.ts';
import type { Labels } from '../../base/match.ts';
import { boundsConflict, DEFAULT_RETENTION, retentionOver } from './retention.ts';
import type { PartialRetention, Retention } from './retention.ts';
import type { RevisionSettings } from './settings.ts';

export const CONFIG_GC = 'config-gc';

// As strict as Knative's own parser: there are no days, and only zero may have a minus sign.
const goDuration = z
  .string()
  .transform((text) => Duration.parseGo(text.replace(/^-(?=[^1-9+]+$)/, '')))
  .pipe(z.instanceof(Duration));
const int64 = (form: RegExp): z.ZodType<number> =>
  z
    .string()
    .refine((text) => form.test(text) && BigInt(text) < 2n ** 63n)
    .transform((text) => Number(BigInt(text)));
const count = int64(/^(\+?\d+|-0+)$/);
const unsignedCount = int64(/^\d+$/);

function switchable<T>(value: z.ZodType<T>): z.ZodType<T | 'disabled' | undefined> {
  const disabled = z
    .string()
    .regex(/^disabled$/i)
    .transform(() => 'disabled' as const);
  return z.union([z.literal('').transform(() => undefined), disabled, value]).optional();
}

const currentSchema = z.object({
  'retain-since-create-time': switchable(goDuration),
  'retain-since-last-active-time': switchable(goDuration),
  'min-non-active-revisions': count.optional(),
  'max-non-active-revisions': switchable(unsignedCount),
});

/** Today's Knative admits anything under its obsolete keys, so a bad value there matters only where it would be used. */
const lastPinnedSchema = currentSchema.extend({
  'stale-revision-create-delay': goDuration.optional(),
  'stale-revision-timeout': goDuration.optional(),
  'stale-revision-minimum-generations': count.optional(),
});
const lenientSchema = currentSchema.extend({
  'stale-revision-create-delay': goDuration.optional().catch(undefined),
  'stale-revision-timeout': goDuration.optional().catch(undefined),
  'stale-revision-minimum-generations': count.optional().catch(undefined),
});

/** What a cluster's owner set, under old keys and new. Throws where Knative would reject the map. */
export function parseConfigGc(data: Labels, { usesLastPinned = false } = {}): PartialRetention {
  const hint = `Correct the ConfigMap ${CONFIG_GC}. Until then, what its owner wants retained is not known.`;
  const schema = usesLastPinned ? lastPinnedSchema : lenientSchema;
  const parsed = schema.safeParse(mapValues(data, (text) => text.trim()));
  if (!parsed.success) {
    const keys = unique(parsed.error.issues.map(({ path }) => String(path[0])));
    const values = keys.map((key) => `${key}: ${JSON.stringify(data[key]?.slice(0, 40))}`);
    throw new Failure(`${CONFIG_GC} cannot be parsed at ${values.join(', ')}`, { hint });
  }
  const set: PartialRetention = {
    retainSinceCreateTime: parsed.data['retain-since-create-time'],
    retainSinceLastActiveTime: parsed.data['retain-since-last-active-time'],
    minNonActiveRevisions: parsed.data['min-non-active-revisions'],
    maxNonActiveRevisions: parsed.data['max-non-active-revisions'],
    lastPinned: {
      createDelay: parsed.data['stale-revision-create-delay'],
      timeout: parsed.data['stale-revision-timeout'],
      minimumGenerations: parsed.data['stale-revision-minimum-generations'],
    },
  };
  if (boundsConflict(set)) {
    throw new Failure(
      `in ${CONFIG_GC}, min-non-active-revisions (20 if unset) is above max-non-active-revisions (1000 if unset)`,
      { hint },
    );
  }
  return set;
}

/** The policy, over the cluster's `config-gc`, over the defaults. */
export function effectiveRetention(settings: RevisionSettings, configGc: PartialRetention): Retention {
  const inherited = retentionOver(DEFAULT_RETENTION, configGc);
  const conflict = boundsConflict(settings, inherited, `from ${CONFIG_GC}`);
  if (conflict) throw new Failure(conflict);
  return retentionOver(inherited, settings);
}
