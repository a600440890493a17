import { Option } from 'commander';
import type { Command } from 'commander';
import { accessEntryCommand, DEFAULT_GROUP } from '../../aws/eks-hints.ts';
import { unique } from '../../base/collections.ts';
import { problemOf } from '../../base/errors.ts';
import { text } from '../../base/values.ts';
import { COLLECTOR_NAMES } from '../../collectors/index.ts';
import { kindsFor } from '../../inspect/kinds.ts';
import { possibleKinds, possibleSettings } from '../../inspect/possible.ts';
import { rbacFor } from '../../inspect/rbac.ts';
import type { RoleOrBinding } from '../../inspect/rbac.ts';
import { yamlFile } from '../../render/yaml.ts';
import { checkedBy, configOptions, hasTarget, newCommand, targetOptions, withOptions } from '../flags.ts';
import type { ConfigFlags, TargetFlags } from '../flags.ts';
import { loadConfig } from '../policy.ts';
import { inspectRun } from '../setup.ts';
import type { Shell } from '../shell.ts';

type RbacFlags = TargetFlags & ConfigFlags & { readOnly?: boolean; group: string; serviceAccount?: ServiceAccount };
type ServiceAccount = Record<'namespace' | 'name', string>;

const groupSchema = text(/^(?!system:)\w[\w:.@-]*$/, 'a group name that does not start with system:');
const serviceAccountSchema = text(
  /^[a-z0-9][a-z0-9-]*\/[a-z0-9][a-z0-9.-]*$/,
  'NAMESPACE/NAME, such as kubesweep/kubesweep',
).transform((typed): ServiceAccount => {
  const [namespace = '', name = ''] = typed.split('/');
  return { namespace, name };
});

const WHY_SECRETS = [
  'This may list Secrets, and Kubernetes has no right to list them without their data. kubesweep asks only for their',
  'metadata, unless a rule reads more. Where neither `helm` nor a rule sweeps Secrets, the right is for seeing whether a',
  'marked one would go along with a deletion: `unchecked: [secrets]` does without it.',
];

export function rbacCommand(shell: Shell): Command {
  return withOptions(
    newCommand(
      'rbac',
      'Print the least roles and bindings that the policy needs.',
      'rbac --config policy.yaml | kubectl apply -f -',
      'rbac --read-only --group auditors',
    ),
    new Option('--read-only', 'only the rights to plan'),
    new Option('--group <name>', 'the Kubernetes group to bind')
      .default(DEFAULT_GROUP)
      .argParser(checkedBy(groupSchema)),
    new Option('--service-account <namespace/name>', 'bind this account, and no group')
      .conflicts('group')
      .argParser(checkedBy(serviceAccountSchema)),
    targetOptions(),
    configOptions(),
  ).action(async (flags: RbacFlags) => {
    const { group, serviceAccount, readOnly = false } = flags;
    const { config, warnings: leftOut } = await loadConfig(shell, flags);
    shell.tell('warning', leftOut);
    const run = hasTarget(flags) ? await inspectRun(shell, flags, config) : undefined;
    const clusters = run?.sweeps.map(({ target }) => target.identity);
    const possible = possibleSettings(config, clusters);
    const { kinds, warnings, errors } = await kindsFor(possible, run?.sweeps, shell.stop);
    shell.tell('warning', warnings);
    shell.tell('error', [...(run?.errors ?? []), ...errors.map(problemOf)]);

    const objects = rbacFor(possible, { subject: serviceAccount ?? { group }, readOnly, kinds });
    const names = unique(possibleKinds(possible, COLLECTOR_NAMES).map(({ name }) => name));
    const [only] = clusters?.length === 1 ? clusters : [];
    const cluster = only?.region ? { name: only.name, region: only.region } : { name: 'CLUSTER', region: 'REGION' };
    const onEks = [
      "On EKS, put kubesweep's IAM role in the group with an access entry:",
      `  ${accessEntryCommand(cluster, 'ROLE_ARN', group)}`,
    ];
    const comment = [
      `What kubesweep needs to ${readOnly ? 'plan' : 'plan and apply'} by ${config.base.origin}.`,
      ...(serviceAccount ? [] : onEks),
      ...delegationOf(names, readOnly),
      ...(objects.some(listsSecrets) ? WHY_SECRETS : []),
    ];
    if (objects.length === 0) shell.tell('warning', [{ message: 'the policy sweeps nothing, so it needs no rights' }]);
    shell.print(yamlFile(comment, objects));
  });
}

/** A mark or a label is enough to have an object deleted, so these rights pass to more people than the group. */
function delegationOf(names: readonly string[], readOnly: boolean): string[] {
  if (readOnly || names.length === 0) return [];
  return [
    'Whoever can patch an object of these kinds can have it deleted, by expiry or a rule:',
    `  ${names.join(', ')}`,
  ];
}

function listsSecrets(object: RoleOrBinding): boolean {
  const rules = 'rules' in object ? object.rules : undefined;
  return (rules ?? []).some(({ resources, verbs }) => resources?.includes('secrets') && verbs.includes('list'));
}
