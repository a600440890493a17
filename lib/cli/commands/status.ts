import type { Command } from 'commander';
import { bareCommand } from '../../base/advice.ts';
import { Failure, problemOf } from '../../base/errors.ts';
import type { Problem } from '../../base/problem.ts';
import { describePause } from '../../config/holds.ts';
import { renderProblem } from '../../render/problem.ts';
import { renderStatuses } from '../../render/status.ts';
import { toJson } from '../../render/terminal.ts';
import { readFleetNote } from '../../store/fleet-note.ts';
import { FolderStore } from '../../store/folder.ts';
import { readStatuses } from '../../store/statuses.ts';
import type { Store } from '../../store/store.ts';
import { newCommand, outputOption, ssmOption, storeOption, withOptions } from '../flags.ts';
import { existingStore } from '../open-store.ts';
import { openRemote } from '../policy.ts';
import type { Shell } from '../shell.ts';

export function statusCommand(shell: Shell): Command {
  return withOptions(
    newCommand('status', 'Show how each cluster fared in its latest sweep.', 'status --store s3://my-bucket'),
    storeOption(),
    ssmOption(),
    outputOption('table', 'json'),
  ).action(async (flags: { store?: string; ssm?: string; output: 'table' | 'json' }) => {
    const store = await existingStore(shell, flags);
    const { statuses, errors } = await readStatuses(store);
    const pause = await findPause(shell, flags, store);
    if (pause && flags.output === 'table') shell.print(renderProblem('warning', pause.warning, shell.stdout));
    else if (pause) shell.tell('warning', [pause.warning]);
    if (flags.output === 'json')
      shell.print(
        toJson(pause ? statuses.map((status) => ({ ...status, paused: true, pausedUntil: pause.until })) : statuses),
      );
    else if (statuses.length > 0) shell.print(renderStatuses(statuses, shell.stdout));
    else shell.say(`${store.location} holds no status yet. The first run with this store writes it.`);
    shell.tell('error', errors);
  });
}

interface FoundPause {
  until: string | undefined;
  warning: Problem;
}

/** A status says how the last sweep went, and so stays Ready through a pause. The store tells whose parameters to ask. */
async function findPause(shell: Shell, { ssm }: { ssm?: string }, store: Store): Promise<FoundPause | undefined> {
  const cannotTell = (error: unknown): undefined => {
    shell.tell('warning', [problemOf(error)]);
  };
  const note = await readFleetNote(store).catch(cannotTell);
  const named = ssm ?? (process.env.KUBESWEEP_SSM_PREFIX || note?.prefix);
  if (named === undefined && store instanceof FolderStore) return undefined;
  const remote = await openRemote(shell, { ssm: named });
  const live = await remote
    .readPause()
    .catch((error: unknown) => cannotTell(Failure.within('cannot tell whether sweeping is paused now', error)));
  const { paused, pausedUntil: until } = live ?? note ?? {};
  if (!paused) return undefined;
  const state = live ? `sweeping is ${describePause(until)}` : `sweeping was ${describePause(until)} at the last run`;
  const message = `${state}, so these are from before the pause`;
  return { until, warning: { message, ...bareCommand(`kubesweep resume --ssm ${remote.prefix}`) } };
}
