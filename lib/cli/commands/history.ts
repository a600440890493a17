import type { Command } from 'commander';
import { unique } from '../../base/collections.ts';
import { DAY, Duration } from '../../base/duration.ts';
import { Failure, InputError } from '../../base/errors.ts';
import { isLiteral } from '../../base/match.ts';
import type { Problem } from '../../base/problem.ts';
import { qualifiedName } from '../../kube/objects/meta.ts';
import { plural } from '../../render/counts.ts';
import { reasonOf, renderHistory } from '../../render/history.ts';
import { printable, toJson } from '../../render/terminal.ts';
import { toYaml, yamlDocument } from '../../render/yaml.ts';
import { clustersInPlaceOf, hasRun } from '../../store/contents.ts';
import { readHistory } from '../../store/history.ts';
import type { Removal } from '../../store/removal.ts';
import type { Store } from '../../store/store.ts';
import { ArchivedKind } from '../archived-kind.ts';
import { namespacesOption, newCommand, nonEmpty, outputOption, single, storeOption, withOptions } from '../flags.ts';
import { existingStore } from '../open-store.ts';
import { periodOf, periodOptions } from '../period.ts';
import type { PeriodFlags, WordedPeriod } from '../period.ts';
import type { Shell } from '../shell.ts';

interface HistoryFlags extends PeriodFlags {
  namespace?: string[];
  cluster?: string;
  run?: string;
  store?: string;
  output: 'table' | 'json' | 'yaml';
}

const A_WEEK = new Duration(7 * DAY);
const ALL_TIME: WordedPeriod = { since: 0, until: undefined, words: '' };
const CLUSTERS_NAMED = 50;

export function historyCommand(shell: Shell): Command {
  return withOptions(
    newCommand(
      'history',
      'List what was removed, when and why.',
      "history 'pod/web-*' -n shop --since 24h --store s3://my-bucket",
      'history --since 2026-03-01 --until 2026-03-02 --cluster prod',
      'history revision/web-00007 -n shop -o yaml',
    ),
    namespacesOption(),
    single('--cluster <name-or-arn>', 'only this cluster', nonEmpty),
    single('--run <id>', 'only this run, however old it is', (typed) => nonEmpty(typed).trim()),
    periodOptions(A_WEEK),
    storeOption(),
    outputOption('table', 'json', 'yaml'),
  )
    .argument(
      '[kind/name]',
      'any kind, as in pods or job/NAME; the name may be a glob. With one name, -o yaml prints its manifest',
    )
    .action((typed: string | undefined, flags: HistoryFlags) => listHistory(shell, typed, flags));
}

async function listHistory(shell: Shell, typed: string | undefined, flags: HistoryFlags): Promise<void> {
  const { namespace: namespaces, cluster, run: runId, output } = flags;
  const kind = typed === undefined ? undefined : new ArchivedKind(typed);
  const { since, until, words } = runId && !flags.since && !flags.until ? ALL_TIME : periodOf(flags, A_WEEK);
  const withManifests = output === 'yaml' && kind !== undefined && isLiteral(kind.name);
  const store = await existingStore(shell, flags);
  const query = { since, until, runId, kind: kind?.matches, name: kind?.name, namespaces, cluster, withManifests };
  const { removals, errors } = await readHistory(store, query);

  shell.tell('warning', withManifests ? notWhole(removals) : []);
  shell.tell('error', errors);
  shell.tell('warning', doubtsAbout(removals));
  if (removals.length === 0 && errors.length === 0) {
    const scope = [runId && `by run ${runId}`, words].filter(Boolean).join(' ');
    await mustNameWhatIsStored(store, flags);
    if (kind?.mayBeMisspelt) {
      const others = [...kind.seen].toSorted().join(', ') || 'nothing';
      throw new InputError(
        `"${kind.typed}" is neither a common kind nor one that was archived ${scope}; the archive has ${others}`,
      );
    }
    shell.say(`Nothing that matches was removed ${scope}.`);
  }
  if (output === 'json') shell.print(toJson(removals));
  else if (output === 'yaml')
    shell.print(withManifests ? removals.map(renderManifest).join('---\n') : toYaml(yamlDocument(removals)));
  else if (removals.length > 0) shell.print(renderHistory(removals, shell.stdout));
}

/** A mistyped name must not read as "nothing was removed". */
async function mustNameWhatIsStored(store: Store, { cluster, run }: HistoryFlags): Promise<void> {
  const others = cluster && (await clustersInPlaceOf(store, cluster));
  if (others) {
    const more = others.length > CLUSTERS_NAMED ? ` and ${others.length - CLUSTERS_NAMED} more` : '';
    const has = others.slice(0, CLUSTERS_NAMED).join(', ') || 'none';
    throw new Failure(`${store.location} has no cluster ${cluster}; it has ${has}${more}`, {
      hint: 'Check --cluster and --store.',
    });
  }
  if (run && !(await hasRun(store, run)))
    throw new Failure(`${store.location} has no run ${run}`, { hint: '`kubesweep runs` lists the runs that it has.' });
}

function notWhole(removals: readonly Removal[]): Problem[] {
  const redacted = removals.filter((removal) => removal.redacted);
  const hint = redacted.some(({ copy }) => copy)
    ? 'It has an undo copy, which `kubesweep restore` brings back.'
    : 'It has no undo copy either.';
  const message = 'this manifest is not whole, so creating it would not bring the object back';
  return redacted.length > 0 ? [{ message, hint }] : [];
}

function doubtsAbout(removals: readonly Removal[]): Problem[] {
  const lost = removals.filter(({ outcome, recordedAs }) => outcome === 'unknown' && recordedAs === undefined).length;
  return [
    ...(lost > 0
      ? [
          {
            message: `for ${plural(lost, 'object')}, the run ended or the reply was lost before the outcome was known`,
            hint: 'Each was saved, and may or may not have been removed. Look in the cluster.',
          },
        ]
      : []),
    ...unique(removals.flatMap(({ recordedAs }) => recordedAs ?? [])).map((outcome) => ({
      message: `this release does not know the outcome "${outcome}", and lists it as unknown`,
      hint: 'Upgrade to the kubesweep that wrote it.',
    })),
  ];
}

function renderManifest(removal: Removal): string {
  const { kind, cluster, time, outcome, policyDigest, redacted, manifest } = removal;
  const story = [
    `${kind} ${qualifiedName(removal)} in ${cluster.arn ?? cluster.name}: ${reasonOf(removal)}, ${outcome} at ${time}`,
    policyDigest && `policy digest ${policyDigest}`,
    redacted && 'redacted',
  ];
  return `# ${printable(story.filter(Boolean).join('; '))}\n${toYaml(yamlDocument(manifest))}`;
}
