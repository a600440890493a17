import type * as z from 'zod';
import { emptyByDefault, flag, glob, list, section, word } from '../base/values.ts';
import { CORE_KINDS } from '../cluster/checked-kinds.ts';
import { MODES } from '../contract/event.ts';
import { kindsNamed } from '../kube/objects/kinds.ts';
import { namespacePattern } from '../kube/objects/names.ts';
import { NAMESPACES } from '../kube/objects/resources.ts';

export const trialMode = word(MODES)
  .optional()
  .describe('With `plan` it is a trial, which only plans while the others apply.');

export const uncheckedKind = glob(/^[A-Za-z0-9*?][A-Za-z0-9*?.-]*$/, 'one kind, such as secrets').refine(
  (name) => kindsNamed(name, [...CORE_KINDS, NAMESPACES]).length === 0,
  'pods, claims, workloads and Namespaces are always looked at; take it out',
);

/** The keys that every collector's section has, and every rule. */
export const optionKeys = {
  namespaces: list(namespacePattern).prefault(['*']).describe("Patterns that narrow the policy's scope."),
  deleteVolumes: flag.optional().describe('Whether it may delete storage. Unset: as the policy says.'),
  finalizers: emptyByDefault(glob(/^[^\s,]+$/, 'one finalizer')).describe(
    'Patterns for the finalizers that do not block a deletion.',
  ),
  unchecked: list(uncheckedKind).optional().describe('The kinds that it does not look at. Unset: as the policy says.'),
};

export type OptionKeys = z.output<z.ZodObject<typeof optionKeys>> & { mode?: (typeof MODES)[number] | undefined };

/** Those keys with the policy's own filled in: what the engine needs to know of whoever proposes a change. */
export interface CollectorOptions {
  /** Where they stand in the policy, such as `expiry` or `rules[2]`. */
  key: string;
  /** It only plans, even where the cluster applies. */
  isTrial: boolean;
  namespaces: readonly string[];
  deleteVolumes: boolean;
  deleteManaged: boolean;
  finalizers: readonly string[];
  unchecked: readonly string[];
}

const commonKeys = {
  enabled: flag.prefault(true).describe('Whether the collector runs.'),
  mode: trialMode,
  ...optionKeys,
};
export const COMMON_KEY_NAMES: readonly string[] = Object.keys(commonKeys);

/** A collector's section of the policy: its own keys, after those that every collector has. */
export function collectorSection<Shape extends z.ZodRawShape>(
  shape: Shape,
): ReturnType<typeof section<typeof commonKeys & Shape>> {
  return section({ ...commonKeys, ...shape });
}
