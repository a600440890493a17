import { unique } from '../base/collections.ts';
import { causeOf } from '../contract/grouping.ts';
import type { Removal } from '../store/removal.ts';
import { renderNote } from './note.ts';
import { renderFields, wholeOrBrief, type Field } from './table.ts';
import type { Terminal } from './terminal.ts';

const CLUSTER: Field<Removal> = { header: 'CLUSTER', cellOf: ({ cluster }) => cluster.name };
const NAMESPACE: Field<Removal> = { header: 'NAMESPACE', cellOf: ({ namespace = '' }) => namespace };
const OBJECT: Field<Removal> = { header: 'OBJECT', cellOf: ({ kind, name }) => `${kind.toLowerCase()}/${name}` };
const OUTCOME: Field<Removal> = {
  header: 'OUTCOME',
  cellOf: ({ outcome }) => ({ text: outcome, style: outcome === 'unknown' ? 'warn' : undefined }),
};
const DIGEST: Field<Removal> = { header: 'DIGEST', optional: true, cellOf: ({ policyDigest = '' }) => policyDigest };

export function renderHistory(removals: readonly Removal[], terminal: Terminal): string {
  // Batches from before digests were stored have none.
  const hasDigests = removals.some(({ policyDigest }) => policyDigest);
  const fields: Field<Removal>[] = [
    { header: 'TIME', cellOf: ({ time }) => time.replace(/\.\d+/, '') },
    CLUSTER,
    NAMESPACE,
    OBJECT,
    OUTCOME,
    ...(hasDigests ? [DIGEST] : []),
    { header: 'WHY', prose: true, cellOf: (removal) => `${reasonOf(removal)}: ${removal.message}` },
  ];
  return wholeOrBrief(renderFields(fields, removals, terminal), removals.length, () => briefly(removals, terminal));
}

export function reasonOf({ reason, rule }: Pick<Removal, 'reason' | 'rule'>): string {
  return rule ? `${reason} (rule ${rule})` : reason;
}

/** What every row would say is said once, beneath them. */
function briefly(removals: readonly Removal[], terminal: Terminal): { table: string; note: string } {
  const [name, ...otherNames] = unique(removals.map(({ cluster }) => cluster.name));
  const isOneCluster = otherNames.length === 0;
  const areApplied = removals.every(({ outcome }) => outcome === 'applied');
  const fields: Field<Removal>[] = [
    { header: 'TIME (UTC)', cellOf: ({ time }) => time.slice(0, 16).replace('T', ' ') },
    ...(isOneCluster ? [] : [CLUSTER]),
    NAMESPACE,
    OBJECT,
    ...(areApplied ? [] : [OUTCOME]),
    { header: 'WHY', prose: true, cellOf: causeOf },
  ];
  const shared = [areApplied && 'applied', isOneCluster && `in ${name}`].filter(Boolean).join(' ');
  const note = `${shared && `All were ${shared}. `}Shortened to fit: -o json gives each message.`;
  return { table: renderFields(fields, removals, terminal), note: renderNote('note:', 'dim', note, terminal) };
}
