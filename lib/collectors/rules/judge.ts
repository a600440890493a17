import type { Member } from '../newest.ts';
import type { Peers } from '../peers.ts';
import type { CodeOf, Reasons } from '../reasons.ts';
import type { Proposal } from '../scan.ts';
import { guardsOf, keep, keptBy } from '../verdict.ts';
import type { Guard, Keep, Verdict } from '../verdict.ts';
import { afterWaiting } from '../waiting.ts';
import type { NewestByRule } from './groups.ts';
import { controllerOutside, select } from './select.ts';
import type { NumberedRule, RuleInput, Selected } from './select.ts';

export const RULE_REASONS = {
  stays: {
    NotSelected: 'no rule selects it',
    RuleFailed: 'a rule could not be evaluated on it',
    RuleNotDue: 'a rule selects it, but it has not waited long enough',
    Ungrouped: 'a rule selects it, but it lacks the label or owner that the rule groups by',
  },
  goes: { RuleMatched: 'a rule selects it, and has waited long enough' },
  blocked: {},
} as const satisfies Reasons;

type RuleVerdict = Verdict<CodeOf<typeof RULE_REASONS>>;

/**
 * What the rules for one kind propose: one change for each rule that is due, or else the reason that none is. `peers` is
 * set where a rule keeps the newest.
 */
export function judgeByRules(
  listed: RuleInput,
  rules: readonly NumberedRule[],
  now: number,
  peers: Peers<NewestByRule> | undefined,
): [Proposal, ...Proposal[]] {
  const controller = controllerOutside(listed, rules);
  if (controller) return [keptUnder(rules, keep('Controlled', `${controller.kind} ${controller.name} controls it`))];

  const all = rules.map((rule): Proposal & { isTrial: boolean } => {
    const selection = select(listed, rule, now);
    const proposal = 'decision' in selection ? { verdict: selection } : proposalFor(selection, rule, now, peers);
    return Object.assign(proposal, { entry: rule.entry, isTrial: rule.mode === 'plan' });
  });
  const doubts = all.flatMap(({ verdict }) => guardsOf(verdict));
  const [due, ...alsoDue] = all.filter(({ verdict }) => verdict.decision === 'change');
  if (due) return [{ ...due, doubts }, ...alsoDue];

  const [waiting] = all
    .filter(({ verdict }) => endOfWait(verdict) < Infinity)
    .toSorted((a, b) => Number(a.isTrial) - Number(b.isTrial) || endOfWait(a.verdict) - endOfWait(b.verdict));
  const tellingFirst = doubts.toSorted((a, b) => weightOf(b.reason) - weightOf(a.reason));
  const passedOver = keptBy(tellingFirst) ?? keep('NotSelected', 'no rule is for its kind');
  const [lead] = passedOver.guards;
  const deciding = rules.filter(
    (_, at) => lead.reason === 'NotSelected' || guardsOf(all[at]?.verdict ?? passedOver).includes(lead),
  );
  return [{ ...(waiting ?? keptUnder(deciding, passedOver)), doubts }];
}

/** Notes whose verdict it is, for reports and `explain`. */
function keptUnder(rules: readonly NumberedRule[], { guards: [lead, ...others] }: Keep): Proposal {
  return { verdict: { decision: 'keep', guards: [{ ...lead, rules: rules.map(({ name }) => name) }, ...others] } };
}

function endOfWait(verdict: Verdict): number {
  return guardsOf(verdict)[0]?.until ?? Infinity;
}

/** That one rule has no use for an object says the least. */
function weightOf(reason: string): number {
  return reason === 'RuleFailed' ? 2 : Number(reason !== 'NotSelected');
}

function proposalFor(
  { since, member }: Selected,
  rule: NumberedRule,
  now: number,
  peers: Peers<NewestByRule> | undefined,
): Proposal {
  const { name, after } = rule;
  const event = `rule ${name} selects it${rule.since ? ', and counts from a time' : '; it was created'}`;
  const cause = `Rule: ${name}`;
  const verdict: RuleVerdict = afterWaiting(
    { since, after, event, waiting: 'RuleNotDue', due: 'RuleMatched', cause },
    now,
  );
  return member && peers ? peers.unless(guardsAmong, { rule, member }, verdict) : { verdict };
}

function guardsAmong({ rule, member }: { rule: NumberedRule; member: Member }, newest: NewestByRule): Guard[] {
  return newest.guards(rule, member);
}
