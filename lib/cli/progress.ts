import { human, SECOND } from '../base/duration.ts';
import { eachCluster } from '../base/each-cluster.ts';
import { terminalTurn } from '../base/terminal-turn.ts';
import type { FleetOptions } from '../fleet/sweep-fleet.ts';
import { formatCount } from '../render/counts.ts';
import type { Shell } from './shell.ts';

type Hooks = Pick<FleetOptions, 'onPlanned' | 'onSettled'> & { onSwept: () => void };

const CLEAR_LINE = '\r\u001b[K';

/** Tells how far long work has come: in one line that a terminal redraws, and now and then in a log. Short work shows nothing. */
export async function withProgress<T>(shell: Shell, clusters: number, work: (hooks: Hooks) => Promise<T>): Promise<T> {
  const startedAt = performance.now();
  const counts = { swept: 0, planned: 0, settled: 0 };
  const { width } = shell.stderr;
  const redraws = width !== undefined && process.env.TERM !== 'dumb';
  let isDrawn = false;

  const draw = (): void => {
    // A credential plugin may be asking for a code.
    if (terminalTurn.activeCount > 0) return;
    const changes =
      counts.planned > 0 ? `, ${formatCount(counts.settled)} of ${formatCount(counts.planned)} changes` : '';
    const line = `${counts.swept} of ${clusters} clusters done${changes} (${human(performance.now() - startedAt)})`;
    shell.show(redraws ? CLEAR_LINE + line.slice(0, width - 1) : `${line}\n`);
    isDrawn = redraws;
  };
  const timer = setInterval(draw, redraws ? SECOND : 5 * SECOND);
  try {
    return await work({
      onPlanned: (_, changes) => void (counts.planned += changes),
      onSettled: () => void (counts.settled += 1),
      onSwept: () => void (counts.swept += 1),
    });
  } finally {
    clearInterval(timer);
    if (isDrawn) shell.show(CLEAR_LINE);
  }
}

/** For the commands that only ask a question of each cluster. */
export function askEach<C, R>(
  shell: Shell,
  clusters: readonly C[],
  ask: (cluster: C) => Promise<R>,
  atOnce?: number,
): Promise<R[]> {
  return withProgress(shell, clusters.length, ({ onSwept }) => eachCluster(clusters, ask, { atOnce, onDone: onSwept }));
}
