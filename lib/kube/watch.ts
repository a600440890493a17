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

/** How far one watch got. Null where it may have told only a part. */
const reachSchema = z.object({ resourceVersion: z.string(), events: z.number() }).nullable();
type Reach = z.output<typeof reachSchema>;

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
  const since = { resourceVersion, onChange };
  for (let watches = 0; watches < MOST_WATCHES; watches += 1) {
    const query = new URLSearchParams({
      watch: 'true',
      resourceVersion: since.resourceVersion,
      timeoutSeconds: String(SECONDS),
      allowWatchBookmarks: 'true',
      ...(labelSelector && { labelSelector }),
    });
    const answer = await client
      .request({
        path: `${pathOf(resource, { namespace })}?${query.toString()}`,
        form: form === 'whole' ? form : 'metadata',
        decode: (reply) => tell(reply, since),
        expect: reachSchema,
        mostBytes: MOST_BYTES,
        signal,
      })
      .catch(() => undefined);
    if (!answer?.body) return undefined;
    since.resourceVersion = answer.body.resourceVersion;
    if (answer.body.events <= MOST_WHEN_CAUGHT_UP) return since.resourceVersion;
  }
  return undefined;
}

/** One event at a time and straight from the reply, since they can be thousands of our own deletes. */
function tell({ headers, body, tookMs }: Reply, { resourceVersion, onChange }: Since): Reach | undefined {
  if (!headers['content-type']?.startsWith('application/json')) return undefined;
  if (tookMs < LEAST_MS) return null;
  const reach = { resourceVersion, events: 0 };
  for (let start = 0, end; start < body.length; start = end + 1) {
    end = body.indexOf('\n', start);
    if (end < 0) end = body.length;
    const event = compiled(eventSchema).safeParse(parseJson(body.toString('utf8', start, end))).data;
    if (!event) return null;
    if (event.type !== 'BOOKMARK') onChange(event.object, event.type === 'DELETED');
    reach.resourceVersion = event.object.metadata.resourceVersion;
    reach.events += 1;
  }
  return reach;
}
