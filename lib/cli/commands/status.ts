import type { Command } from 'commander';
import { human } from '../../base/duration.ts';
import { Failure, problemOf } from '../../base/errors.ts';
import type { Problem } from '../../base/problem.ts';
import { shortArn } from '../../contract/cluster.ts';
import { CONDITION_TYPES } from '../../contract/status.ts';
import type { Status, StatusCondition } from '../../contract/status.ts';
import { accountLabel } from '../../fleet/status/account-label.ts';
import { conditionOf } from '../../fleet/status/conditions.ts';
import { renderProblem } from '../../render/problem.ts';
import { renderTable } from '../../render/table.ts';
import type { Cell } from '../../render/table.ts';
import { toJson } from '../../render/terminal.ts';
import type { Style, Terminal } from '../../render/terminal.ts';
import { readFleetNote } from '../../store/fleet-note.ts';
import { FolderStore } from '../../store/folder.ts';
import { readStatuses } from '../../store/statuses.ts';
import type { Store } from '../../store/store.ts';
import { command, outputOption, ssmOption, storeOption, withOptions } from '../flags.ts';
import { existingStore } from '../open-store.ts';
import { openRemote } from '../policy.ts';
import type { Shell } from '../shell.ts';

const STYLES: Readonly<Record<StatusCondition['status'], Style>> = { True: 'good', False: 'bad', Unknown: 'warn' };

export function statusCommand(shell: Shell): Command {
  return withOptions(
    command('status', 'Show how each cluster fared in its latest sweep.', 'status --store s3://my-bucket'),
    storeOption(),
    ssmOption(),
    outputOption('table', 'json'),
  ).action(async (flags: { store?: string; ssm?: string; output: 'table' | 'json' }) => {
    const store = await existingStore(shell, flags);
    const { statuses, errors } = await readStatuses(store);
    const pause = await findPause(shell, flags, store);
    if (pause && flags.output === 'table') shell.print(renderProblem('warning', pause, shell.stdout));
    else if (pause) shell.tell('warning', [pause]);
    if (flags.output === 'json')
      shell.print(toJson(pause ? statuses.map((status) => ({ ...status, paused: true })) : statuses));
    else if (statuses.length > 0) shell.print(render(statuses, shell.stdout));
    else shell.say(`${store.location} holds no status yet. The first run with this store writes it.`);
    shell.tell('error', errors);
  });
}

/** A status says how the last sweep went, and so stays Ready through a pause. The store tells whose parameters to ask. */
async function findPause(shell: Shell, { ssm }: { ssm?: string }, store: Store): Promise<Problem | undefined> {
  const cannotTell = (error: unknown): undefined => {
    shell.tell('warning', [problemOf(error)]);
  };
  const note = await readFleetNote(store).catch(cannotTell);
  const named = ssm ?? (process.env.KUBESWEEP_SSM_PREFIX || note?.prefix);
  if (named === undefined && store instanceof FolderStore) return undefined;
  const remote = await openRemote(shell, { ssm: named });
  const live = await remote
    .isPaused()
    .catch((error: unknown) => cannotTell(Failure.within('cannot tell whether sweeping is paused now', error)));
  if (!(live ?? note?.paused)) return undefined;
  return {
    message: `sweeping ${live ? 'is paused' : 'was paused at the last run'}, so these are from before the pause`,
    hint: `kubesweep resume --ssm ${remote.prefix}`,
  };
}

function render(statuses: readonly Status[], terminal: Terminal): string {
  const age = (time: string): string => human(Math.max(Date.now() - Date.parse(time), 0));
  const rows = statuses.map((status): Cell[] => {
    const { generation, observedGeneration, lastRun } = status;
    const ready = conditionOf(status, 'Ready');
    const truths = CONDITION_TYPES.map((type) => conditionOf(status, type)?.status ?? 'Unknown');
    return [
      labelOf(status),
      ...truths.map((truth) => ({ text: truth, style: STYLES[truth] })),
      `${observedGeneration}/${generation}`,
      `${age(lastRun.startedAt)} ago`,
      ready ? `${ready.reason} for ${age(ready.lastTransitionTime)}` : '',
    ];
  });
  const problems = statuses.flatMap((status) => {
    const ready = conditionOf(status, 'Ready');
    return ready?.status === 'False'
      ? renderProblem('error', { message: `${labelOf(status)}: ${ready.message}`, hint: ready.hint }, terminal)
      : [];
  });
  const header = ['NAME', ...CONDITION_TYPES.map((type) => type.toUpperCase()), 'OBSERVED', 'LAST RUN', 'STATE'];
  return [renderTable(header, rows, terminal), problems.join('')].filter(Boolean).join('\n');
}

function labelOf({ kind, id }: Status): string {
  return kind === 'Account' ? accountLabel(id) : shortArn(id);
}
