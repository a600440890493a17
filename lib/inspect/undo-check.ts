import { COLLECTORS, namedKindsOf, optionsOf } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import type { Settings } from '../config/schema.ts';
import { passed, warned } from '../contract/check.ts';
import type { Check } from '../contract/check.ts';
import { CLAIMS, isKind, NAMESPACES, REVISIONS, SECRETS } from '../kube/objects/resources.ts';
import { undoOf, undoWarnings } from '../plan/undo.ts';
import { savingOf } from '../store/saving.ts';
import type { Store } from '../store/store.ts';
import type { ClusterKinds } from './kinds.ts';

/** What the policy may delete in a cluster that `restore` could not bring back, though another store or setting would. */
export function checkUndo(
  settings: Settings,
  collectors: readonly CollectorName[],
  { meanings }: ClusterKinds,
  store: Store | undefined,
): Check[] {
  const saving = savingOf(store, settings.archive);
  const deletions = collectors.flatMap((name) => {
    // Of the collectors' own kinds, only Revisions are ever restored.
    const own = COLLECTORS[name].kinds
      .filter((kind) => isKind(kind, REVISIONS))
      .map((resource) => ({ resource, options: optionsOf(settings, name) }));
    const named = namedKindsOf(settings, name).flatMap((kind, entry) =>
      meanings(kind.name).map((resource) => ({ resource, options: optionsOf(settings, name, entry) })),
    );
    return [...own, ...named].map(({ resource, options: { deleteVolumes, unchecked } }) => {
      const mayHold = isKind(resource, NAMESPACES) ? [SECRETS, ...(deleteVolumes ? [CLAIMS] : [])] : [];
      const object = { resource, name: '', ownerReferences: [] };
      const holdings = mayHold.map((kind) => ({ resource: kind }));
      return { resource, undo: undoOf({ object, along: [], holdings, hasUnchecked: unchecked.length > 0 }, saving) };
    });
  });
  const warnings = undoWarnings(deletions).map((problem) => warned('undo', problem));
  const isAnyUndone = deletions.some(({ undo }) => undo.level === 'full');
  return warnings.length === 0 && isAnyUndone
    ? [passed('undo', 'each kind that can be restored gets a whole copy')]
    : warnings;
}
