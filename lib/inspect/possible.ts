import { unique, uniqueByValue } from '../base/collections.ts';
import type { Narrowing } from '../cluster/namespaces.ts';
import { isEnabled, namedKindsOf, optionsOf } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import type { Config } from '../config/config.ts';
import { mergeLayers } from '../config/layers.ts';
import { matches } from '../config/resolve.ts';
import { settingsSchema } from '../config/schema.ts';
import type { Settings } from '../config/schema.ts';
import type { ClusterIdentity } from '../contract/cluster.ts';

// A role must do for every way in which a policy's layers can come together.

/** The policy alone, and under each layer that may apply. A key's value comes from one layer, so this has every value. */
export function possibleSettings(
  { base, overrides, clusterLayers }: Config,
  clusters: readonly ClusterIdentity[] | undefined,
): Settings[] {
  // A cluster's status will change, and its rights must be there when it does.
  const answers = ({ match }: (typeof overrides)[number]): (boolean | undefined)[] =>
    clusters?.map((cluster) => matches(match, { ...cluster, status: undefined })) ?? [undefined];
  const layers = [...overrides, ...clusterLayers].filter((layer) => answers(layer).some((answer) => answer !== false));
  const sure = layers.filter((layer) => answers(layer).every(Boolean));
  const unsure = layers.filter((layer) => !sure.includes(layer));
  const merged = [undefined, ...unsure].map((chosen) =>
    JSON.stringify(mergeLayers([base, ...layers.filter((layer) => sure.includes(layer) || layer === chosen)])),
  );
  return unique(merged).map((json) => settingsSchema.parse(JSON.parse(json)));
}

/** Each value that the options of a collector, or of one rule, can have. Any of one key may meet any of another. */
export interface PossibleOptions {
  narrowings: Narrowing[];
  unchecked: (readonly string[])[];
  mayApply: boolean;
  mayDeleteVolumes: boolean;
}

export interface PossibleKind extends PossibleOptions {
  collector: CollectorName;
  name: string;
  isWatched?: true | undefined;
}

/** `holders` are the settings whose section, or whose rule at `entry`, is meant. */
export function possibleOptions(
  possible: readonly Settings[],
  name: CollectorName,
  holders = possible,
  entry?: number,
): PossibleOptions {
  const options = uniqueByValue(possible.map(({ unchecked }) => unchecked)).flatMap((unchecked) =>
    holders.map((settings) => optionsOf({ ...settings, unchecked }, name, entry)),
  );
  return {
    narrowings: uniqueByValue(options.map(({ namespaces }) => namespaces)),
    unchecked: uniqueByValue(options.map(({ unchecked }) => unchecked)),
    mayApply: options.some(({ isTrial }) => !isTrial),
    mayDeleteVolumes: [...possible, ...options].some(({ deleteVolumes }) => deleteVolumes),
  };
}

export function mayBeEnabled(possible: readonly Settings[], collectors: readonly CollectorName[]): CollectorName[] {
  return collectors.filter((name) => possible.some((settings) => isEnabled(settings, name)));
}

/** The kinds that the policy may name. A layer replaces the list of rules whole, so each rule has only its own options. */
export function possibleKinds(possible: readonly Settings[], collectors: readonly CollectorName[]): PossibleKind[] {
  return mayBeEnabled(possible, collectors).flatMap((collector) => {
    const shared = possibleOptions(possible, collector);
    const named = possible.flatMap((settings) =>
      namedKindsOf(settings, collector).map(({ name, rule, isWatched }, entry) => ({
        collector,
        name,
        isWatched,
        ...(rule ? possibleOptions(possible, collector, [settings], entry) : shared),
      })),
    );
    return uniqueByValue(named);
  });
}
