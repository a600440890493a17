import { createHash } from 'node:crypto';
import type { Report } from '../contract/report.ts';
import { actionsSection } from './page/actions.ts';
import { SCRIPT, STYLESHEET } from './page/assets.ts';
import { blockedSection, problemsSection } from './page/attention.ts';
import { keptSection, litterSection } from './page/charts.ts';
import { clustersSection } from './page/clusters.ts';
import { Markup, markup } from './page/markup.ts';
import { overview, reportTitle } from './page/overview.ts';
import { rowsOf } from './rows.ts';

/** One page that needs nothing else. Its policy lets only our own script and stylesheet run, and fetches nothing. */
export function renderHtml(report: Report): string {
  const rows = rowsOf(report);
  const policy = [
    "default-src 'none'",
    `style-src ${hashOf(STYLESHEET)}`,
    `script-src ${hashOf(SCRIPT)}`,
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${reportTitle(report)}: ${report.status} · kubesweep</title>
<style>${new Markup(STYLESHEET)}</style>
</head>
<body>
<a class="skip" href="#actions">Skip to the actions</a>
<main>
${overview(report)}
${problemsSection(report)}
${blockedSection(rows, report.clusters.length > 1)}
${litterSection(report)}
${clustersSection(report)}
${keptSection(report)}
${actionsSection(report, rows)}
</main>
<script type="module">${new Markup(SCRIPT)}</script>
</body>
</html>
`.source;
}

function hashOf(source: string): string {
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
}
