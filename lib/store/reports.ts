import type { Report } from '../contract/report.ts';
import { dayOf } from './keys.ts';
import type { Store } from './store.ts';

export function reportKey({ runId, startedAt }: Pick<Report, 'runId' | 'startedAt'>): string {
  return `reports/${dayOf(startedAt)}/${runId}.json`;
}

export function saveReport(store: Store, report: Report): Promise<void> {
  return store.write(reportKey(report), JSON.stringify(report));
}
