import * as z from 'zod';
import { listOf, optional, part } from '../kube/objects/fields.ts';

/** What add-ons call the ends from which their objects do not go on. */
const ENDS = /^(succeeded|successful|complete|completed|finished|failed|error|aborted|terminated|cancell?ed)$/i;

// Add-ons agree on no form, so a field in another one says nothing.
const word = optional(z.string()).catch(undefined);

const statusSchema = z.object({
  status: part({
    completionTime: word,
    finishedAt: word,
    phase: word,
    state: z.union([z.object({ phase: word }).transform(({ phase }) => phase), word]),
    applicationState: part({ state: word }).catch({ state: undefined }),
    conditions: listOf(z.object({ type: word, status: word })).catch([]),
  }),
});

/** Whether an add-on's object says that it has succeeded, completed or failed for good. */
export function hasFinished(raw: unknown): boolean {
  const status = statusSchema.safeParse(raw).data?.status;
  if (!status) return false;
  const { completionTime, finishedAt, phase, state, applicationState, conditions } = status;
  return (
    Boolean(completionTime || finishedAt) ||
    [phase, state, applicationState.state].some((each = '') => ENDS.test(each)) ||
    conditions.some(({ type = '', status: holds }) => holds === 'True' && ENDS.test(type) && !/error/i.test(type))
  );
}
