import * as z from 'zod';
import type { KubeClient } from './client.ts';
import type { Resource } from './objects/resources.ts';
import type { WatchEvents, ListOptions } from './reader.ts';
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

const eventsSchema = z.array(
  z.object({
    type: z.enum(['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK', 'ERROR']),
    object: z.looseObject({ metadata: z.looseObject({ resourceVersion: z.string().optional() }) }),
  }),
);

/** The changes since a list, for a fraction of its cost. Undefined on any doubt that they are all there. */
export async function watchBriefly(
  client: KubeClient,
  resource: Resource,
  { namespace, labelSelector, form = 'whole', signal }: ListOptions & { signal: AbortSignal | undefined },
  since: string,
): Promise<WatchEvents | undefined> {
  const all: WatchEvents = { changes: [], resourceVersion: since };
  for (let watches = 0; watches < MOST_WATCHES; watches += 1) {
    const query = new URLSearchParams({
      watch: 'true',
      resourceVersion: all.resourceVersion,
      timeoutSeconds: String(SECONDS),
      allowWatchBookmarks: 'true',
      ...(labelSelector && { labelSelector }),
    });
    const answer = await client
      .request({
        path: `${pathOf(resource, { namespace })}?${query.toString()}`,
        form: form === 'whole' ? form : 'metadata',
        decode: decodeLines,
        expect: eventsSchema,
        mostBytes: MOST_BYTES,
        signal,
      })
      .catch(() => undefined);
    if (!answer || answer.tookMs < LEAST_MS) return undefined;

    for (const { type, object } of answer.body) {
      if (type === 'ERROR' || !object.metadata.resourceVersion) return undefined;
      all.resourceVersion = object.metadata.resourceVersion;
      if (type !== 'BOOKMARK') all.changes.push({ isDeleted: type === 'DELETED', object });
    }
    if (answer.body.length <= MOST_WHEN_CAUGHT_UP) return all;
  }
  return undefined;
}

function decodeLines({ headers, body }: Reply): unknown {
  if (!headers['content-type']?.startsWith('application/json')) return undefined;
  try {
    return JSON.parse(`[${body.toString().trim().replaceAll('\n', ',')}]`);
  } catch {
    return undefined;
  }
}
