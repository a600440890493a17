import path from 'node:path';
import * as z from 'zod';
import { isRecord } from '../../base/collections.ts';
import { codeOf, describeMismatch, Failure } from '../../base/errors.ts';
import { readText } from './document.ts';
import type { Entry } from './files.ts';

// The fields that we use of client-go's kubeconfig types (k8s.io/client-go/tools/clientcmd/api/v1). Others are passed over.

/** Go cannot tell null or an empty text from a field that is absent, and tools write all three. */
function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const withoutUnset = (value: unknown): unknown =>
    isRecord(value)
      ? Object.fromEntries(Object.entries(value).filter(([, each]) => each !== null && each !== ''))
      : value;
  return z.preprocess(withoutUnset, z.object(shape));
}

const text = z.string().optional();
/** kubectl reads YAML 1.1, which has more words for true and false. */
const flag = z.union([z.boolean(), z.stringbool({ truthy: ['y', 'yes', 'on'], falsy: ['n', 'no', 'off'] })]).optional();
const texts = z.array(z.string()).default([]);
const extensions = z.array(fields({ name: text, extension: z.unknown().optional() })).default([]);

export const contextSchema = fields({ cluster: text, user: text, namespace: text });

export const clusterSchema = fields({
  server: z.string(),
  'tls-server-name': text,
  'insecure-skip-tls-verify': flag,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'proxy-url': text,
  'disable-compression': flag,
  extensions,
});
export type ClusterFields = z.output<typeof clusterSchema>;

const execSchema = fields({
  apiVersion: z.string().default('client.authentication.k8s.io/v1beta1'),
  command: z.string(),
  args: texts,
  env: z.array(fields({ name: z.string(), value: z.string().default('') })).default([]),
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: z.enum(['Never', 'IfAvailable', 'Always']).default('IfAvailable'),
});
export type Exec = z.output<typeof execSchema>;

export const userSchema = fields({
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  token: text,
  tokenFile: text,
  as: text,
  'as-uid': text,
  'as-groups': texts,
  'as-user-extra': z.record(z.string(), z.array(z.string())).default({}),
  username: text,
  password: text,
  'auth-provider': fields({ name: z.string(), config: z.unknown().optional() }).optional(),
  exec: execSchema.optional(),
});
export type UserFields = z.output<typeof userSchema>;

export const oidcSchema = fields({
  'idp-issuer-url': text,
  'idp-certificate-authority': text,
  'idp-certificate-authority-data': text,
  'client-id': text,
  'client-secret': text,
  'id-token': text,
  'refresh-token': text,
});
export type Oidc = z.output<typeof oidcSchema>;

/** An entry cannot be used as it is written. The message names fields, and quotes no credential. */
export class BadEntry extends Failure {
  constructor({ kind, name, file }: Entry, what: string) {
    super(`${kind} "${name}" in the kubeconfig: ${what}`, { hint: `Mend it in ${file}.` });
  }
}

/** `value` is the entry's fields, or a part of them. */
export function parseEntry<T>(entry: Entry, schema: z.ZodType<T>, value: unknown = entry.fields): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new BadEntry(entry, describeMismatch(result.error));
}

export function pathFrom({ file }: Entry, relative: string): string {
  return path.resolve(path.dirname(file), relative);
}

export function readFileOf(entry: Entry, field: string, file: string): string {
  try {
    return readText(pathFrom(entry, file));
  } catch (error) {
    throw new BadEntry(entry, `cannot read the file that ${field} names (${codeOf(error)})`);
  }
}

/** A certificate or key, from the file that `field` names or from the base64 in its `-data` twin. */
export function readPem<Field extends string>(
  entry: Entry,
  values: { [key in NoInfer<Field> | `${NoInfer<Field>}-data`]?: string | undefined },
  field: Field,
): string | undefined {
  const [file, data] = [values[field], values[`${field}-data`]];
  if (file && data) throw new BadEntry(entry, `${field} and ${field}-data cannot both be set`);
  const pem = file ? readFileOf(entry, field, file) : data && Buffer.from(data, 'base64').toString();
  if (pem === undefined || pem.includes('-----BEGIN ')) return pem;
  throw new BadEntry(entry, file ? `the file that ${field} names is not PEM` : `${field}-data is not PEM in base64`);
}
