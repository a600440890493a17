import { createHash } from 'node:crypto';
import { AwsError, unsupported, xml, type Call, type HttpReply, type HttpRequest } from './protocol.ts';

type Field =
  | 'Bucket'
  | 'Key'
  | 'IfMatch'
  | 'IfNoneMatch'
  | 'SSEKMSKeyId'
  | 'Prefix'
  | 'Delimiter'
  | 'StartAfter'
  | 'ContinuationToken'
  | 'MaxKeys';
type Input = Partial<Record<Field, string>>;
type Bucket = Map<string, Buffer>;

const ACTIONS: Record<string, string> = { PUT: 'PutObject', GET: 'GetObject', DELETE: 'DeleteObject' };

const etagOf = (body: Buffer) => `"${createHash('md5').update(body).digest('hex')}"`;

/** Reads a path-style request. */
export function parseS3({ method, url, headers }: HttpRequest): { action: string; input: Input } {
  const [, Bucket, ...rest] = url.pathname.split('/').map(decodeURIComponent);
  const query = (name: string) => url.searchParams.get(name) ?? undefined;
  if (query('list-type') === '2') {
    const range = { Prefix: query('prefix'), Delimiter: query('delimiter'), StartAfter: query('start-after') };
    const paging = { ContinuationToken: query('continuation-token'), MaxKeys: query('max-keys') };
    return { action: 'ListObjectsV2', input: { Bucket, ...range, ...paging } };
  }
  const input = {
    Bucket,
    Key: rest.join('/'),
    IfMatch: headers['if-match'],
    IfNoneMatch: headers['if-none-match'],
    SSEKMSKeyId: headers['x-amz-server-side-encryption-aws-kms-key-id']?.toString(),
  };
  return { action: query('x-id') ?? (input.Key && ACTIONS[method]) ?? method, input };
}

export class Buckets {
  /** Small, so that every listing of any size has to page. */
  pageSize = 10;
  readonly #buckets = new Map<string, Bucket>();

  /** A bucket's objects by key. Asking for it creates it. */
  bucket(name: string): Bucket {
    const bucket = this.#buckets.get(name) ?? new Map<string, Buffer>();
    this.#buckets.set(name, bucket);
    return bucket;
  }

  clear(): void {
    this.#buckets.clear();
  }

  handle({ action, input }: Call<Input>, { body, headers }: HttpRequest): HttpReply {
    const { Key = '', IfMatch, IfNoneMatch } = input;
    const bucket = this.#buckets.get(input.Bucket ?? '');
    if (!bucket) throw new AwsError('NoSuchBucket', 'The specified bucket does not exist', 404);
    if (action === 'ListObjectsV2') return this.#list(bucket, input);

    const old = bucket.get(Key);
    const missing = new AwsError('NoSuchKey', 'The specified key does not exist.', 404);
    if (IfMatch && !old) throw missing;
    if (old && (IfNoneMatch === '*' || (IfMatch && IfMatch !== etagOf(old)))) {
      throw new AwsError('PreconditionFailed', 'At least one of the pre-conditions you specified did not hold', 412);
    }
    switch (action) {
      case 'PutObject':
        if (headers['content-encoding']?.includes('aws-chunked')) throw unsupported('streamed uploads');
        bucket.set(Key, body);
        return { headers: { etag: etagOf(body) } };
      case 'GetObject':
        if (!old) throw missing;
        return { headers: { etag: etagOf(old) }, body: old };
      case 'DeleteObject':
        bucket.delete(Key);
        return { status: 204 };
      default:
        throw unsupported(action);
    }
  }

  #list(bucket: Bucket, { Prefix = '', Delimiter, StartAfter = '', ContinuationToken, MaxKeys }: Input): HttpReply {
    const folderOf = (key: string) => {
      const at = Delimiter ? key.indexOf(Delimiter, Prefix.length) : -1;
      return Delimiter && at >= 0 ? key.slice(0, at + Delimiter.length) : undefined;
    };
    const resumeAfter = Buffer.from(ContinuationToken ?? '', 'base64url').toString();
    const keys = [...bucket.keys()].filter((key) => key.startsWith(Prefix) && key > StartAfter).toSorted();
    const entries = [...new Set(keys.map((key) => folderOf(key) ?? key))].filter((entry) => entry > resumeAfter);
    const page = entries.slice(0, Math.min(Number(MaxKeys ?? 1000), this.pageSize));
    const IsTruncated = page.length < entries.length;
    return xml('ListBucketResult', {
      Prefix,
      IsTruncated,
      KeyCount: page.length,
      NextContinuationToken: IsTruncated ? Buffer.from(page.at(-1) ?? '').toString('base64url') : undefined,
      Contents: page
        .filter((entry) => !folderOf(entry))
        .map((Key) => ({ Key, Size: bucket.get(Key)!.length, ETag: etagOf(bucket.get(Key)!) })),
      CommonPrefixes: page.filter(folderOf).map((folder) => ({ Prefix: folder })),
    });
  }
}
