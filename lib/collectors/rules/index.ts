import { unique } from '../../base/collections.ts';
import { Failure } from '../../base/errors.ts';
import { objectSchema } from '../../kube/objects/meta.ts';
import type { Resource } from '../../kube/objects/resources.ts';
import type { Form } from '../../kube/wire.ts';
import type { Collector } from '../collector.ts';
import { readPeers } from '../peers.ts';
import type { Scan } from '../scan.ts';
import { keep } from '../verdict.ts';
import { compileRules } from './compile.ts';
import { NewestByRule } from './groups.ts';
import { judgeByRules, RULE_REASONS } from './judge.ts';
import { ruleInputOf } from './select.ts';
import type { NumberedRule } from './select.ts';
import { ruleSettings } from './settings.ts';
import type { Rule } from './settings.ts';

export const rules: Collector<Rule[]> = {
  settings: ruleSettings,
  reasons: RULE_REASONS,
  takes: 'what your rules select',
  kinds: [],
  namedKinds: (written) =>
    written.map((rule) => ({ name: rule.resource, rule, isWatched: rule.keep ? true : undefined })),
  rights: () => [],
  whyIdle: (written) => (written.length === 0 ? keep('Disabled', 'the policy has no rules') : undefined),
  verify: async (written) => (await compileRules(written)).faults,

  async scan(scan, written) {
    const { rules: compiled, faults } = await compileRules(written);
    if (faults[0]) throw new Failure(`a rule does not compile: ${faults[0].message}`);
    const numbered = compiled.map((rule, entry) => ({ ...rule, entry }));
    await scan.eachKind((ofKind, resource, entries) =>
      scanKind(
        ofKind,
        resource,
        numbered.filter(({ entry }) => entries.includes(entry)),
      ),
    );
    return true;
  },

  advise: (written) =>
    written
      .filter(({ ownerKinds }) => ownerKinds?.length === 0)
      .map(({ name }) => `rule ${name} has an empty ownerKinds, so it selects nothing`),
  decidedBy: {
    NotSelected: ['rules'],
    RuleFailed: ['rules'],
    RuleNotDue: ['rules'],
    RuleMatched: ['rules'],
    AmongNewest: ['rules'],
    Ungrouped: ['rules'],
  },
};

/** One list serves all the rules for a kind, and one before it all those that keep the newest. */
async function scanKind(scan: Scan, resource: Resource, own: readonly NumberedRule[]): Promise<void> {
  const { now } = scan;
  const keeping = own.filter((rule) => rule.keep);
  const summarize = (): NewestByRule => new NewestByRule(resource, keeping, now);
  const peersIn =
    keeping.length > 0 ? await readPeers(scan, resource, objectSchema, selectorsFor(keeping), summarize) : undefined;

  const { form, labelSelector } = selectorsFor(own);
  const selectors = { form, labelSelector: scan.isDetailed ? undefined : labelSelector };
  await scan.each(resource, objectSchema, selectors, ({ metadata }, raw) => {
    const proposals = judgeByRules(ruleInputOf(resource, metadata, raw), own, now, peersIn?.(metadata.namespace));
    scan.propose(resource, metadata, form === 'whole' ? () => raw : undefined, ...proposals);
  });
}

/** No more objects, and no more of each, than the rules look at. */
function selectorsFor(own: readonly NumberedRule[]): { form: Form; labelSelector: string } {
  const isWhole = own.some(({ when, since }) => when ?? since);
  return { form: isWhole ? 'whole' : 'metadata', labelSelector: sharedSelector(own) };
}

/** The labels that every one of the rules asks for. */
function sharedSelector(own: readonly NumberedRule[]): string {
  const terms = own.map(({ labels = {} }) => Object.entries(labels).map(([key, value]) => `${key}=${value}`));
  return unique(terms.flat())
    .filter((term) => terms.every((each) => each.includes(term)))
    .join(',');
}
