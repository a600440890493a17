import { isRecord, unique } from '../base/collections.ts';
import type { ParsedDocument } from './document.ts';

/** Settings as written, with no defaults filled in, and where they were written. */
export interface Layer {
  origin: string;
  values: Record<string, unknown>;
  /** Where a setting of it stands in its document. */
  place?: ParsedDocument['place'];
}

/** The last wins. Maps merge, lists replace, and `GROWING_LISTS` only grow. An empty key says nothing. */
export function mergeLayers(layers: readonly Layer[]): unknown {
  return layers.reduce<unknown>((merged, { values }) => merge(merged, values, ''), {});
}

const GROWING_LISTS = new Set(['namespaces.exclude', 'freeze']);

function merge(base: unknown, top: unknown, path: string): unknown {
  if (top === undefined || top === null) return base;
  if (GROWING_LISTS.has(path) && Array.isArray(base) && Array.isArray(top)) return unique<unknown>([base, top].flat());
  if (!isRecord(base) || !isRecord(top)) return top;
  const keys = unique([...Object.keys(base), ...Object.keys(top)]);
  return Object.fromEntries(
    keys.map((key) => [key, merge(ownValue(base, key), ownValue(top, key), path ? `${path}.${key}` : key)]),
  );
}

/** A label may be called `constructor`. */
function ownValue(values: unknown, key: string): unknown {
  return isRecord(values) && Object.hasOwn(values, key) ? values[key] : undefined;
}

export function valueAt(values: unknown, path: readonly string[]): unknown {
  return path.reduce(ownValue, values) ?? undefined;
}

/** Which layer decided a setting, if any did. */
export function originOf(layers: readonly Layer[], path: readonly string[]): string | undefined {
  const origins = layers.filter(({ values }) => valueAt(values, path) !== undefined).map(({ origin }) => origin);
  return GROWING_LISTS.has(path.join('.')) && origins.length > 0 ? origins.join(' + ') : origins.at(-1);
}
