import * as z from 'zod';
import { unique } from '../../base/collections.ts';
import { Failure } from '../../base/errors.ts';
import { metaSchema } from '../../kube/objects/meta.ts';
import { fullName, isKind, NAMESPACES } from '../../kube/objects/resources.ts';
import type { Resource } from '../../kube/objects/resources.ts';
import type { Collector } from '../collector.ts';
import type { Judgement, Scan } from '../scan.ts';
import { keep } from '../verdict.ts';
import { compileRules } from './compile.ts';
import type { CompiledRule } from './compile.ts';
import { judgeByRules, RULE_REASONS } from './judge.ts';
import { ruleSettings } from './settings.ts';
import type { Rule } from './settings.ts';

const anyKindSchema = z.object({ metadata: metaSchema });
const recordSchema = z.looseObject({});

export const rules: Collector<Rule[]> = {
  settings: ruleSettings,
  reasons: RULE_REASONS,
  kinds: [],
  namedKinds: (written) => written.map(({ resource, mode }) => ({ name: resource, isTrial: mode === 'plan' })),
  rights: () => [],
  whyIdle: (written) => (written.length === 0 ? keep('Disabled', 'the policy has no rules') : undefined),
  verify: async (written) => (await compileRules(written)).faults,

  async scan(scan, written) {
    const { rules: compiled, faults } = await compileRules(written);
    if (faults[0]) throw new Failure(`a rule does not compile: ${faults[0].message}`);
    return scan.eachKind(
      compiled,
      ({ resource }) => resource,
      (resource, own) => scanKind(scan, resource, own),
    );
  },

  advise: (written, selectsNothing) =>
    written
      .filter(({ namespaces }) => !namespaces.includes('*') && selectsNothing(namespaces))
      .map(({ name }) => `rule ${name} is for no namespace that the policy sweeps`),
  decidedBy: { NotSelected: ['rules'], RuleFailed: ['rules'], RuleNotDue: ['rules'], RuleMatched: ['rules'] },
};

/** One list serves all the rules for a kind, and reads no more of each object than they look at. */
function scanKind(scan: Scan, resource: Resource, own: readonly CompiledRule[]): Promise<Judgement[]> {
  const hasNamespace = resource.isNamespaced || isKind(resource, NAMESPACES);
  for (const { name } of own.filter(({ namespaces }) => !hasNamespace && !namespaces.includes('*'))) {
    scan.warn({
      message: `rule ${name} selects nothing: it names namespaces, and ${fullName(resource)} are in none`,
      hint: 'Take namespaces out of the rule, and narrow it with labels or when.',
    });
  }
  const isWhole = own.some(({ when, since }) => when ?? since);
  const labelSelector = scan.isDetailed ? undefined : sharedSelector(own);
  return scan.list(
    resource,
    anyKindSchema,
    { form: isWhole ? 'whole' : 'metadata', labelSelector },
    ({ metadata }, raw) =>
      scan.judge({
        resource,
        metadata,
        raw: isWhole ? () => raw : undefined,
        ...judgeByRules({ resource, metadata, raw: recordSchema.parse(raw) }, own, scan.now),
      }),
  );
}

/** The labels that every one of the rules asks for. */
function sharedSelector(own: readonly CompiledRule[]): string {
  const terms = own.map(({ labels = {} }) => Object.entries(labels).map(([key, value]) => `${key}=${value}`));
  return unique(terms.flat())
    .filter((term) => terms.every((each) => each.includes(term)))
    .join(',');
}
