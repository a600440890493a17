import { COLLECTOR_NAMES, COLLECTORS } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import { mergeLayers, valueAt } from './layers.ts';
import type { Layer } from './layers.ts';
import type { Settings } from './schema.ts';

/** The first contradiction in a cluster's settings, such as a minimum above its maximum. */
export function conflictOf(settings: Settings): string | undefined {
  return COLLECTOR_NAMES.map((name) => COLLECTORS[name].conflict?.find(settings[name])).find(Boolean);
}

/**
 * The contradictions that a layer has whichever of the conditional layers beneath it apply. What only some combination
 * has is found when a cluster's settings are resolved.
 */
export function conflictsIn(layer: Layer, beneath: readonly Layer[], place: (section: string) => string): string[] {
  const [base, ...conditional] = beneath;
  return COLLECTOR_NAMES.flatMap((name) => {
    const { conflict, settings } = COLLECTORS[name];
    const matters = (each: Layer): boolean => Object.keys(keysAtStake(each, name).values).length > 0;
    if (!conflict || !matters(layer)) return [];
    const findOver = (middle?: Layer): string | undefined => {
      const layers = [base, middle, layer].flatMap((each) => (each ? keysAtStake(each, name) : []));
      const merged = settings.safeParse(mergeLayers(layers));
      return merged.success ? conflict.find(merged.data) : undefined;
    };
    const found = findOver();
    return found && conditional.every((middle) => !matters(middle) || findOver(middle))
      ? [`${place(name)}: ${found}`]
      : [];
  });
}

/** Those keys alone, so that a fault elsewhere in the layer does not hide theirs. */
function keysAtStake({ origin, values }: Layer, name: CollectorName): Layer {
  const entries = (COLLECTORS[name].conflict?.keys ?? []).map((key): [string, unknown] => [
    key,
    valueAt(values, [name, key]),
  ]);
  return { origin, values: Object.fromEntries(entries.filter(([, value]) => value !== undefined)) };
}
