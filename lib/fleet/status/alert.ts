import type { Status } from '../../contract/status.ts';
import type { RunStamp } from '../run.ts';
import { accountLabel } from './account-label.ts';

export interface Alert {
  subject: string;
  text: string;
}

/** SNS takes 262,144 bytes. */
const MOST_BYTES = 250_000;

/** One message for all the changes of `Ready` that are not yet told. */
export function alertFor(statuses: readonly Status[], { runId }: RunStamp): Alert {
  const down = statuses.filter((status) => status.down);
  const recovered = statuses.filter((status) => !status.down);
  const counts = [
    down.length > 0 && `${down.length} not ready`,
    recovered.length > 0 && `${recovered.length} recovered`,
  ];

  const paragraphs = [...down, ...recovered].map(describe);
  const fitting: string[] = [];
  let bytes = 0;
  for (const paragraph of paragraphs) {
    bytes += Buffer.byteLength(`${paragraph}\n\n`);
    if (bytes > MOST_BYTES) break;
    fitting.push(paragraph);
  }
  const rest = paragraphs.length - fitting.length;
  const footer = `${rest > 0 ? `And ${rest} more. ` : ''}Run ${runId}. \`kubesweep status\` shows the whole fleet.`;
  // A subject takes no control characters and under 100 others, so nothing from a cluster goes into it.
  return { subject: `kubesweep: ${counts.filter(Boolean).join(', ')}`, text: [...fitting, footer].join('\n\n') };
}

function describe({ kind, id, unsent }: Status): string {
  const lines = unsent.flatMap(({ status, reason, message, hint, lastTransitionTime }) =>
    status === 'True'
      ? [`  Ready again at ${lastTransitionTime}`]
      : [`  Not ready at ${lastTransitionTime} (${reason}): ${message}`, ...(hint ? [`  Fix: ${hint}`] : [])],
  );
  return [kind === 'Account' ? accountLabel(id) : `cluster ${id}`, ...lines].join('\n');
}
