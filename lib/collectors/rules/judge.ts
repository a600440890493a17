import { hasAll, matchesAny } from '../../base/match.ts';
import { controllerOf } from '../../kube/objects/meta.ts';
import type { Meta } from '../../kube/objects/meta.ts';
import { apiVersionOf, isKind, NAMESPACES, PODS } from '../../kube/objects/resources.ts';
import type { Resource } from '../../kube/objects/resources.ts';
import type { CodeOf, Reasons } from '../reasons.ts';
import type { Proposal } from '../scan.ts';
import { doubt, guardsOf, keep, keptBy } from '../verdict.ts';
import type { Verdict } from '../verdict.ts';
import { afterWaiting } from '../waiting.ts';
import type { CompiledRule } from './compile.ts';

export const RULE_REASONS = {
  stays: {
    NotSelected: 'no rule selects it',
    RuleFailed: 'a rule could not be evaluated on it',
    RuleNotDue: "a rule selects it, and that rule's after has not passed",
  },
  goes: { RuleMatched: 'a rule selects it, and has waited long enough' },
  blocked: {},
} as const satisfies Reasons;

type RuleVerdict = Verdict<CodeOf<typeof RULE_REASONS>>;

export interface Listed {
  resource: Resource;
  metadata: Meta;
  raw: Record<string, unknown>;
}

/** With its place in the policy's list. */
export type NumberedRule = CompiledRule & { entry: number };

/** What the rules for one kind propose: one change for each rule that is due, or else the reason that none is. */
export function judgeByRules(listed: Listed, rules: readonly NumberedRule[], now: number): [Proposal, ...Proposal[]] {
  const controller = isKind(listed.resource, PODS) ? undefined : controllerOf(listed.metadata);
  if (controller) return [{ verdict: keep('Controlled', `${controller.kind} ${controller.name} controls it`) }];

  const object = asRulesSeeIt(listed);
  const all = rules.map((rule) => ({
    verdict: judgeByRule(listed, object, rule, now),
    entry: rule.entry,
    isTrial: rule.mode === 'plan',
  }));
  const doubts = all.flatMap(({ verdict }) => guardsOf(verdict));
  const [due, ...alsoDue] = all.filter(({ verdict }) => verdict.decision === 'change');
  if (due) return [{ ...due, doubts }, ...alsoDue];

  const [waiting] = all
    .filter(({ verdict }) => endOfWait(verdict) < Infinity)
    .toSorted((a, b) => Number(a.isTrial) - Number(b.isTrial) || endOfWait(a.verdict) - endOfWait(b.verdict));
  const failuresFirst = doubts.toSorted(
    (a, b) => Number(b.reason === 'RuleFailed') - Number(a.reason === 'RuleFailed'),
  );
  const passedOver = { verdict: keptBy(failuresFirst) ?? keep('NotSelected', 'no rule is for its kind') };
  return [{ ...(waiting ?? passedOver), doubts }];
}

function endOfWait(verdict: Verdict): number {
  return guardsOf(verdict)[0]?.until ?? Infinity;
}

/** The same from a list, whose items lack their kind, and from a dump, which may lack `managedFields`. */
function asRulesSeeIt({ resource, raw }: Listed): object {
  const metadata = Object.fromEntries(Object.entries(raw.metadata ?? {}).filter(([key]) => key !== 'managedFields'));
  return { ...raw, apiVersion: apiVersionOf(resource), kind: resource.kind, metadata };
}

function judgeByRule({ resource, metadata }: Listed, object: object, rule: CompiledRule, now: number): RuleVerdict {
  const { name, namespaces, labels = {}, after } = rule;
  const passesOver = (key: string): RuleVerdict =>
    keep('NotSelected', `rule ${name} does not select it, by its ${key}`);
  const failed = (key: string, fault: string): RuleVerdict =>
    doubt(
      'RuleFailed',
      `rule ${name}, in its ${key}: ${fault}`,
      `Mend rule ${name}. Where a field can be absent, test it first with has().`,
    );

  const namespace = isKind(resource, NAMESPACES) ? metadata.name : metadata.namespace;
  if (namespace === undefined ? !namespaces.includes('*') : !matchesAny(namespaces, namespace))
    return passesOver('namespaces');
  if (!hasAll(labels, metadata.labels)) return passesOver('labels');
  const when = rule.when?.(object, now) ?? { value: true };
  if ('fault' in when) return failed('when', when.fault);
  if (!when.value) return passesOver('when');
  const since = rule.since?.(object, now) ?? { value: metadata.creationTimestamp };
  if ('fault' in since) return failed('since', since.fault);

  const event = `rule ${name} selects it; ${rule.since ? 'its since was' : 'it was created'}`;
  const verdict = afterWaiting({ since: since.value, after, event, waiting: 'RuleNotDue', due: 'RuleMatched' }, now);
  return verdict.decision === 'keep' ? verdict : { ...verdict, cause: `Rule: ${name}` };
}
