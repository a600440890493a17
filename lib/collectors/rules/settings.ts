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
  name: text(/^[A-Za-z0-9][\w.-]{0,62}$/, 'a name of up to 63 letters, digits, dots, dashes and underscores').describe(
    'Unique. Each action has it as `rule`.',
  ),
  resource: deletableKind.describe('The kind, as kubectl names it.'),
  ...optionKeys,
  labels: pairs.optional().describe('Labels that the object must all have.'),
  ownerKinds: list(kindPattern)
    .optional()
    .describe(
      'The kinds of controller whose objects it may take. Unset: any pod, and other objects only if they have no controller.',
    ),
  when: expression
    .optional()
    .describe('An expression that gives true for what should go. A rule needs this or `labels`.'),
  since: expression
    .optional()
    .describe("An expression that gives the time from which `after` counts. Unset: the object's creation."),
  after: duration.describe('How long a selected object stays.'),
  keep: wholeNumber(0).optional().describe('How many of the newest objects that it selects always stay, by `since`.'),
  per: text(LABEL_KEY, "owner, or one label's key")
    .optional()
    .describe("What `keep` counts by: `owner`, or a label's key. Unset: each namespace is one group."),
  mode: word(MODES).prefault('plan').describe('A rule only plans until this says `apply`.'),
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
  .describe('At most 100 rules. A later layer replaces the whole list.');

export type Rule = z.output<typeof rule>;
