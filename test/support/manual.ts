import { readdirSync, readFileSync } from 'node:fs';

const DOCS = new URL('../../docs/', import.meta.url);

/** A page of the manual, and then the collectors' own pages. */
export function withCollectorPages(page: string): string {
  const pages = [page, ...readdirSync(new URL('collectors/', DOCS)).map((name) => `collectors/${name}`)];
  return pages.map((each) => readFileSync(new URL(each, DOCS), 'utf8')).join('\n');
}
