import pLimit from 'p-limit';
import { DAY } from '../base/duration.ts';
import type { Problem } from '../base/problem.ts';
import type { Config } from '../config/config.ts';
import { matches } from '../config/resolve.ts';
import { statusSchema } from '../contract/status.ts';
import { readJson } from '../store/json.ts';
import { statusKey, STATUSES_AT_ONCE } from '../store/statuses.ts';
import type { Store } from '../store/store.ts';
import type { Target } from '../sweep/target.ts';

/** A cluster's parameter that no cluster of the fleet answers to. */
export interface Stray {
  /** The kubeconfig context that it may be for. One that names an account can only be for EKS. */
  context: string | undefined;
  warning: Problem;
}

/** After this long, a status no longer shows that anything sweeps its cluster. */
const FORGOTTEN_MS = 30 * DAY;

export function straysOf({ clusterLayers }: Config, targets: readonly Target[]): Stray[] {
  return clusterLayers
    .filter(({ match }) => targets.every(({ identity }) => matches(match, identity) === false))
    .map(({ origin, match }) => ({
      context: match.account === undefined ? match.name : undefined,
      warning: {
        message: `${origin} is for a cluster that is not in the fleet`,
        hint: 'If the name is misspelt, the cluster that it was meant for is swept without it.',
      },
    }));
}

/** A parameter is no stray where the CLI sweeps a cluster of that name, outside EKS, into the same store. */
export async function withoutSweptStrays<R extends { strays?: Stray[]; warnings: Problem[] }>(
  run: R,
  store: Store,
): Promise<R> {
  const swept = await pLimit(STATUSES_AT_ONCE).map(run.strays ?? [], async ({ context, warning }) => {
    if (context === undefined) return undefined;
    const key = statusKey({ kind: 'Cluster', id: context, name: context });
    // Where the store cannot tell, the warning stands.
    const status = await readJson(store, key, statusSchema).catch(() => undefined);
    return status && Date.now() - Date.parse(status.lastRun.startedAt) < FORGOTTEN_MS ? warning : undefined;
  });
  return { ...run, warnings: run.warnings.filter((warning) => !swept.includes(warning)) };
}
