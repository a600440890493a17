import { GetObjectCommand, paginateListObjectsV2, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { UNDO_FOLDER } from '../contract/undo.ts';
import { failedWith } from './session.ts';
import type { AwsSession, CallOptions } from './session.ts';

const UNDO_HINT =
  "The stack's bucket takes an undo copy only under its own key: set KUBESWEEP_UNDO_KEY_ARN to the stack's UndoKeyArn. Writing a copy needs kms:GenerateDataKey on that key, and reading one needs kms:Decrypt.";

/** A prefix of an S3 bucket, in the shape of a `Store`. */
export class Bucket {
  readonly location: string;
  readonly sealsUndo: boolean;
  readonly #undoKey: { ServerSideEncryption: 'aws:kms'; SSEKMSKeyId: string } | undefined;
  readonly #session: AwsSession;
  readonly #client: S3Client;
  readonly #bucket: string;
  readonly #prefix: string;

  /** `prefix` is empty, or ends with a slash. */
  constructor(session: AwsSession, { bucket, prefix }: { bucket: string; prefix: string }, undoKeyArn?: string) {
    this.#undoKey = undoKeyArn ? { ServerSideEncryption: 'aws:kms', SSEKMSKeyId: undoKeyArn } : undefined;
    this.sealsUndo = Boolean(undoKeyArn);
    this.location = `s3://${bucket}/${prefix}`;
    this.#session = session;
    this.#client = new S3Client({ ...session.clientConfig(), followRegionRedirects: true });
    this.#bucket = bucket;
    this.#prefix = prefix;
  }

  async write(
    key: string,
    data: Buffer | string,
    condition: { IfMatch?: string; IfNoneMatch?: string } = {},
  ): Promise<void> {
    // In one request, since an upload in parts would need the right to decrypt.
    const encryption = key.startsWith(UNDO_FOLDER) ? this.#undoKey : undefined;
    const command = new PutObjectCommand({ ...this.#address(key), Body: data, ...condition, ...encryption });
    await this.#call('write', key, (options) => this.#client.send(command, options));
  }

  async read(key: string): Promise<{ data: Buffer; version: string } | undefined> {
    try {
      return await this.#call('read', key, async (options) => {
        const { Body, ETag = '' } = await this.#client.send(new GetObjectCommand(this.#address(key)), options);
        return { data: Buffer.from((await Body?.transformToByteArray()) ?? []), version: ETag };
      });
    } catch (error) {
      if (failedWith(error, 'NoSuchKey')) return undefined;
      throw error;
    }
  }

  async replace(key: string, data: string, version: string | undefined): Promise<boolean> {
    try {
      await this.write(key, data, version === undefined ? { IfNoneMatch: '*' } : { IfMatch: version });
      return true;
    } catch (error) {
      if (failedWith(error, 'PreconditionFailed', 'ConditionalRequestConflict', 'NoSuchKey')) return false;
      throw error;
    }
  }

  list(folder: string, isWanted: (path: string) => boolean = () => true): Promise<string[]> {
    return this.#list(folder, undefined, isWanted);
  }

  folders(folder: string): Promise<string[]> {
    return this.#list(folder, '/', (path) => path.endsWith('/') && path !== folder);
  }

  #list(folder: string, Delimiter: string | undefined, isWanted: (path: string) => boolean): Promise<string[]> {
    const query = { Bucket: this.#bucket, Prefix: this.#prefix + folder, Delimiter };
    return this.#call('list', folder, async (options) => {
      const paths: string[] = [];
      for await (const page of paginateListObjectsV2({ client: this.#client }, query, options)) {
        const { Contents = [], CommonPrefixes = [] } = page;
        const found = [...Contents.map(({ Key = '' }) => Key), ...CommonPrefixes.map(({ Prefix = '' }) => Prefix)];
        paths.push(...found.map((path) => path.slice(this.#prefix.length)).filter(isWanted));
      }
      return paths;
    });
  }

  #address(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.#bucket, Key: this.#prefix + key };
  }

  #call<T>(verb: string, key: string, send: (options: CallOptions) => Promise<T>): Promise<T> {
    const usual = `Check that the bucket ${this.#bucket} exists, and that s3:GetObject, s3:PutObject and s3:ListBucket are allowed on it.`;
    const hint = key.startsWith(UNDO_FOLDER) ? `${UNDO_HINT} ${usual}` : usual;
    return this.#session.call(`${verb} ${this.location}${key}`, hint, send);
  }
}
