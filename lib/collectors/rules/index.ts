import * as z from 'zod';
import { unique } from '../../base/collections.ts';
import { Failure } from '../../base/errors.ts';
import { metaSchema } from '../../kube/objects/meta.ts';
import type { Resource } from '../../kube/objects/resources.ts';
import type { Collector } from '../collector.ts';
import type { Scan } from '../scan.ts';
import { keep } from '../verdict.ts';
import { compileRules } from './compile.ts';
import { judgeByRules, RULE_REASONS } from './judge.ts';
import type { NumberedRule } from './judge.ts';
import { ruleSettings } from './settings.ts';
import type { Rule } from './settings.ts';

const anyKindSchema = z.object({ metadata: metaSchema });
const recordSchema = z.looseObject({});

export const rules: Collector<Rule[]> = {
  settings: ruleSettings,
  reasons: RULE_REASONS,
  kinds: [],
  namedKinds: (written) => written.map((rule) => ({ name: rule.resource, rule })),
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

  decidedBy: { NotSelected: ['rules'], RuleFailed: ['rules'], RuleNotDue: ['rules'], RuleMatched: ['rules'] },
};

/** One list serves all the rules for a kind, and reads no more of each object than they look at. */
function scanKind(scan: Scan, resource: Resource, own: readonly NumberedRule[]): Promise<void> {
  const isWhole = own.some(({ when, since }) => when ?? since);
  const labelSelector = scan.isDetailed ? undefined : sharedSelector(own);
  return scan.each(
    resource,
    anyKindSchema,
    { form: isWhole ? 'whole' : 'metadata', labelSelector },
    ({ metadata }, raw) => {
      const proposals = judgeByRules({ resource, metadata, raw: recordSchema.parse(raw) }, own, scan.now);
      scan.propose(resource, metadata, isWhole ? () => raw : undefined, ...proposals);
    },
  );
}

/** The labels that every one of the rules asks for. */
function sharedSelector(own: readonly NumberedRule[]): string {
  const terms = own.map(({ labels = {} }) => Object.entries(labels).map(([key, value]) => `${key}=${value}`));
  return unique(terms.flat())
    .filter((term) => terms.every((each) => each.includes(term)))
    .join(',');
}
