import type { Revision } from '../../kube/objects/knative.ts';
import type { Proposal } from '../scan.ts';
import { keep } from '../verdict.ts';
import type { Verdict } from '../verdict.ts';
import type { Surroundings } from './family.ts';
import { judgeRevisions } from './judge.ts';
import type { RevisionRules } from './judge.ts';
import { readReferences, surroundingsOf, versionsIn } from './references.ts';
import type { ReferenceFacts, References } from './references.ts';

/** What one scan judges every Configuration's Revisions by. */
export interface Basis {
  rules: RevisionRules;
  running: Surroundings['running'];
  now: number;
  /** As the scan read them. */
  first: References;
  /** Those that are read again before a write. */
  referencesFor: (namespace: string | undefined) => ReferenceFacts;
}

/**
 * Gives the confirmation of each Revision of one Configuration. They are judged again together, since a rollback to one also
 * changes which others the minimum retains. But that happens only once their namespace has changed: to judge thousands
 * again at each reading would make the cost of a delete grow with their number.
 */
export function confirmationsFor(
  revisions: readonly Revision[],
  firstVerdicts: ReadonlyMap<Revision, Verdict>,
  { rules, running, now, first, referencesFor }: Basis,
): (revision: Revision) => Proposal['confirm'] {
  const namespace = revisions[0]?.metadata.namespace;
  let judgedAt = versionsIn(first, namespace);
  let verdicts = firstVerdicts;

  return (revision) =>
    async ({ facts }) => {
      const references = await facts.firstOr(first, () => readReferences(referencesFor(namespace), facts));
      const versions = versionsIn(references, namespace);
      if (versions.some((version, at) => version !== judgedAt[at]))
        verdicts = judgeRevisions(revisions, surroundingsOf(references, running), rules, now);
      judgedAt = versions;
      return verdicts.get(revision) ?? keep('Unreadable', 'it could not be judged again');
    };
}
