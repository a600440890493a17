import { Option } from 'commander';
import type { Command } from 'commander';
import { Failure, InputError, problemOf } from '../../base/errors.ts';
import { text } from '../../base/values.ts';
import type { Config } from '../../config/config.ts';
import { describePause } from '../../config/holds.ts';
import { mergeLayers } from '../../config/layers.ts';
import { resolveBase } from '../../config/resolve.ts';
import { kindsFor } from '../../inspect/kinds.ts';
import { rbacFor } from '../../inspect/rbac.ts';
import { namespaceName } from '../../kube/objects/names.ts';
import { RUNNER_NAME, runnerObjects } from '../../onboarding/cron-job.ts';
import { toYaml, yamlDocument, yamlFile } from '../../render/yaml.ts';
import type { ClusterSweep } from '../../sweep/target.ts';
import { checkedBy, configOptions, hasTarget, newCommand, single, targetOptions, withOptions } from '../flags.ts';
import type { ConfigFlags, TargetFlags } from '../flags.ts';
import { loadConfig } from '../policy.ts';
import { inspectRun, onlySweepOf } from '../setup.ts';
import type { Shell } from '../shell.ts';

type ManifestFlags = TargetFlags & ConfigFlags & { image: string; schedule: string; namespace: string; store?: string };

const imageSchema = text(/^[\w][\w.:/@-]*$/, 'an image such as registry.example.com/kubesweep:0.3.0');
const scheduleSchema = text(
  /^(@(hourly|daily|midnight|weekly|monthly|yearly|annually)|[\w*?/,-]+( +[\w*?/,-]+){4})$/,
  "a CronJob's schedule of five fields, such as '*/15 * * * *'",
);
const storeSchema = text(/^s3:\/\/\S+$/, 's3://BUCKET/PREFIX, since the pod cannot write to a folder');
// `kubectl delete -f` on the manifest would delete that Namespace.
const namespaceSchema = namespaceName.refine(
  (name) => name !== 'default' && !name.startsWith('kube-'),
  "the manifest owns its Namespace, so it cannot be one of Kubernetes's own",
);

const SNAPSHOT = {
  message: 'the manifest holds a copy of the policy, so neither later edits nor `kubesweep pause` reach it',
  hint: 'Print and apply it again after an edit. To pause it, suspend the CronJob.',
};

export function manifestCommand(shell: Shell): Command {
  return withOptions(
    newCommand(
      'manifest',
      'Print a CronJob that sweeps its own cluster, with its Namespace, account, policy and rights.',
      'manifest --image registry.example.com/kubesweep:0.3.0 --config policy.yaml | kubectl apply -f -',
      'manifest --image registry.example.com/kubesweep:0.3.0 --cluster prod > kubesweep.yaml',
    ),
    single('--image <image>', "built from kubesweep's Dockerfile", checkedBy(imageSchema)).makeOptionMandatory(),
    new Option('--schedule <cron>', 'when it runs').default('*/15 * * * *').argParser(checkedBy(scheduleSchema)),
    new Option('--namespace <name>', 'where it runs').default(RUNNER_NAME).argParser(checkedBy(namespaceSchema)),
    single('--store <location>', 's3://BUCKET/PREFIX, for a pod that has an AWS role', checkedBy(storeSchema)),
    targetOptions(),
    configOptions(),
  ).action(async (flags: ManifestFlags) => {
    const { image, schedule, namespace, store } = flags;
    const { config, prefix, warnings: leftOut } = await loadConfig(shell, flags);
    if (config.paused) {
      throw new Failure(`sweeping is ${describePause(config.pausedUntil)}, and no pause would bind this CronJob`, {
        hint: 'Run this again after `kubesweep resume`.',
      });
    }
    const sweep = hasTarget(flags) ? onlySweepOf(await inspectRun(shell, flags, config)) : undefined;
    const { settings, layers } = settingsFor(config, sweep);
    const { kinds, warnings, errors } = await kindsFor([settings], sweep && [sweep], shell.stop);
    shell.tell('warning', [...leftOut, ...warnings, ...(prefix ? [SNAPSHOT] : [])]);
    shell.tell('error', errors.map(problemOf));
    if (errors.length > 0) return;

    // A policy in Parameter Store that names no mode means that scheduled runs only plan.
    const mode = settings.mode ?? (prefix ? 'plan' : 'apply');
    // The proxy is on the way in from outside, and its URL may hold a password.
    const inside = layers.map(({ origin, values: { proxyUrl: _proxyUrl, ...values } }) => ({ origin, values }));
    const policy = toYaml(yamlDocument(mergeLayers([...inside, { origin: '', values: { mode } }])));
    const objects: object[] = runnerObjects({
      image,
      schedule,
      namespace,
      policy,
      mode,
      limits: settings.limits,
      store,
      undoKeyArn: process.env.KUBESWEEP_UNDO_KEY_ARN,
    });
    const subject = { namespace, name: RUNNER_NAME };
    const rights = rbacFor([settings], { subject, readOnly: mode === 'plan', kinds });
    const does = mode === 'plan' ? 'only plans' : `deletes${store ? '' : ', with no archive'}`;
    const comment = [
      `kubesweep as a CronJob, by ${config.base.origin}. It ${does}.`,
      `Deleting these objects deletes the Namespace ${namespace}, with all that is in it.`,
    ];
    // The CronJob comes last, so that its first run has its rights.
    shell.print(yamlFile(comment, objects.toSpliced(-1, 0, ...rights)));
  });
}

/** A pod does not know its cluster's name, so the policy's layers are settled here. */
function settingsFor(config: Config, sweep: ClusterSweep | undefined): Pick<ClusterSweep, 'settings' | 'layers'> {
  if (sweep?.target.skip) throw new InputError(`${sweep.target.identity.name} is skipped: ${sweep.target.skip}`);
  const hasLayers = config.overrides.length + config.clusterLayers.length > 0;
  const undecided = sweep ? sweep.undecided : hasLayers ? ['the settings for single clusters'] : [];
  if (undecided.length > 0)
    throw new InputError(
      `it cannot be told whether this cluster is meant by ${undecided.join(' and ')}; name it with --cluster NAME`,
    );
  return sweep ?? resolveBase(config);
}
