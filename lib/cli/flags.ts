import { Command, InvalidArgumentError, Option } from 'commander';
import type * as z from 'zod';
import type { Duration } from '../base/duration.ts';
import { duration, word } from '../base/values.ts';
import { COLLECTOR_NAMES } from '../collectors/index.ts';
import type { PolicyName } from '../contract/event.ts';
import { namespacePattern } from '../kube/objects/names.ts';

export interface TargetFlags {
  kubeconfig?: string;
  context?: string[];
  allContexts?: boolean;
  cluster?: string[];
  fleet?: boolean;
}

export interface ConfigFlags {
  config?: string;
  ssm?: string;
}

export interface NarrowingFlags {
  namespace?: string[];
  only?: PolicyName[];
}

export function isEks({ cluster, fleet }: TargetFlags): boolean {
  return Boolean(cluster ?? fleet);
}

export function hasTarget(flags: TargetFlags): boolean {
  return isEks(flags) || Boolean(flags.kubeconfig ?? flags.context ?? flags.allContexts);
}

export function newCommand(name: string, summary: string, ...examples: string[]): Command {
  const created = new Command(name).description(summary);
  return created.addHelpText('after', () =>
    ['\nExamples:', ...examples.map((line) => `  ${programName(created)} ${line}`)].join('\n'),
  );
}

function programName(of: Command): string {
  return of.parent ? programName(of.parent) : of.name();
}

/** A flag's value, by the schema that checks the same thing in a policy. */
export function checkedBy<T>(schema: z.ZodType<T>): (typed: string) => T {
  return (typed) => {
    const parsed = schema.safeParse(typed);
    if (parsed.success) return parsed.data;
    throw new InvalidArgumentError(
      `${parsed.error.issues[0]?.message.replace(/^\w/, (first) => first.toUpperCase())}.`,
    );
  };
}

/** An empty value is most often a shell variable that was not set, and must not quietly mean the default. */
export function nonEmpty(typed: string): string {
  if (typed.trim() === '') throw new InvalidArgumentError('It is empty.');
  return typed;
}

export function repeatable(flags: string, description: string, parse: (typed: string) => string): Option {
  return new Option(flags, `${description}; may be repeated`).argParser((typed, before: string[] | undefined) => [
    ...(before ?? []),
    parse(typed),
  ]);
}

/** A second value would otherwise replace the first without a word: one of two policies would be lost. */
export function single(flags: string, description: string, parse: (typed: string) => string): Option {
  return new Option(flags, description).argParser((typed, before: string | undefined) => {
    if (before !== undefined) throw new InvalidArgumentError('It can be given only once.');
    return parse(typed);
  });
}

export function targetOptions(): Option[] {
  const eks = ['cluster', 'fleet'];
  return [
    single('--kubeconfig <file>', 'the kubeconfig, in place of $KUBECONFIG', nonEmpty).conflicts(eks),
    repeatable('--context <name>', "a kubeconfig context, in place of kubectl's current one", nonEmpty).conflicts([
      ...eks,
      'allContexts',
    ]),
    new Option('--all-contexts', 'every context of the kubeconfig').conflicts(eks),
    ...eksOptions(),
  ].map((option) => option.helpGroup('Target:'));
}

export function eksOptions(): Option[] {
  return [
    repeatable('--cluster <name-or-arn>', 'an EKS cluster of the fleet', nonEmpty).conflicts('fleet'),
    new Option('--fleet', 'every EKS cluster that the policy selects'),
  ].map((option) => option.helpGroup('Target:'));
}

export function ssmOption(): Option {
  return single(
    '--ssm <prefix>',
    'the Parameter Store prefix (for EKS: $KUBESWEEP_SSM_PREFIX, else /kubesweep)',
    nonEmpty,
  ).helpGroup('Policy:');
}

export function configOptions(): Option[] {
  return [
    single(
      '--config <file>',
      'a policy in YAML or JSON; with --ssm, in the place of the one there',
      nonEmpty,
    ).helpGroup('Policy:'),
    ssmOption(),
  ];
}

export function namespacesOption(): Option {
  return repeatable(
    '-n, --namespace <name>',
    'only this namespace, or those that match this pattern',
    checkedBy(namespacePattern),
  );
}

export function narrowingOptions(): Option[] {
  return [
    namespacesOption(),
    repeatable(
      '--only <collector>',
      `only this collector: ${COLLECTOR_NAMES.join(', ')}`,
      checkedBy(word(COLLECTOR_NAMES)),
    ),
  ];
}

export function outputOption(...formats: [string, ...string[]]): Option {
  return new Option('-o, --output <format>', 'the format').choices(formats).default(formats[0]);
}

export function storeOption(): Option {
  return new Option('--store <location>', 'the store: a folder, or s3://BUCKET/PREFIX').env('KUBESWEEP_STORE');
}

export function sinceOption(description: string): Option {
  return new Option('--since <duration>', description).argParser<Duration>(checkedBy(duration));
}

export function allRowsOption(): Option {
  return new Option('--all-rows', 'list every row, however many');
}

export function detailedExitCodeOption(what: string): Option {
  return new Option('--detailed-exitcode', `exit with 3 if there are ${what}`);
}

export function yesOption(): Option {
  return new Option('-y, --yes', 'do not ask');
}

export function withOptions(target: Command, ...options: (Option | Option[])[]): Command {
  for (const option of options.flat()) target.addOption(option);
  return target;
}
