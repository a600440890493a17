import * as z from 'zod';
import { Failure } from '../../base/errors.ts';
import type { KubeClient } from '../../kube/client.ts';
import { isForbidden } from '../../kube/reads.ts';

/** What the API server says of its storage. */
export interface StorageMetrics {
  bytes: number | undefined;
  /** By the name that kubectl takes. The server counts about once a minute. */
  counts: ReadonlyMap<string, number>;
}

/** Under each name that Kubernetes has given it. */
const SIZE = /^(?:apiserver_storage_size_bytes|(?:apiserver_storage|etcd)_db_total_size_in_bytes)(?:\{.*\})? (\S+)/gm;
const COUNT = /^apiserver_(?:storage|resource)_objects\{(.*)\} (\S+)/gm;

const METRICS_HINT = 'It needs `get` on the non-resource URL /metrics, which the role system:monitoring has.';

export async function readStorageMetrics(client: KubeClient): Promise<StorageMetrics> {
  const { body } = await client
    .request({ path: '/metrics', decode: (reply) => reply.body.toString(), expect: z.string() })
    .catch((cause: unknown) => {
      const failure = Failure.within("etcd's size is not known", cause);
      throw isForbidden(failure)
        ? new Failure("may not read /metrics, so etcd's size is not known", { hint: METRICS_HINT })
        : failure;
    });
  return parseStorageMetrics(body);
}

export function parseStorageMetrics(page: string): StorageMetrics {
  const sizes = [...page.matchAll(SIZE)].map(([, value]) => Number(value)).filter((size) => size > 0);
  const counts = [...page.matchAll(COUNT)].map(([, labels = '', value]): [string, number] => {
    const [resource, group] = [/\bresource="([^"]*)"/, /\bgroup="([^"]*)"/].map((label) => label.exec(labels)?.[1]);
    return [[resource, group].filter(Boolean).join('.'), Number(value)];
  });
  return {
    // Events may have an etcd of their own, and each has its own quota.
    bytes: sizes.length > 0 ? Math.max(...sizes) : undefined,
    // The server gives -1 for a kind that it failed to count.
    counts: new Map(counts.filter(([, count]) => count >= 0)),
  };
}
