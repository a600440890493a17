import { setImmediate } from 'node:timers/promises';
import * as z from 'zod';
import { Failure, messageOf } from '../base/errors.ts';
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
/** A costly rule can take seconds over one page, and meanwhile no deadline could fire. */
const LONGEST_TURN_MS = 50;

const EXPIRED_HINT =
  "The list takes longer than etcd keeps a snapshot. Sweep a few namespaces at a time, with -n or the collector's namespaces key, until the backlog is smaller.";

const pageSchema = schemaOf<k8s.KubernetesListObject<k8s.KubernetesObject>>().object({
  kind: z.string().endsWith('List'),
  metadata: z.object({ continue: z.string().nullish(), resourceVersion: z.string().optional() }),
  items: z.array(z.unknown()).nullable(),
});

type Page = z.output<typeof pageSchema>;
type Options = ListOptions & { signal: AbortSignal | undefined };

/** Reads all the pages of a list. Unless it may resume, they are of one snapshot. */
export async function listPages<T>(
  client: KubeClient,
  resource: Resource,
  options: Options,
  pick: (item: unknown) => T | undefined,
): Promise<T[]> {
  const size = new PageSize(options.form ?? 'whole');
  let picked: T[] = [];
  let token: string | undefined;
  let expiries = 0;
  let ahead: Promise<Page> | undefined;

  /** The page's items are let go before `onPage`, which may wait for long. */
  const takePage = async (): Promise<Page['metadata']> => {
    const reading = ahead ?? readPage(client, resource, options, size, token);
    ahead = undefined;
    const { items, metadata } = await reading;
    // The server can make the next page meanwhile. Only stubs are small enough to hold two pages of.
    if (metadata.continue && options.form === 'stub' && !client.pagesAhead.isSpent) {
      client.pagesAhead.take(1);
      ahead = readPage(client, resource, options, size, metadata.continue);
      const giveBack = (): void => client.pagesAhead.giveBack(1);
      void ahead.then(giveBack, giveBack);
    }
    // A request leaves only when the event loop has a turn.
    let yieldsAt = ahead ? 0 : performance.now() + LONGEST_TURN_MS;
    for (const item of items ?? []) {
      if (performance.now() > yieldsAt) {
        await setImmediate();
        (options.signal ?? client.signal).throwIfAborted();
        yieldsAt = performance.now() + LONGEST_TURN_MS;
      }
      const value = pick(item);
      if (value !== undefined) picked.push(value);
    }
    return metadata;
  };

  for (;;) {
    try {
      const { continue: next, resourceVersion } = await takePage();
      await options.onPage?.(resourceVersion);
      // A filtered page can be empty and still not be the last.
      if (!next) return picked;
      token = next;
      if (options.mayResume) expiries = 0;
    } catch (error) {
      if (!hasStatus(error, 410)) throw error;
      ahead = undefined;
      if (++expiries > MOST_RESTARTS || (options.mayResume && token && !error.resumeToken))
        throw new Failure(messageOf(error), { cause: error, hint: EXPIRED_HINT });
      if (options.mayResume) token = error.resumeToken;
      else [picked, token] = [[], undefined];
    }
  }
}

/** A token holds the snapshot and a place in it, so each page may have a limit of its own. */
async function readPage(
  client: KubeClient,
  resource: Resource,
  options: Options,
  size: PageSize,
  token: string | undefined,
): Promise<Page> {
  const { namespace, fieldSelector, labelSelector, form = 'whole', signal } = options;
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
    return body;
  } catch (error) {
    if (!(error instanceof TooLarge) || mostBytes === undefined) throw error;
    size.shrink();
    return readPage(client, resource, options, size, token);
  }
}
