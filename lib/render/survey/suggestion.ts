import { Document, isMap, Pair, parseDocument, Scalar, visit, YAMLMap } from 'yaml';
import { isRecord } from '../../base/collections.ts';
import { COLLECTOR_NAMES, COLLECTORS } from '../../collectors/index.ts';
import type { Config } from '../../config/config.ts';
import { valueAt } from '../../config/layers.ts';
import type { ClusterSurvey, Survey } from '../../contract/survey.ts';
import { formatCount } from '../counts.ts';
import { printable } from '../terminal.ts';
import { overviewOf } from './overview.ts';

/** As a policy is read: every scalar is text, so each is written back as it was typed. */
const AS_TYPED = { schema: 'failsafe', customTags: ['null' as const], merge: true };

const HEADING = [
  'Suggested by `kubesweep survey`. All that it adds is a trial: reports list what it would take, and nothing of that goes.',
  'Read `kubesweep plan --config FILE`. Where you agree, take `mode: plan` out of that section, and run `kubesweep rbac` again.',
];

/** The policy, with a trial of each collector that is off and found litter. */
export function renderSuggestion(survey: Survey, { text, base, overrides, clusterLayers }: Config): string {
  const { litter, uncovered } = overviewOf(survey);
  const [document, policy] = editable(text);
  const notes = [...HEADING, ...(uncovered ? [uncovered] : [])];

  for (const name of COLLECTOR_NAMES) {
    const { suggestion, takes } = COLLECTORS[name];
    const found = litter.find(({ collector }) => collector === name)?.untapped;
    if (suggestion && survey.clusters.some((each) => isUncounted(each, name)))
      notes.push(`${name} could not count all its litter, so it may have more than this says.`);
    if (!suggestion || !found) continue;
    // Such a layer could make the new settings apply, or our `mode: plan` could stop what it has turned on.
    if ([...overrides, ...clusterLayers].some(({ values }) => valueAt(values, [name]) !== undefined)) {
      notes.push(
        `${name} would take ${formatCount(found)}. It is left as it is, since some clusters have their own settings for it.`,
      );
      continue;
    }
    const key = new Scalar(name);
    key.spaceBefore = policy.items.length > 0;
    key.commentBefore = commentOf([`It takes ${takes}, and found ${formatCount(found)}.`, suggestion.note]);
    const own = base.values[name];
    policy.delete(name);
    policy.flow = false;
    policy.add(new Pair(key, document.createNode({ ...(isRecord(own) && own), ...suggestion.settings, mode: 'plan' })));
  }
  document.commentBefore = [commentOf(notes), document.commentBefore].filter(Boolean).join('\n');
  return document.toString({ lineWidth: 0 });
}

function isUncounted({ litter, errors }: ClusterSurvey, name: string): boolean {
  return litter.length === 0 ? errors.length > 0 : litter.some((each) => each.collector === name && each.incomplete);
}

/** A policy with aliases is written out in full and loses its comments, since replacing a section could break an alias. */
function editable(text: string): [Document, YAMLMap] {
  const parsed: Document = parseDocument(text, AS_TYPED);
  let hasAlias = false;
  visit(parsed, { Alias: () => void (hasAlias = true) });
  const document = hasAlias ? new Document(parsed.toJS(), { ...AS_TYPED, aliasDuplicateObjects: false }) : parsed;
  const policy = isMap(document.contents) ? document.contents : new YAMLMap();
  document.contents = policy;
  return [document, policy];
}

/** A kind's name comes from a cluster, and must not end the comment. */
function commentOf(lines: readonly string[]): string {
  return lines.map((line) => ` ${printable(line)}`).join('\n');
}
