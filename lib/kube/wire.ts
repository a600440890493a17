import { unpackStart } from './net/body.ts';
import type { Head } from './net/channel.ts';
import { apiVersionOf } from './objects/resources.ts';
import type { Resource } from './objects/resources.ts';
import { decodeContinueToken, decodeProtobuf } from './protobuf.ts';
import type { Reply } from './transport.ts';

/**
 * How much of each object to ask for. A server that does not offer a form sends a fuller one, which serves as well.
 *
 * - `brief` has the fields of `metaSchema`, and says when the object was written but not which fields were.
 * - `stub` has the fields of `stubSchema`, and of the labels and annotations only those that can be marks.
 */
export type Form = 'whole' | 'metadata' | 'brief' | 'stub';

export const JSON_TYPE = 'application/json';
const PROTOBUF_TYPE = 'application/vnd.kubernetes.protobuf';

/** The `Accept` header for each form. */
export const ACCEPT = { object: acceptsOf('PartialObjectMetadata'), list: acceptsOf('PartialObjectMetadataList') };

function acceptsOf(kind: string): Record<Form, string> {
  const partial = `as=${kind};g=meta.k8s.io;v=v1`;
  const metadata = `${JSON_TYPE};${partial},${JSON_TYPE}`;
  const binary = `${PROTOBUF_TYPE};${partial},${metadata}`;
  return { whole: JSON_TYPE, metadata, brief: binary, stub: binary };
}

/** Undefined for a body that is neither JSON nor protobuf. A parser's own error would quote the content. */
export function decodeBody({ headers, body }: Reply, form: Form = 'whole'): unknown {
  try {
    if (!headers['content-type']?.startsWith(PROTOBUF_TYPE)) return JSON.parse(body.toString());
    return form === 'brief' || form === 'stub' ? decodeProtobuf(body, form) : undefined;
  } catch {
    return undefined;
  }
}

/** The token for the next page, where the first chunk of a page in protobuf shows it. */
export function peekContinueToken(chunk: Buffer, { headers }: Head): string | undefined {
  if (!headers['content-type']?.startsWith(PROTOBUF_TYPE)) return undefined;
  try {
    return decodeContinueToken(unpackStart(chunk, headers['content-encoding']));
  } catch {
    return undefined;
  }
}

export interface Address {
  namespace?: string | undefined;
  name?: string | undefined;
}

export function groupPath(resource: Resource): string {
  return `/${resource.group ? 'apis' : 'api'}/${apiVersionOf(resource)}`;
}

export function pathOf(resource: Resource, { namespace, name }: Address = {}): string {
  const segments = [...(namespace ? ['namespaces', namespace] : []), resource.plural, ...(name ? [name] : [])];
  return `${groupPath(resource)}/${segments.map(encodeURIComponent).join('/')}`;
}
