import { createHash } from 'node:crypto';
import pLimit from 'p-limit';
import * as z from 'zod';
import { Failure } from '../base/errors.ts';
import type { Source } from '../config/document.ts';
import type { RemoteConfig, StoredSource } from '../config/remote.ts';

// A run's steps share its parameters through the bucket. A SecureString must not lie there decrypted, so only its version does.

/** Parameter Store allows few reads a second. */
const READS_AT_ONCE = 4;

export const sharedParameterSchema = z.union([
  z.object({ origin: z.string(), text: z.string() }),
  /** A parameter that is deleted and made again counts its versions anew, hence the digest. */
  z.object({ origin: z.string(), version: z.int(), digest: z.string() }),
]);
type SharedParameter = z.output<typeof sharedParameterSchema>;

export function seal(parameters: readonly StoredSource[], runId: string): SharedParameter[] {
  return parameters.map(({ origin, text, secureVersion: version }) =>
    version === undefined ? { origin, text } : { origin, version, digest: digestOf(text, runId) },
  );
}

export function unseal(shared: readonly SharedParameter[], runId: string, remote: RemoteConfig): Promise<Source[]> {
  return pLimit(READS_AT_ONCE).map(shared, async (parameter) => {
    if ('text' in parameter) return parameter;
    const { origin, version, digest } = parameter;
    const text = await remote.parameters.read(`${origin}:${version}`);
    if (text !== undefined && digestOf(text, runId) === digest) return { origin, text };
    throw new Failure(`${origin} was deleted after this run read it`, { hint: 'The next run reads it afresh.' });
  });
}

function digestOf(text: string, runId: string): string {
  return createHash('sha256').update(runId).update(text).digest('hex');
}
