import * as z from 'zod';
import { anyOf, FINISHED } from '../base/abort.ts';
import type { KubeClient } from './client.ts';
import { TooLarge } from './net/body.ts';
import { schemaOf } from './objects/api.ts';
import type { k8s } from './objects/api.ts';
import type { Resource } from './objects/resources.ts';
import { PageSize } from './page-size.ts';
import type { ListOptions } from './reader.ts';
import { pathOf, peekContinueToken } from './wire.ts';

const pageSchema = schemaOf<k8s.KubernetesListObject<k8s.KubernetesObject>>().object({
  kind: z.string().endsWith('List'),
  metadata: z.object({ continue: z.string().nullish(), resourceVersion: z.string().optional() }),
  items: z.array(z.unknown()).nullable(),
});

export type Page = z.output<typeof pageSchema>;
export type PageOptions = ListOptions & { signal: AbortSignal | undefined };

/** A page that has been asked for. */
interface Asked {
  token: string | undefined;
  canShrink: boolean;
  answer: Promise<{ body: Page; bytes: number }>;
  /** The next page's token, by the first bytes of this one. Only a guess: those may be of a reply that then fails. */
  likelyNext: Promise<string | undefined>;
}

/** Reads the pages of one list, each as large as is safe. The server makes the next one while this one is on its way. */
export class PageReader {
  readonly #client: KubeClient;
  readonly #resource: Resource;
  readonly #options: PageOptions;
  readonly #size: PageSize;
  /** Only stubs are small enough to hold two pages of. */
  readonly #mayReadAhead: boolean;
  #ahead: (Asked & { unwanted: AbortController }) | undefined;

  constructor(client: KubeClient, resource: Resource, options: PageOptions) {
    this.#client = client;
    this.#resource = resource;
    this.#options = options;
    this.#size = new PageSize(options.form ?? 'whole');
    this.#mayReadAhead = options.form === 'stub';
  }

  get isReadingAhead(): boolean {
    return this.#ahead !== undefined;
  }

  /** A token holds the snapshot and a place in it, so each page may have a limit of its own. */
  async read(token: string | undefined): Promise<Page> {
    if (this.#ahead?.token !== token) this.dropAhead();
    const asked = this.#ahead ?? this.#ask(token, this.#options.signal);
    this.#ahead = undefined;
    this.#askAhead(await asked.likelyNext);
    try {
      const { body, bytes } = await asked.answer;
      this.#size.learn(body.items?.length ?? 0, bytes);
      // Where the first bytes showed no token or a wrong one, or no page could be asked for then.
      this.#askAhead(body.metadata.continue ?? undefined);
      return body;
    } catch (error) {
      if (!(error instanceof TooLarge && asked.canShrink)) throw error;
      this.#size.shrink();
      return this.read(token);
    }
  }

  dropAhead(): void {
    this.#ahead?.unwanted.abort(FINISHED);
    this.#ahead = undefined;
  }

  #askAhead(token: string | undefined): void {
    if (this.#ahead?.token === token) return;
    this.dropAhead();
    const { pagesAhead } = this.#client;
    const { signal = this.#client.signal } = this.#options;
    if (!token || !this.#mayReadAhead || pagesAhead.isSpent) return;
    pagesAhead.take(1);
    const unwanted = new AbortController();
    this.#ahead = { ...this.#ask(token, anyOf(signal, unwanted.signal)), unwanted };
    const giveBack = (): void => pagesAhead.giveBack(1);
    void this.#ahead.answer.then(giveBack, giveBack);
  }

  #ask(token: string | undefined, signal: AbortSignal | undefined): Asked {
    const { namespace, fieldSelector, labelSelector, form = 'whole' } = this.#options;
    const { items, mostBytes } = this.#size;
    const query = new URLSearchParams({
      limit: String(items),
      ...(fieldSelector && { fieldSelector }),
      ...(labelSelector && { labelSelector }),
      ...(token && { continue: token }),
    });
    let tell: (next?: string) => void;
    const likelyNext = new Promise<string | undefined>((resolve) => (tell = resolve));
    const answer = this.#client.request({
      path: `${pathOf(this.#resource, { namespace })}?${query.toString()}`,
      form,
      isList: true,
      expect: pageSchema,
      mostBytes,
      signal,
      onFirstChunk: this.#mayReadAhead ? (chunk, head) => tell(peekContinueToken(chunk, head)) : undefined,
    });
    const giveUp = (): void => tell();
    void answer.then(giveUp, giveUp);
    return { token, canShrink: mostBytes !== undefined, answer, likelyNext };
  }
}
