import type { RestoreStep } from '../apply/restore/steps.ts';
import { groupBy } from '../base/collections.ts';
import { messageOf } from '../base/errors.ts';
import { qualifiedName } from '../kube/objects/meta.ts';
import { formatCount, plural } from './counts.ts';
import { renderTable } from './table.ts';
import type { Cell } from './table.ts';
import { printable } from './terminal.ts';
import type { Style, Terminal } from './terminal.ts';

const FATES: Readonly<Record<RestoreStep['fate'], { text: string; style?: Style }>> = {
  create: { text: 'create' },
  restored: { text: 'came back', style: 'good' },
  exists: { text: 'there already', style: 'dim' },
  leftOut: { text: 'not restored', style: 'warn' },
  failed: { text: 'failed', style: 'bad' },
};
/** More of one kind that are left out for one reason, as a run's pods are, share a row. */
const MOST_NAMED = 10;

export function describeStep(step: RestoreStep): string {
  return `${step.kind} ${qualifiedName(step)}`;
}

/** What a restore would create, each by name, and what it would not. */
export function renderSteps(steps: readonly RestoreStep[], terminal: Terminal): string {
  const rowOf = (step: RestoreStep, what = `${step.kind}/${step.name}`): Cell[] => [
    step.namespace ?? '-',
    what,
    FATES[step.fate],
    step.fate === 'failed' ? messageOf(step.failure) : (step.note ?? ''),
  ];
  const groups = groupBy(steps, (step) =>
    step.fate === 'leftOut' ? `${step.namespace} ${step.kind} ${step.note}` : step,
  );
  const rows = [...groups.values()].flatMap((like) =>
    like.length > MOST_NAMED
      ? like.slice(0, 1).map((first) => rowOf(first, plural(like.length, first.kind)))
      : like.map((step) => rowOf(step)),
  );
  return renderTable(['NAMESPACE', 'OBJECT', 'RESTORE', { header: 'NOTE', prose: true }], rows, terminal);
}

/** What came back and what was there already. Failures are told as errors. */
export function renderRestored(steps: readonly RestoreStep[], cluster: string): string {
  const lines = steps.flatMap((step) => {
    if (step.fate === 'restored') return `Restored ${describeStep(step)} in ${cluster}.`;
    return step.fate === 'exists' ? `${describeStep(step)} was there already.` : [];
  });
  return lines.map((line) => `${printable(line)}\n`).join('');
}

/** "3 came back, 1 there already, 0 failed, 2 not restored" */
export function describeFates(steps: readonly RestoreStep[]): string {
  const fates = ['restored', 'exists', 'failed', 'leftOut'] as const;
  const countOf = (fate: RestoreStep['fate']): string => formatCount(steps.filter((step) => step.fate === fate).length);
  return fates.map((fate) => `${countOf(fate)} ${FATES[fate].text}`).join(', ');
}
