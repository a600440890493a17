import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { reportSchema } from '../../lib/contract/report-schema.ts';
import type { Report } from '../../lib/contract/report.ts';
import { renderCsv } from '../../lib/render/csv.ts';
import { renderHtml } from '../../lib/render/html.ts';
import { renderMarkdown } from '../../lib/render/markdown.ts';
import { renderReport } from '../../lib/render/report-table.ts';
import { PIPE } from './reports.ts';

const STORED = '../store/fixtures/0.1.0/store/reports/2026-12-26/20261226T091518Z-a3e6d6b6.json';

it.each([
  ['a table', (report: Report) => renderReport(report, PIPE, { allRows: false })],
  ['Markdown', renderMarkdown],
  ['CSV', renderCsv],
  ['a page', renderHtml],
])('shows a report that 0.1.0 stored as %s', (_, render) => {
  const text = render(reportSchema.parse(JSON.parse(readFileSync(new URL(STORED, import.meta.url), 'utf8'))));
  for (const name of ['web-00000', 'node-1', 'unanswered', 'finalized']) expect(text).toContain(name);
  expect(text).not.toMatch(/undefined|NaN/);
});
