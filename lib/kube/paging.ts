import { setImmediate } from 'node:timers/promises';
import { Failure, messageOf } from '../base/errors.ts';
import { hasStatus } from './api-error.ts';
import type { KubeClient } from './client.ts';
import type { Resource } from './objects/resources.ts';
import { PageReader } from './page-reader.ts';
import type { Page, PageOptions } from './page-reader.ts';

const MOST_RESTARTS = 3;
/** A costly rule can take seconds over one page, and meanwhile no deadline could fire. */
const LONGEST_TURN_MS = 50;

const EXPIRED_HINT =
  "The list takes longer than etcd keeps a snapshot. Sweep a few namespaces at a time, with -n or the collector's namespaces key, until the backlog is smaller.";

/** Reads all the pages of a list. Unless it may resume, they are of one snapshot. */
export async function listPages<T>(
  client: KubeClient,
  resource: Resource,
  options: PageOptions,
  pick: (item: unknown) => T | undefined,
): Promise<T[]> {
  const pages = new PageReader(client, resource, options);
  let picked: T[] = [];
  let token: string | undefined;
  let expiries = 0;

  /** The page's items are let go before `onPage`, which may wait for long. */
  const takePage = async (): Promise<Page['metadata']> => {
    const { items, metadata } = await pages.read(token);
    // A request leaves only when the event loop has a turn.
    let yieldsAt = pages.isReadingAhead ? 0 : performance.now() + LONGEST_TURN_MS;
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
      pages.dropAhead();
      if (!hasStatus(error, 410)) throw error;
      if (++expiries > MOST_RESTARTS || (options.mayResume && token && !error.resumeToken))
        throw new Failure(messageOf(error), { cause: error, hint: EXPIRED_HINT });
      if (options.mayResume) token = error.resumeToken;
      else [picked, token] = [[], undefined];
    }
  }
}
