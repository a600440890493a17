import { Option } from 'commander';
import type { Command } from 'commander';
import { eachCluster } from '../../base/each-cluster.ts';
import { Failure, InputError, problemOf } from '../../base/errors.ts';
import { ledBy } from '../../base/problem.ts';
import type { Problem } from '../../base/problem.ts';
import { shortArn } from '../../contract/cluster.ts';
import type { Chosen } from '../../onboarding/choose.ts';
import type { Onboarding, OnboardingPlan } from '../../onboarding/onboarding.ts';
import { parseRole } from '../../onboarding/principal.ts';
import { adviceFor } from '../../render/advice.ts';
import { plural } from '../../render/counts.ts';
import { renderOnboarding } from '../../render/onboarding.ts';
import { printable } from '../../render/terminal.ts';
import { configOptions, eksOptions, isEks, newCommand, nonEmpty, single, withOptions, yesOption } from '../flags.ts';
import type { ConfigFlags, TargetFlags } from '../flags.ts';
import { loadConfig } from '../policy.ts';
import { askEach } from '../progress.ts';
import type { Shell } from '../shell.ts';

type OnboardFlags = TargetFlags & ConfigFlags & { principal: string; readOnly?: boolean; yes?: boolean };

interface Planned {
  label: string;
  onboarding: Onboarding;
  plan: OnboardingPlan;
}

/** EKS allows an account only a few calls a second. */
const CLUSTERS_AT_ONCE = 8;

export function onboardCommand(shell: Shell): Command {
  return withOptions(
    newCommand(
      'onboard',
      "Give kubesweep's role an access entry and its RBAC in EKS clusters, with your own credentials.",
      'onboard --cluster prod --principal arn:aws:iam::111111111111:role/kubesweep-prod-eu-west-1-function',
      'onboard --fleet --principal arn:aws:iam::111111111111:role/kubesweep-prod-eu-west-1-function --config policy.yaml --read-only',
    ),
    single(
      '--principal <role-arn>',
      'the role that kubesweep runs as; in another account than its own, the member role gets the entry',
      nonEmpty,
    ).makeOptionMandatory(),
    new Option('--read-only', 'only the rights to plan'),
    yesOption(),
    eksOptions(),
    configOptions(),
  ).action(async (flags: OnboardFlags) => {
    const { clusters, errors } = await choose(shell, flags);
    shell.tell('error', errors);
    if (clusters.length === 0) {
      const hint = "Check the policy's clusters section, the region, and whose credentials these are.";
      throw new Failure('no cluster of the fleet was found in this account', { hint });
    }

    const planned = await show(shell, clusters);
    const due = planned.filter(({ plan }) => [plan.entry, ...plan.rbac].some(({ verb }) => verb !== 'keep'));
    if (
      due.length > 0 &&
      !flags.yes &&
      !(await shell.confirm(`Make these changes in ${plural(due.length, 'cluster')}?`))
    )
      return;
    const results = await eachCluster(due, (each) => carryOut(shell, each), { atOnce: CLUSTERS_AT_ONCE });

    const [changed, same] = [results.filter(Boolean).length, planned.length - due.length];
    const failed = clusters.length - changed - same;
    shell.print(
      `${plural(clusters.length, 'cluster')}: ${changed} onboarded, ${same} already up to date, ${failed} failed\n`,
    );
    if (changed > 0) shell.say('EKS can take a few seconds to honour a new or changed access entry.');
  });
}

async function choose(shell: Shell, flags: OnboardFlags): Promise<Chosen> {
  if (!isEks(flags)) throw new InputError('choose the clusters with --cluster NAME or --fleet');
  const request = { clusters: flags.cluster, role: parseRole(flags.principal), readOnly: flags.readOnly ?? false };
  shell.mustBeAbleToAsk(flags.yes);
  const { config, warnings } = await loadConfig(shell, flags);
  const warn = (problems: readonly Problem[]): void => shell.tell('warning', problems);
  warn(warnings);
  if (config.planOnly)
    warn([
      { message: config.planOnly, hint: 'These are the rights for the defaults. For a policy, pass --config FILE.' },
    ]);
  const { chooseClusters } = await import('../../onboarding/choose.ts');
  return chooseClusters(shell.aws, config, request, { signal: shell.stop, warn });
}

/** Shows every cluster's plan or failure, and gives the plans. */
async function show(shell: Shell, clusters: Chosen['clusters']): Promise<Planned[]> {
  const outcomes = await askEach(shell, clusters, planFor, CLUSTERS_AT_ONCE);
  const planned = outcomes.filter((outcome): outcome is Planned => !(outcome instanceof Failure));
  for (const { label, plan } of planned) shell.print(renderOnboarding(label, [plan.entry, ...plan.rbac], shell.stdout));
  for (const { label, plan } of planned)
    shell.tell(
      'warning',
      plan.warnings.map((warning) => ledBy(label, warning)),
    );
  shell.tell('error', outcomes.filter((outcome) => outcome instanceof Failure).map(problemOf));
  return planned;
}

async function planFor({ arn, onboarding }: Chosen['clusters'][number]): Promise<Planned | Failure> {
  const label = shortArn(arn);
  const cluster = { name: label, arn };
  try {
    if (onboarding instanceof Failure) throw onboarding;
    const plan = await onboarding.plan();
    const warnings = plan.warnings.map((warning) => ({ ...warning, ...adviceFor(cluster, warning) }));
    return { label, onboarding, plan: { ...plan, warnings } };
  } catch (error) {
    const failure = Failure.within(label, error);
    return new Failure(failure.message, { cause: error, hint: adviceFor(cluster, failure) });
  }
}

async function carryOut(shell: Shell, { label, onboarding, plan }: Planned): Promise<boolean> {
  try {
    await onboarding.carryOut(plan);
    shell.print(`${printable(label)} is onboarded\n`);
    return true;
  } catch (error) {
    shell.tell('error', [problemOf(Failure.within(`${label} may be onboarded only in part`, error))]);
    return false;
  }
}
