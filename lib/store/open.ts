import type { AwsSession } from '../aws/session.ts';
import { FolderStore } from './folder.ts';
import { parseStoreLocation } from './store.ts';
import type { Store } from './store.ts';

/** S3's client is loaded only for a store that is in S3. */
export async function openStore(typed: string, session: AwsSession): Promise<Store> {
  const location = parseStoreLocation(typed);
  if ('directory' in location) return new FolderStore(location.directory);
  return new (await import('../aws/bucket.ts')).Bucket(session, location, process.env.KUBESWEEP_UNDO_KEY_ARN?.trim());
}
