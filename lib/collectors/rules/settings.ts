import * as z from 'zod';
import { duration, emptyByDefault, expected, list, mapOf, pairs, text, wholeNumber, word } from '../../base/values.ts';
import { MODES } from '../../contract/event.ts';
import { kindPattern } from '../../kube/objects/names.ts';
import { deletableKind } from '../never.ts';
import { optionKeys } from '../section.ts';

const MOST_RULES = 100;
const LONGEST_EXPRESSION = 2000;

const LABEL_KEY = /^([a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;

const expression = z
  .string(expected('a CEL expression'))
  .regex(/\S/, expected('a CEL expression'))
  .max(
    LONGEST_EXPRESSION,
    `an expression may have at most ${LONGEST_EXPRESSION} characters; split it into several rules`,
  );

const rule = mapOf({
  name: text(/^[A-Za-z0-9][\w.-]{0,62}$/, 'a name of up to 63 letters, digits, dots, dashes and underscores'),
  resource: deletableKind.describe('As kubectl names it.'),
  ...optionKeys,
  labels: pairs.optional().describe('All must match.'),
  ownerKinds: list(kindPattern)
    .optional()
    .describe('The kinds of controller whose objects it may take. Unset: None, but any for pods.'),
  when: expression.optional().describe('CEL over object and now, which gives true for what should go.'),
  since: expression.optional().describe('CEL that gives the timestamp which after counts from. Unset: its creation.'),
  after: duration,
  keep: wholeNumber(0).optional().describe('The newest by since of those that it selects stay, however old.'),
  per: text(LABEL_KEY, "owner, or one label's key")
    .optional()
    .describe('What keep counts by. Unset: each namespace is one group.'),
  mode: word(MODES).prefault('plan').describe('A rule only plans until this says apply.'),
})
  .refine(
    ({ when, labels = {} }) => when !== undefined || Object.keys(labels).length > 0,
    'a rule needs when or labels, or it would choose every object of its kind',
  )
  .refine(({ keep, per }) => per === undefined || keep !== undefined, {
    path: ['per'],
    message: 'per does nothing without keep; add keep, or take per out',
  })
  .meta({ required: ['name', 'resource', 'after'] });

export const ruleSettings = emptyByDefault(rule)
  .refine((rules) => rules.length <= MOST_RULES, `more than ${MOST_RULES} rules; join some with || in their when`)
  .superRefine((rules, context) => {
    rules.slice(0, MOST_RULES).forEach(({ name }, at) => {
      if (rules.findIndex((other) => other.name === name) < at)
        context.addIssue({
          code: 'custom',
          path: [at, 'name'],
          message: 'an earlier rule has this name; choose another',
        });
    });
  })
  .describe('Objects of any kind that go by labels or a CEL expression. A later layer replaces the whole list.');

export type Rule = z.output<typeof rule>;
