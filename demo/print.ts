import type { ClusterReport } from '../lib/contract/report.ts';
import { renderTable, type Cell } from '../lib/render/table.ts';
import { paint, terminalOf } from '../lib/render/terminal.ts';
import { idOf } from '../test/support/index.ts';
import { actionOn } from './check.ts';
import type { Scene } from './scene.ts';

const terminal = terminalOf(process.stdout, process.env);

const FATES = [
  ['goes', { text: 'went', style: 'good' }],
  ['blocked', { text: 'blocked', style: 'warn' }],
  ['stays', { text: 'stayed', style: 'dim' }],
] as const;

export function heading(text: string): void {
  console.log(`\n${paint(terminal, 'strong', text)}`);
}

export function printTotals({ name, totals, kept }: ClusterReport): void {
  const counts = Object.entries({ ...totals, kept: Object.values(kept).reduce((sum, count) => sum + count, 0) });
  const told = counts.flatMap(([outcome, count]) => (count > 0 ? `${count} ${outcome}` : []));
  console.log(`  ${name}: ${told.join(', ')}`);
}

export function printFates({ name, specimens }: Scene, report: ClusterReport): void {
  const rows = FATES.flatMap(([fate, cell]) =>
    specimens
      .filter((specimen) => specimen.fate === fate && (fate !== 'stays' || specimen.note))
      .map(({ objects: [first, ...others], reason, note = '' }): Cell[] => [
        cell,
        first.kind === 'Node' && fate === 'goes' ? 'condition' : first.kind,
        others.length > 0 ? `${idOf(first)} +${others.length}` : idOf(first),
        reason,
        actionOn(first, report)?.message ?? note,
      ]),
  );
  heading(name);
  console.log(renderTable(['RESULT', 'KIND', 'NAME', 'REASON', 'WHY'], rows, terminal).trimEnd());
}
