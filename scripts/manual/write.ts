import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { withTables } from './tables.ts';

const DOCS = new URL('../../docs/', import.meta.url);

for (const name of readdirSync(DOCS, { recursive: true, encoding: 'utf8' }).filter((each) => each.endsWith('.md'))) {
  const page = new URL(name, DOCS);
  writeFileSync(page, withTables(readFileSync(page, 'utf8')));
}
