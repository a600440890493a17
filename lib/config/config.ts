import type * as z from 'zod';
import { fieldsOf } from '../base/collections.ts';
import { InputError } from '../base/errors.ts';
import { conflictsIn } from './conflicts.ts';
import { parseDocument } from './document.ts';
import type { ParsedDocument, Source } from './document.ts';
import type { FleetSettings } from './fleet.ts';
import { describeIssues } from './issues.ts';
import type { Layer } from './layers.ts';
import { MAX_OVERRIDES, policySchema, settingsSchema } from './schema.ts';
import type { Match, PolicyDocument } from './schema.ts';

/** A layer that holds for some clusters only. */
export interface ConditionalLayer extends Layer {
  match: Match;
}

/** Everything that was configured, checked. */
export interface Config {
  /** The policy, as it was written. */
  text: string;
  fleet: FleetSettings;
  base: Layer;
  overrides: ConditionalLayer[];
  /** From the clusters' own parameters: those by name, then those for one cluster. */
  clusterLayers: ConditionalLayer[];
  paused: boolean;
  /** Set for a pause that ends by itself. */
  pausedUntil?: string | undefined;
  /** Why every cluster only plans, if so. */
  planOnly?: string;
}

export const NO_POLICY: Source = { origin: 'the defaults', text: '' };

/** Reads a policy document. Throws with every problem that it has. */
export function parsePolicy(source: Source): Config {
  const document = parseDocument(source);
  const parsed = policySchema.safeParse(document.value);
  const { clusters: _clusters, overrides: written, ...values } = fieldsOf(document.value);
  const base = { origin: source.origin, values, place: document.place };
  const overrides = (Array.isArray(written) ? written : []).map((override: unknown, at): Layer => {
    const { match: _match, ...own } = fieldsOf(override);
    return {
      origin: `${source.origin} overrides[${at}]`,
      values: own,
      place: (path) => document.place(['overrides', at, ...path]),
    };
  });

  const policy: PolicyDocument = checked(document, parsed, [
    ...conflictsIn(base, [], (key) => document.place([key])),
    ...overrides
      .slice(0, MAX_OVERRIDES)
      .flatMap((layer, at) =>
        conflictsIn(layer, [base, ...overrides.slice(0, at)], (key) => document.place(['overrides', at, key])),
      ),
  ]);
  return {
    text: source.text,
    fleet: policy.clusters,
    base,
    overrides: policy.overrides.map(({ match }, at) => ({ ...(overrides[at] ?? base), match })),
    clusterLayers: [],
    paused: false,
  };
}

/** Reads a cluster's own settings, which lie over `beneath`. */
export function parseClusterLayer(source: Source, match: Match, beneath: readonly Layer[]): ConditionalLayer {
  const document = parseDocument(source);
  const layer = { origin: source.origin, values: fieldsOf(document.value), match, place: document.place };
  checked(
    document,
    settingsSchema.safeParse(document.value),
    conflictsIn(layer, beneath, (key) => document.place([key])),
  );
  return layer;
}

function checked<T>(document: ParsedDocument, parsed: z.ZodSafeParseResult<T>, conflicts: readonly string[]): T {
  const problems = [
    ...document.problems,
    ...(parsed.error ? describeIssues(parsed.error, document.place) : []),
    ...conflicts,
  ];
  if (!parsed.success || problems.length > 0) throw new InputError(...problems);
  return parsed.data;
}
