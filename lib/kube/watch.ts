import * as z from 'zod';
import { parseJson } from '../base/json.ts';
import type { KubeClient } from './client.ts';
import { compiled } from './objects/parse.ts';
import type { Resource } from './objects/resources.ts';
import type { ListOptions, Since } from './reader.ts';
import type { Reply } from './transport.ts';
import { pathOf } from './wire.ts';

/** The least that the API takes. The watch ends by itself, so it is a request like any other. */
const SECONDS = 1;
/** One that ended sooner was cut off, and may have told only a part. */
const LEAST_MS = 900;
/** With more events than this, its time may have run out before it had caught up. */
const MOST_WHEN_CAUGHT_UP = 500;
const MOST_WATCHES = 3;
const MOST_BYTES = 16 * 1024 * 1024;

const linesSchema = z.array(z.string());
const eventSchema = z.object({
  type: z.enum(['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK']),
  object: z.looseObject({ metadata: z.looseObject({ resourceVersion: z.string().min(1) }) }),
});

/** Tells the changes since a list, for a fraction of its cost. Undefined on any doubt that they were all there. */
export async function watchBriefly(
  client: KubeClient,
  resource: Resource,
  { namespace, labelSelector, form = 'whole', signal }: ListOptions & { signal: AbortSignal | undefined },
  { resourceVersion, onChange }: Since,
): Promise<string | undefined> {
  let reached = resourceVersion;
  for (let watches = 0; watches < MOST_WATCHES; watches += 1) {
    const query = new URLSearchParams({
      watch: 'true',
      resourceVersion: reached,
      timeoutSeconds: String(SECONDS),
      allowWatchBookmarks: 'true',
      ...(labelSelector && { labelSelector }),
    });
    const answer = await client
      .request({
        path: `${pathOf(resource, { namespace })}?${query.toString()}`,
        form: form === 'whole' ? form : 'metadata',
        decode: decodeLines,
        expect: linesSchema,
        mostBytes: MOST_BYTES,
        signal,
      })
      .catch(() => undefined);
    if (!answer || answer.tookMs < LEAST_MS) return undefined;

    // One at a time, since they can be thousands of our own deletes.
    for (const line of answer.body) {
      const event = compiled(eventSchema).safeParse(parseJson(line)).data;
      if (!event) return undefined;
      reached = event.object.metadata.resourceVersion;
      if (event.type !== 'BOOKMARK') onChange(event.object, event.type === 'DELETED');
    }
    if (answer.body.length <= MOST_WHEN_CAUGHT_UP) return reached;
  }
  return undefined;
}

function decodeLines({ headers, body }: Reply): string[] | undefined {
  if (!headers['content-type']?.startsWith('application/json')) return undefined;
  const lines: string[] = [];
  for (let start = 0, end; start < body.length; start = end + 1) {
    end = body.indexOf('\n', start);
    if (end < 0) end = body.length;
    if (end > start) lines.push(body.toString('utf8', start, end));
  }
  return lines;
}
