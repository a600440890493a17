import type { Command } from 'commander';
import { DAY, Duration } from '../../base/duration.ts';
import { isLiteral } from '../../base/match.ts';
import { qualifiedName } from '../../kube/objects/meta.ts';
import { plural } from '../../render/counts.ts';
import { renderTable } from '../../render/table.ts';
import { printable, toJson } from '../../render/terminal.ts';
import type { Terminal } from '../../render/terminal.ts';
import { toYaml, yamlDocument } from '../../render/yaml.ts';
import { readHistory } from '../../store/history.ts';
import type { Removal } from '../../store/history.ts';
import {
  command,
  namespacesOption,
  nonEmpty,
  outputOption,
  single,
  sinceOption,
  storeOption,
  withOptions,
} from '../flags.ts';
import { parseObjectName } from '../object-name.ts';
import { existingStore } from '../open-store.ts';
import type { Shell } from '../shell.ts';

interface HistoryFlags {
  namespace?: string[];
  cluster?: string;
  since: Duration;
  store?: string;
  output: 'table' | 'json' | 'yaml';
}

export function historyCommand(shell: Shell): Command {
  return withOptions(
    command(
      'history',
      'List what was removed, when and why.',
      "history 'pod/web-*' -n shop --since 24h --store s3://my-bucket",
      'history revision/web-00007 -n shop -o yaml',
    ),
    namespacesOption(),
    single('--cluster <name-or-arn>', 'only this cluster', nonEmpty),
    sinceOption('how far back to look').default(new Duration(7 * DAY), '7d'),
    storeOption(),
    outputOption('table', 'json', 'yaml'),
  )
    .argument(
      '[kind/name]',
      'pod/NAME, revision/NAME or node/NAME; the name may be a glob. With one name, -o yaml prints its manifest',
    )
    .action(async (typed: string | undefined, flags: HistoryFlags) => {
      const { namespace: namespaces, cluster, since, output } = flags;
      const object = typed === undefined ? undefined : parseObjectName(typed, { isGlob: true });
      const withManifests = output === 'yaml' && object !== undefined && isLiteral(object.name);
      const kind = object?.resource.kind;
      const query = { since: Date.now() - since.ms, kind, name: object?.name, namespaces, cluster, withManifests };
      const { removals, errors } = await readHistory(await existingStore(shell, flags), query);

      shell.tell('error', errors);
      const unknown = removals.filter(({ outcome }) => outcome === 'unknown').length;
      if (unknown > 0) {
        const message = `for ${plural(unknown, 'object')}, the run ended or the reply was lost before the outcome was known`;
        shell.tell('warning', [
          { message, hint: 'Each was saved, and may or may not have been removed. Look in the cluster.' },
        ]);
      }
      if (removals.length === 0 && errors.length === 0)
        shell.say(`Nothing that matches was removed in the last ${since.toString()}.`);
      if (output === 'json') shell.print(toJson(removals));
      else if (output === 'yaml')
        shell.print(withManifests ? removals.map(renderManifest).join('---\n') : toYaml(yamlDocument(removals)));
      else if (removals.length > 0) shell.print(render(removals, shell.stdout));
    });
}

function render(removals: readonly Removal[], terminal: Terminal): string {
  const rows = removals.map(({ time, cluster, namespace = '', kind, name, outcome, reason, message }) => [
    time.replace(/\.\d+/, ''),
    cluster.name,
    namespace,
    `${kind.toLowerCase()}/${name}`,
    { text: outcome, style: outcome === 'unknown' ? ('warn' as const) : undefined },
    `${reason}: ${message}`,
  ]);
  return renderTable(['TIME', 'CLUSTER', 'NAMESPACE', 'OBJECT', 'OUTCOME', 'WHY'], rows, terminal);
}

function renderManifest(removal: Removal): string {
  const { kind, cluster, time, outcome, reason, redacted, manifest } = removal;
  const story = `${kind} ${qualifiedName(removal)} in ${cluster.arn ?? cluster.name}: ${reason}, ${outcome} at ${time}${redacted ? '; redacted' : ''}`;
  return `# ${printable(story)}\n${toYaml(yamlDocument(manifest))}`;
}
