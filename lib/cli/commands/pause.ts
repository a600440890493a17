import type { Command } from 'commander';
import { Failure, problemOf } from '../../base/errors.ts';
import { pausedParameter, policyParameter } from '../../config/parameters.ts';
import { command, ssmOption, withOptions } from '../flags.ts';
import type { ConfigFlags } from '../flags.ts';
import { openRemote } from '../policy.ts';
import type { Shell } from '../shell.ts';

export function pauseCommand(shell: Shell): Command {
  const pause = command(
    'pause',
    'Stop every sweep whose policy is in Parameter Store. One under way stops writing within 10 seconds.',
    'pause',
    'pause --ssm /platform/kubesweep',
  );
  return withOptions(pause, ssmOption()).action((flags: ConfigFlags) => setPaused(shell, flags, true));
}

export function resumeCommand(shell: Shell): Command {
  const resume = command('resume', 'Let sweeps run again.', 'resume');
  return withOptions(resume, ssmOption()).action((flags: ConfigFlags) => setPaused(shell, flags, false));
}

/** It works whatever state the policy is in. */
async function setPaused(shell: Shell, flags: ConfigFlags, paused: boolean): Promise<void> {
  const { prefix, parameters } = await openRemote(shell, flags);
  await parameters.write({ name: pausedParameter(prefix), value: String(paused) });
  const done = `${pausedParameter(prefix)} is ${paused}`;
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
  shell.print(`${paused ? 'Paused' : 'Resumed'}: ${done}.\n`);
}
