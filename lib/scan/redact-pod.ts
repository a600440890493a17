import { isRecord } from '../base/collections.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** A copy of a pod without the places where people put secrets. */
export function redactPod(pod: Record<string, unknown>): Record<string, unknown> {
  const { metadata, spec } = pod;
  if (!isRecord(metadata)) return pod;
  const annotations = isRecord(metadata.annotations) ? without(metadata.annotations, [LAST_APPLIED]) : undefined;
  return { ...pod, metadata: { ...metadata, annotations }, spec: redactSpec(spec, '') };
}

/** By key and not by path, so that every kind of container, probe and hook is covered. */
function redactSpec(value: unknown, parentKey: string): unknown {
  if (Array.isArray(value)) return value.map((item: unknown) => redactSpec(item, parentKey));
  if (!isRecord(value)) return value;
  const secret = parentKey === 'env' || parentKey === 'httpHeaders' ? ['value'] : ['command', 'args'];
  return Object.fromEntries(
    Object.entries(without(value, secret)).map(([key, inner]) => [key, redactSpec(inner, key)]),
  );
}

function without(record: Record<string, unknown>, keys: readonly string[]): Record<string, unknown> {
  return Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key)));
}
