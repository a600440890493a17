import { shorten } from '../base/text.ts';
import { KEEP, KEEP_UNTIL } from '../cluster/marks.ts';
import type { KeepMark } from '../cluster/marks.ts';
import type { Guard } from './verdict.ts';

type MarkGuard = Guard<'KeepMark' | 'InvalidMark'>;

const LONGEST_QUOTE = 64;

const FAULTS = {
  unknownKey: {
    reason: 'InvalidMark',
    why: 'is no key that kubesweep knows',
    hint: `Correct the key, or remove it. The keep marks are ${KEEP} and ${KEEP_UNTIL}.`,
  },
  notATime: {
    reason: 'InvalidMark',
    why: 'cannot be understood',
    hint: `Write ${KEEP_UNTIL} as a date such as 2030-03-01, or a time with its zone such as 2030-03-01T12:00:00Z.`,
  },
  isATime: {
    reason: 'KeepMark',
    why: 'keeps for ever, whatever its value',
    hint: `For a mark that runs out, use ${KEEP_UNTIL} with a date.`,
  },
} as const;

/** The guards of the marks that have not run out. `lead` names their object, where it is not the one that is judged. */
export function markGuards(marks: readonly KeepMark[], now: number, lead = ''): MarkGuard[] {
  const guards = marks
    .filter(({ until = Infinity }) => now < until)
    .map(({ key, value, until, fault }): MarkGuard => {
      const quote = fault || until ? `${key}=${shorten(value, LONGEST_QUOTE)}` : key;
      if (!fault) return { reason: 'KeepMark', message: `${lead}marked ${quote}`, until };
      const { reason, why, hint } = FAULTS[fault];
      return { reason, message: `${lead}marked ${quote}, which ${why}`, hint };
    });
  // The same mark can be both a label and an annotation.
  return guards.filter(({ message }, at) => guards.findIndex((each) => each.message === message) === at);
}
