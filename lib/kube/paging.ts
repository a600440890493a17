import * as z from 'zod';
import { hasStatus } from './api-error.ts';
import type { KubeClient } from './client.ts';
import type { Resource } from './objects/resources.ts';
import type { ListOptions } from './reader.ts';
import { acceptFor, pathOf } from './wire.ts';
import type { Form } from './wire.ts';

/** Some 3 MB a page, for usual pods. Larger pages save round trips and cost memory. */
const PAGE_SIZE: Record<Form, number> = { whole: 500, metadata: 500, stub: 1000 };
const MOST_RESTARTS = 3;

const pageSchema = z.object({
  kind: z.string().endsWith('List'),
  metadata: z.object({ continue: z.string().nullish() }),
  items: z.array(z.unknown()).nullable(),
});

type Options = ListOptions & { signal: AbortSignal | undefined };

/** Reads all the pages of one snapshot. */
export async function listPages<T>(
  client: KubeClient,
  resource: Resource,
  options: Options,
  pick: (item: unknown) => T | undefined,
): Promise<T[]> {
  for (let restarts = 0; ; restarts += 1) {
    try {
      return await listOnce(client, resource, options, pick);
    } catch (error) {
      // The snapshot expired. Going on from the token in the error would join two different moments.
      if (!hasStatus(error, 410) || restarts === MOST_RESTARTS) throw error;
    }
  }
}

async function listOnce<T>(
  client: KubeClient,
  resource: Resource,
  options: Options,
  pick: (item: unknown) => T | undefined,
): Promise<T[]> {
  const { namespace, fieldSelector, labelSelector, form = 'whole', signal } = options;
  const query = new URLSearchParams({
    limit: String(PAGE_SIZE[form]),
    ...(fieldSelector && { fieldSelector }),
    ...(labelSelector && { labelSelector }),
  });
  const picked: T[] = [];
  const readPage = async (): Promise<string | null | undefined> => {
    const path = `${pathOf(resource, { namespace })}?${query.toString()}`;
    const { body } = await client.request({ path, accept: acceptFor(form, 'list'), expect: pageSchema, signal });
    for (const item of body.items ?? []) {
      const value = pick(item);
      if (value !== undefined) picked.push(value);
    }
    return body.metadata.continue;
  };
  // A filtered page can be empty and still not be the last.
  for (let token = await readPage(); token; token = await readPage()) query.set('continue', token);
  return picked;
}
