import type { Revision } from '../../kube/objects/knative.ts';
import type { Recheck } from '../scan.ts';
import type { Verdict } from '../verdict.ts';
import type { Surroundings } from './family.ts';
import { judgeRevisions } from './judge.ts';
import type { RevisionRules } from './judge.ts';
import { factsOf, surroundingsOf, versionsIn } from './references.ts';
import type { References } from './references.ts';

/** What one scan judges every Configuration's Revisions by. */
export interface Basis {
  rules: RevisionRules;
  running: Surroundings['running'];
  now: number;
  /** As the scan read them. */
  everywhere: References;
  /** Those that are read again before a write. */
  referencesFor: (namespace: string | undefined) => References;
}

/**
 * Gives the recheck of each Revision of one Configuration. They are judged again together, since a rollback to one also
 * changes which others the minimum retains. But that happens only once their namespace has changed: to judge thousands
 * again at each reading would make the cost of a delete grow with their number.
 */
export function rechecksFor(
  revisions: readonly Revision[],
  { rules, running, now, everywhere, referencesFor }: Basis,
): (revision: Revision) => Recheck {
  const namespace = revisions[0]?.metadata.namespace;
  const references = referencesFor(namespace);
  const facts = factsOf(references);
  let judgedAt = versionsIn(everywhere, namespace);
  let verdicts: ReadonlyMap<Revision, Verdict> | undefined;

  return (revision) => ({
    facts,
    judge(before) {
      const versions = versionsIn(references, namespace);
      if (versions.some((version, at) => version !== judgedAt[at]))
        verdicts = judgeRevisions(revisions, surroundingsOf(references, running), rules, now);
      judgedAt = versions;
      return verdicts ? verdicts.get(revision) : before;
    },
  });
}
