import type { Command } from 'commander';
import { prepareRestoration, restore } from '../../apply/restore.ts';
import { unique } from '../../base/collections.ts';
import { DAY, Duration } from '../../base/duration.ts';
import { Failure, InputError } from '../../base/errors.ts';
import { clusterId } from '../../contract/cluster.ts';
import { SERVING } from '../../kube/objects/knative.ts';
import { namespaceName } from '../../kube/objects/names.ts';
import { REVISIONS } from '../../kube/objects/resources.ts';
import { printable } from '../../render/terminal.ts';
import { readHistory } from '../../store/history.ts';
import { withConnection } from '../../sweep/target.ts';
import {
  checkedBy,
  command,
  configOptions,
  single,
  sinceOption,
  storeOption,
  targetOptions,
  withOptions,
  yesOption,
} from '../flags.ts';
import type { ConfigFlags, TargetFlags } from '../flags.ts';
import { parseObjectName } from '../object-name.ts';
import { existingStore } from '../open-store.ts';
import { oneSweep } from '../setup.ts';
import type { Shell } from '../shell.ts';

type RestoreFlags = TargetFlags & ConfigFlags & { namespace?: string; since: Duration; store?: string; yes?: boolean };

export function restoreCommand(shell: Shell): Command {
  return withOptions(
    command(
      'restore',
      'Create a deleted Revision again, from the archive.',
      'restore revision/web-00007 -n shop --store s3://my-bucket',
    ),
    single('-n, --namespace <name>', 'its namespace', checkedBy(namespaceName)),
    sinceOption('how far back to look').default(new Duration(365 * DAY), '365d'),
    storeOption(),
    yesOption(),
    targetOptions(),
    configOptions(),
  )
    .argument('<revision/name>', 'the Revision')
    .action((typed: string, flags: RestoreFlags) => restoreRevision(shell, typed, flags));
}

async function restoreRevision(shell: Shell, typed: string, flags: RestoreFlags): Promise<void> {
  const { resource, name } = parseObjectName(typed);
  const { namespace, since, yes } = flags;
  if (resource !== REVISIONS) {
    throw new InputError(
      `only Revisions are restored: a pod or Job would run its work again, and most other kinds are not archived whole. \`kubesweep history ${typed} -o yaml\` prints the manifest`,
    );
  }
  if (!namespace) throw new InputError("give the Revision's namespace with -n");
  shell.mustBeAbleToAsk(yes);
  const store = await existingStore(shell, flags);
  const sweep = await oneSweep(shell, flags);
  const cluster = clusterId(sweep.target.identity);

  const query = {
    since: Date.now() - since.ms,
    kind: REVISIONS.kind,
    name,
    namespaces: [namespace],
    cluster,
    withManifests: true,
  };
  const { removals, errors } = await readHistory(store, query);
  shell.tell('warning', errors);
  // A name alone could be that of a cluster in another account.
  const removal = removals.find((each) => clusterId(each.cluster) === cluster);
  if (!removal) {
    const elsewhere = unique(removals.map((each) => clusterId(each.cluster)));
    throw new Failure(
      `the archive of the last ${since.toString()} has no Revision ${namespace}/${name} from ${cluster}`,
      {
        hint:
          elsewhere.length > 0
            ? `Choose the cluster with --cluster: it was archived from ${elsewhere.join(', ')}`
            : '`kubesweep history revision` lists what it has, and from which cluster.',
      },
    );
  }

  await withConnection(sweep, shell.stop, async ({ client, reader }) => {
    let restoration = await prepareRestoration(reader, removal.manifest);
    const { images, warnings: told } = restoration;
    shell.say(`Revision ${namespace}/${name} was archived at ${removal.time}. It would run ${images.join(', ')}.`);
    shell.tell('warning', told);
    if (!yes) {
      if (!(await shell.confirm(`Create it in ${cluster}?`))) return;
      // The Service may have changed while the question was open.
      restoration = await prepareRestoration(reader, removal.manifest);
      const untold = restoration.warnings.filter(({ message }) => told.every((each) => each.message !== message));
      shell.tell('warning', untold);
    }
    await restore(client, reader, restoration);
    shell.print(
      `${printable(`Restored Revision ${namespace}/${name} in ${cluster}, annotated ${SERVING.noGc} so that no collector takes it again.`)}\n`,
    );
  });
}
