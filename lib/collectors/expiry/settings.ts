import type * as z from 'zod';
import { duration, emptyByDefault, list, word } from '../../base/values.ts';
import { deletableKind } from '../never.ts';
import { collectorSection } from '../section.ts';

export const expirySettings = collectorSection({
  resources: emptyByDefault(deletableKind).describe('The kinds whose marks count, as kubectl names them.'),
  marks: list(word(['kubesweep', 'janitor', 'kyverno']))
    .prefault(['kubesweep'])
    .describe('Whose marks count: kubesweep, janitor, kyverno.'),
  grace: duration.prefault('1h').describe('The least time between writing a mark and the deletion.'),
});

export type ExpirySettings = z.output<typeof expirySettings>;
