import { apiVersionOf } from './objects/resources.ts';
import type { Resource } from './objects/resources.ts';
import { decodeProtobuf } from './protobuf.ts';
import type { Reply } from './transport.ts';

/**
 * How much of each object to ask for. A `stub` is sure to have only its name, namespace, deletionTimestamp and
 * finalizers. A server that does not offer a form sends whole objects, which serve as well.
 */
export type Form = 'whole' | 'metadata' | 'stub';

export const JSON_TYPE = 'application/json';
const PROTOBUF_TYPE = 'application/vnd.kubernetes.protobuf';

export function acceptFor(form: Form, shape: 'object' | 'list'): string {
  const partial = `as=PartialObjectMetadata${shape === 'list' ? 'List' : ''};g=meta.k8s.io;v=v1`;
  const preferred = { whole: [], metadata: [JSON_TYPE], stub: [PROTOBUF_TYPE, JSON_TYPE] }[form];
  return [...preferred.map((type) => `${type};${partial}`), JSON_TYPE].join(',');
}

/** Undefined for a body that is neither JSON nor protobuf. A parser's own error would quote the content. */
export function decodeBody({ headers, body }: Reply): unknown {
  try {
    return headers['content-type']?.startsWith(PROTOBUF_TYPE) ? decodeProtobuf(body) : JSON.parse(body.toString());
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
