import { Option } from 'commander';
import type { Command } from 'commander';
import { Duration, timeText } from '../../base/duration.ts';
import { Failure, InputError, problemOf } from '../../base/errors.ts';
import { describePause } from '../../config/holds.ts';
import { pausedParameter, policyParameter } from '../../config/parameters.ts';
import { newCommand, ssmOption, withOptions } from '../flags.ts';
import type { ConfigFlags } from '../flags.ts';
import { parseMoment } from '../period.ts';
import type { Moment } from '../period.ts';
import { openRemote } from '../policy.ts';
import type { Shell } from '../shell.ts';

export function pauseCommand(shell: Shell): Command {
  const pause = newCommand(
    'pause',
    'Stop every sweep whose policy is in Parameter Store. One under way stops writing within 10 seconds.',
    'pause',
    'pause --until 4h --ssm /platform/kubesweep',
  );
  const until = new Option(
    '--until <when>',
    'end by itself after this long (4h), this day (2026-03-01, in UTC), or at this time (2026-03-01T14:30Z)',
  ).argParser(parseMoment);
  return withOptions(pause, until, ssmOption()).action((flags: ConfigFlags & { until?: Moment }) =>
    setPaused(shell, flags, flags.until ? endOf(flags.until) : 'true'),
  );
}

function endOf(until: Moment): string {
  const end = until instanceof Duration ? Date.now() + until.ms : until.end;
  if (end > Date.now()) return timeText(end);
  throw new InputError(`--until (${timeText(end)}) has passed, so nothing was paused; give a later time`);
}

export function resumeCommand(shell: Shell): Command {
  const resume = newCommand('resume', 'Let sweeps run again.', 'resume');
  return withOptions(resume, ssmOption()).action((flags: ConfigFlags) => setPaused(shell, flags, 'false'));
}

/** It works whatever state the policy is in. */
async function setPaused(shell: Shell, flags: ConfigFlags, value: string): Promise<void> {
  const remote = await openRemote(shell, flags);
  const { prefix, parameters } = remote;
  // A script's short pause must not end one that a person has set for an incident.
  const held = value === 'true' || value === 'false' ? undefined : await remote.readPause().catch(() => undefined);
  if (held?.paused && (held.pausedUntil ?? value) >= value)
    return shell.print(`Sweeping is ${describePause(held.pausedUntil)} already. To shorten that, resume first.\n`);
  await parameters.write({ name: pausedParameter(prefix), value });
  const done = `${pausedParameter(prefix)} is ${value}`;
  // A pause in the wrong place would otherwise look like one that worked.
  const mayHavePolicy = await parameters.read(policyParameter(prefix)).then(
    (policy) => policy !== undefined,
    (error: unknown) => {
      shell.tell('warning', [problemOf(Failure.within('cannot tell whether this is the right prefix', error))]);
      return true;
    },
  );
  if (!mayHavePolicy) {
    throw new Failure(`no policy here, so check the prefix. ${done} now, but there is no ${policyParameter(prefix)}`, {
      hint: 'Run it again with the account, region and prefix (--ssm) that kubesweep is deployed with.',
    });
  }
  const state = value === 'false' ? 'Resumed' : value === 'true' ? 'Paused' : `Paused until ${value}`;
  return shell.print(`${state}: ${done}.\n`);
}
