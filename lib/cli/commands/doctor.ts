import { Option } from 'commander';
import type { Command } from 'commander';
import { adviceOf } from '../../base/advice.ts';
import type { Advice } from '../../base/advice.ts';
import { groupBy, unique } from '../../base/collections.ts';
import { Failure, InputError } from '../../base/errors.ts';
import { cautionsOf } from '../../config/cautions.ts';
import { describePause } from '../../config/holds.ts';
import { failed, passed, warned } from '../../contract/check.ts';
import type { Check } from '../../contract/check.ts';
import { diagnose } from '../../inspect/doctor.ts';
import { adviceFor } from '../../render/advice.ts';
import { plural, someOf } from '../../render/counts.ts';
import { renderProblem } from '../../render/problem.ts';
import { sharedFix } from '../../render/shared-problems.ts';
import { renderTable } from '../../render/table.ts';
import { toJson } from '../../render/terminal.ts';
import type { Style, Terminal } from '../../render/terminal.ts';
import { probeStore } from '../../store/probe.ts';
import { configOptions, newCommand, outputOption, storeOption, targetOptions, withOptions } from '../flags.ts';
import type { ConfigFlags, TargetFlags } from '../flags.ts';
import { optionalStore } from '../open-store.ts';
import { loadConfig } from '../policy.ts';
import { askEach } from '../progress.ts';
import { inspectRun } from '../setup.ts';
import { EXIT } from '../shell.ts';
import type { Shell } from '../shell.ts';

type DoctorFlags = TargetFlags & ConfigFlags & { store?: string; readOnly?: boolean; output: 'table' | 'json' };

/** `fix` is its hint, with commands that name its cluster. */
type Shown = Check & { fix?: Advice };

const STYLES: Readonly<Record<Check['result'], Style>> = { ok: 'good', warning: 'warn', failed: 'bad' };

export function doctorCommand(shell: Shell): Command {
  return withOptions(
    newCommand(
      'doctor',
      'Check the policy, the way to each cluster, our rights there and the store, and give the fix for what fails.',
      'doctor',
      'doctor --fleet --store s3://my-bucket',
    ),
    new Option('--read-only', 'check only what a plan needs, and write nothing'),
    storeOption(),
    outputOption('table', 'json'),
    targetOptions(),
    configOptions(),
  ).action(async (flags: DoctorFlags) => {
    const checks: Shown[] = [
      ...(await checkClusters(shell, flags)),
      await checkStore(shell, flags).catch((error: unknown) => failed('store', error)),
    ];
    shell.print(
      flags.output === 'json'
        ? toJson({ checks: checks.map((check) => ({ ...check, fix: undefined })) })
        : render(checks, shell.stdout),
    );
    if (checks.some(({ result }) => result === 'failed')) shell.exitCode = EXIT.notOk;
  });
}

async function checkClusters(shell: Shell, flags: DoctorFlags): Promise<Shown[]> {
  const checks: Shown[] = [];
  try {
    const { config, paused, warnings: leftOut } = await loadConfig(shell, flags);
    checks.push(passed('config', `valid: ${config.base.origin}`));
    const cautions = cautionsOf(config);
    checks.push(...[...leftOut, ...cautions].map((problem) => warned('config', problem)));
    if (config.paused)
      checks.push(
        warned('config', {
          message: `sweeping is ${describePause(config.pausedUntil)}`,
          hint: 'Run `kubesweep resume`.',
        }),
      );

    const { sweeps, errors, warnings } = await inspectRun(shell, flags, config);
    checks.push(
      ...errors.map((error) => failed('fleet', new Failure(error.message, { hint: error }))),
      ...warnings
        .filter(({ message }) => cautions.every((told) => told.message !== message))
        .map((warning) => warned('fleet', warning)),
    );
    const isFromParameterStore = paused !== undefined;
    const unset = sweeps.filter(({ settings, mode }) => isFromParameterStore && mode === 'apply' && !settings.mode);
    if (unset.length > 0) {
      const names = someOf(
        unset.map(({ target }) => target.identity.name),
        false,
      );
      checks.push(
        warned('config', {
          message: `mode is not set for ${names}, so scheduled runs only plan there`,
          hint: 'Set `mode: apply` in the policy, or `mode: plan` to say that this is meant.',
        }),
      );
    }
    // A store that cannot be opened has a check of its own.
    const store = await optionalStore(shell, flags).catch(() => undefined);
    const found = await askEach(shell, sweeps, async (sweep) => {
      const own = await diagnose(flags.readOnly ? { ...sweep, mode: 'plan' } : sweep, shell.stop, store);
      return own.map((check) => ({ ...check, fix: adviceFor(sweep.target.identity, check) }));
    });
    checks.push(...found.flat());
  } catch (error) {
    const problems = error instanceof InputError ? error.problems : [error];
    checks.push(...problems.map((problem) => failed(checks.length === 0 ? 'config' : 'target', problem)));
  }
  return checks;
}

async function checkStore(shell: Shell, flags: DoctorFlags): Promise<Check> {
  const store = await optionalStore(shell, flags);
  if (!store) return passed('store', 'none is named, so nothing is archived');
  if (flags.readOnly) return passed('store', 'not checked: a plan does not use it');
  await probeStore(store);
  return passed('store', `${store.location} can be written, read and listed`);
}

function render(checks: readonly Shown[], terminal: Terminal): string {
  const rows = checks.map(({ cluster = '', check, result, message }) => [
    { text: result, style: STYLES[result] },
    cluster,
    check,
    message,
  ]);
  // One fix often mends many checks.
  const fixes = [...groupBy(checks, ({ hint }) => hint)].flatMap(([hint, mended]) => {
    const label = mended.some(({ result }) => result === 'failed') ? 'error' : 'warning';
    const message = unique(mended.map(({ cluster, check }) => [cluster, check].filter(Boolean).join(': '))).join(', ');
    const byCluster = mended.map((check) => ({ label: check.cluster ?? '', fix: check.fix ?? adviceOf(check) }));
    return hint ? renderProblem(label, { message, ...sharedFix(byCluster, false) }, terminal) : [];
  });
  const count = (wanted: Check['result']): number => checks.filter(({ result }) => result === wanted).length;
  const summary = `${plural(checks.length, 'check')}: ${count('failed')} failed, ${plural(count('warning'), 'warning')}\n`;
  return [renderTable(['RESULT', 'CLUSTER', 'CHECK', 'FINDING'], rows, terminal), fixes.join(''), summary]
    .filter(Boolean)
    .join('\n');
}
