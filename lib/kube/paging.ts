import * as z from 'zod';
import { hasStatus } from './api-error.ts';
import type { KubeClient } from './client.ts';
import { TooLarge } from './net/body.ts';
import { schemaOf } from './objects/api.ts';
import type { k8s } from './objects/api.ts';
import type { Resource } from './objects/resources.ts';
import { PageSize } from './page-size.ts';
import type { ListOptions } from './reader.ts';
import { pathOf } from './wire.ts';

const MOST_RESTARTS = 3;

const pageSchema = schemaOf<k8s.KubernetesListObject<k8s.KubernetesObject>>().object({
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
  const size = new PageSize(options.form ?? 'whole');
  for (let restarts = 0; ; restarts += 1) {
    try {
      return await listOnce(client, resource, options, size, pick);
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
  size: PageSize,
  pick: (item: unknown) => T | undefined,
): Promise<T[]> {
  const { namespace, fieldSelector, labelSelector, form = 'whole', signal } = options;
  const picked: T[] = [];
  /** A token holds the snapshot and a place in it, so each page may have a limit of its own. */
  const readPage = async (token?: string | null): Promise<string | null | undefined> => {
    const query = new URLSearchParams({
      limit: String(size.items),
      ...(fieldSelector && { fieldSelector }),
      ...(labelSelector && { labelSelector }),
      ...(token && { continue: token }),
    });
    const { mostBytes } = size;
    const path = `${pathOf(resource, { namespace })}?${query.toString()}`;
    try {
      const { body, bytes } = await client.request({ path, form, isList: true, expect: pageSchema, mostBytes, signal });
      size.learn(body.items?.length ?? 0, bytes);
      for (const item of body.items ?? []) {
        const value = pick(item);
        if (value !== undefined) picked.push(value);
      }
      return body.metadata.continue;
    } catch (error) {
      if (!(error instanceof TooLarge) || mostBytes === undefined) throw error;
      size.shrink();
      return readPage(token);
    }
  };
  // A filtered page can be empty and still not be the last.
  let token = await readPage();
  while (token) token = await readPage(token);
  return picked;
}
