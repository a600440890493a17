import { adviceOf } from '../base/advice.ts';
import { messageOf } from '../base/errors.ts';
import { Forbidden } from '../cluster/unread.ts';
import type { Objection } from './protection.ts';

/** What could not be read may be what protects the object. A missing right will not mend itself, so that one blocks. */
export function objectionTo(error: unknown): Objection {
  if (!(error instanceof Forbidden))
    return { reason: 'Unreadable', message: `something that may protect it could not be read: ${messageOf(error)}` };
  const message = `kubesweep may not ${error.right}, so what protects it is not known`;
  return { blocks: true, reason: 'Forbidden', message, hint: adviceOf(error) };
}
