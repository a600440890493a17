import type * as z from 'zod';
import { duration, emptyByDefault, list, word } from '../../base/values.ts';
import { deletableKind } from '../never.ts';
import { collectorSection } from '../section.ts';

export const expirySettings = collectorSection({
  resources: emptyByDefault(deletableKind).describe(
    'As kubectl names them. Whoever can patch an object of these kinds can have it deleted.',
  ),
  marks: list(word(['kubesweep', 'janitor', 'kyverno']))
    .prefault(['kubesweep'])
    .describe('Whose marks count.'),
  grace: duration.prefault('1h').describe('Nothing expires sooner than this after its mark was written.'),
});

export type ExpirySettings = z.output<typeof expirySettings>;
