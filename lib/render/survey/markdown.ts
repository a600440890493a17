import type { Survey } from '../../contract/survey.ts';
import { markdownCode, markdownSection, markdownTable } from '../markdown-text.ts';
import { problemsTable } from '../markdown.ts';
import { describeNothing, describeStorage, describeUntapped, nextCommands, overviewOf, sumCounts } from './overview.ts';
import type { Flags } from './overview.ts';

const MOST_KINDS = 15;

/** Fits a pull request comment. */
export function renderSurveyMarkdown(survey: Survey, flags: Flags): string {
  const overview = overviewOf(survey);
  const clusters = overview.clusters.map((cluster) => [
    cluster.label,
    { markdown: describeStorage(cluster) },
    sumCounts(cluster.kinds),
    sumCounts(cluster.litter),
    cluster.stuck.length,
  ]);
  const kinds = overview.kinds
    .filter(({ needsRule }, at) => at < MOST_KINDS || needsRule)
    .map(({ resource, count, collectors, needsRule }) => [
      resource,
      count,
      { markdown: collectors.join(', ') || (needsRule ? '**none**: a rule can sweep it' : 'none') },
    ]);
  const litter = overview.litter.map(({ collector, found, blocked, state, takes }) => [
    collector,
    { markdown: found },
    blocked,
    { markdown: state },
    { markdown: takes },
  ]);
  const stuck = overview.stuck.map(({ cluster, kind, name, why, ...fix }) => [
    cluster,
    `${kind}/${name}`,
    why,
    { fix },
  ]);
  const next = nextCommands(overview, flags).map(
    ([command, why], at) => `${at + 1}. ${markdownCode(command)} ${why}.\n`,
  );

  const sections = [
    '### kubesweep survey\n',
    markdownTable(['Cluster', 'etcd', 'Objects', 'Litter', 'Stuck'], clusters),
    markdownSection('The largest kinds', markdownTable(['Kind', 'Objects', 'Collector'], kinds)),
    markdownSection(
      'Litter',
      markdownTable(['Collector', 'Litter', 'Blocked', 'Now', 'It takes'], litter),
      describeUntapped(overview),
    ),
    markdownSection('Stuck', markdownTable(['Cluster', 'Object', 'Why', 'Fix'], stuck)),
    markdownSection('Problems', problemsTable(survey)),
    markdownSection('Next', next.join('')) || `${describeNothing(overview, survey)}\n`,
  ];
  return sections.filter(Boolean).join('\n');
}
