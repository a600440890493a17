import type { Marked } from '../kube/objects/meta.ts';
import type { Guard } from './verdict.ts';

export const KEEP_MARK = 'kubesweep/keep';

/** The guard that a keep mark gives, on the object itself or on `kind`, which it belongs to. */
export function keepMarkOn({ name, labels, annotations }: Marked, kind?: string): Guard<'KeepMark'>[] {
  const isMarked = [labels[KEEP_MARK], annotations[KEEP_MARK]].some(
    (value) => value !== undefined && value !== 'false',
  );
  return isMarked ? [{ reason: 'KeepMark', message: `${kind ? `${kind} ${name} is ` : ''}marked ${KEEP_MARK}` }] : [];
}
