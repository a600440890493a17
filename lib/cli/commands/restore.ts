import { Option } from 'commander';
import type { Command } from 'commander';
import { Creator } from '../../apply/restore/create.ts';
import { findLost } from '../../apply/restore/lost.ts';
import type { Lost } from '../../apply/restore/lost.ts';
import { prepareSteps } from '../../apply/restore/steps.ts';
import type { RestoreStep } from '../../apply/restore/steps.ts';
import { DAY, Duration } from '../../base/duration.ts';
import { Failure, problemOf } from '../../base/errors.ts';
import { ledBy } from '../../base/problem.ts';
import type { Problem } from '../../base/problem.ts';
import { clusterId } from '../../contract/cluster.ts';
import { namespaceName } from '../../kube/objects/names.ts';
import { plural } from '../../render/counts.ts';
import { describeFates, describeStep, renderRestored, renderSteps } from '../../render/restore.ts';
import { withConnection } from '../../sweep/target.ts';
import type { Connection } from '../../sweep/target.ts';
import {
  checkedBy,
  configOptions,
  newCommand,
  nonEmpty,
  sinceOption,
  single,
  storeOption,
  targetOptions,
  withOptions,
  yesOption,
} from '../flags.ts';
import type { ConfigFlags, TargetFlags } from '../flags.ts';
import { existingStore } from '../open-store.ts';
import { loadConfig } from '../policy.ts';
import { findRemovals, wantedBy } from '../restore-choice.ts';
import type { ChoiceFlags } from '../restore-choice.ts';
import { inspectRun, onlySweepOf } from '../setup.ts';
import type { Shell } from '../shell.ts';

type RestoreFlags = TargetFlags & ConfigFlags & ChoiceFlags & { store?: string; dryRun?: boolean; yes?: boolean };

const SEE_ARCHIVE = '`kubesweep history KIND/NAME -o yaml` prints what was saved.';

export function restoreCommand(shell: Shell): Command {
  return withOptions(
    newCommand(
      'restore',
      'Create a deleted object again, or all that one run deleted. It never overwrites.',
      'restore namespace/pr-142 --cluster staging --store s3://my-bucket',
      'restore --run 20260301T120000Z-0a1b2c3d configmaps -n shop --dry-run',
    ),
    single('--run <id>', 'all that this run deleted', (typed) => nonEmpty(typed).trim()),
    single('-n, --namespace <name>', "the object's namespace; with --run, only this one", checkedBy(namespaceName)),
    sinceOption('how far back to look for one object').default(new Duration(365 * DAY), '365d'),
    new Option('--dry-run', 'only show what would be created'),
    storeOption(),
    yesOption(),
    targetOptions(),
    configOptions(),
  )
    .argument('[kind/name]', 'the object; with --run, a kind')
    .action(async (typed: string | undefined, flags: RestoreFlags) => {
      const wanted = wantedBy(typed, flags);
      shell.mustBeAbleToAsk(flags.yes ?? flags.dryRun);
      const store = await existingStore(shell, flags);
      const run = await inspectRun(shell, flags, (await loadConfig(shell, flags)).config);
      const sweeps = flags.run ? run.sweeps : [onlySweepOf(run)];
      shell.tell('error', run.errors);
      const ids = sweeps.map(({ target }) => clusterId(target.identity));
      const removals = await findRemovals(shell, store, wanted, ids);

      for (const sweep of sweeps) {
        const cluster = clusterId(sweep.target.identity);
        const lost = await findLost(store, removals.get(cluster) ?? []);
        if (lost.length === 0) continue;
        await withConnection(sweep, shell.stop, (connection) => restore(shell, connection, lost, cluster, flags)).catch(
          (error: unknown) => shell.tell('error', [problemOf(Failure.within(cluster, error))]),
        );
      }
    });
}

async function restore(
  shell: Shell,
  { client, reader }: Connection,
  lost: readonly Lost[],
  cluster: string,
  { run, dryRun, yes }: RestoreFlags,
): Promise<void> {
  // Whoever names one object must not take it for success that something else has its name, or that it has no copy.
  const prepare = async (): Promise<RestoreStep[]> => mustRestore(await prepareSteps(reader, lost));
  const mustRestore = (steps: RestoreStep[]): RestoreStep[] =>
    steps.map((step) => (!run && step.uid === lost[0]?.uid ? asNamed(step) : step));

  const shown = await prepare();
  if (dryRun) shell.print(renderSteps(shown, shell.stdout));
  else shell.show(renderSteps(shown, shell.stderr));
  const told = warningsOf(shown);
  shell.tell('warning', told);
  const agreed = new Set(shown.filter(({ fate }) => fate === 'create').map(({ uid }) => uid));
  if (dryRun) {
    shell.tell('error', errorsOf(shown));
    return shell.say(`This is a dry run: ${plural(agreed.size, 'object')} would be created in ${cluster}.`);
  }
  const isAsked = !yes && agreed.size > 0;
  if (isAsked && !(await shell.confirm(`Create ${plural(agreed.size, 'object')} in ${cluster}?`))) return undefined;

  // The cluster may have changed while the question was open. What was shown is the limit.
  const again = new Map((isAsked ? await prepare() : []).map((step) => [step.uid, step]));
  const steps = shown.map((step) => (agreed.has(step.uid) ? (again.get(step.uid) ?? step) : step));
  const done = mustRestore(await new Creator(client, reader).run(steps));
  shell.print(renderRestored(done, cluster));
  const untold = warningsOf([...again.values(), ...done]).filter(({ message }) =>
    told.every((each) => each.message !== message),
  );
  shell.tell('warning', untold);
  shell.tell('error', errorsOf(done));
  return shell.say(`${cluster}: ${describeFates(done)}.`);
}

function asNamed(step: RestoreStep): RestoreStep {
  if (step.fate === 'leftOut')
    return { ...step, fate: 'failed', failure: new Failure(step.note ?? '', { hint: SEE_ARCHIVE }) };
  if (step.fate !== 'exists' || step.isSame) return step;
  return { ...step, fate: 'failed', failure: new Failure('another has its name, and a restore never overwrites') };
}

function warningsOf(steps: readonly RestoreStep[]): Problem[] {
  return steps.flatMap((step) => (step.warnings ?? []).map((warning) => ledBy(describeStep(step), warning)));
}

function errorsOf(steps: readonly RestoreStep[]): Problem[] {
  const failures = steps.flatMap((step) =>
    step.fate === 'failed' ? ledBy(`cannot create ${describeStep(step)}`, problemOf(step.failure)) : [],
  );
  const lacking = steps.filter((step) => step.fate === 'leftOut' && step.lacksCopy).length;
  const uncopied = {
    message: `${plural(lacking, 'object')} cannot come back, for lack of an undo copy`,
    hint: SEE_ARCHIVE,
  };
  return lacking > 0 ? [...failures, uncopied] : failures;
}
