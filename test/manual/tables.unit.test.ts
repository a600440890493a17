import { expect, test } from 'vitest';
import { COLLECTOR_NAMES } from '../../lib/collectors/index.ts';
import { DEFAULT_RETENTION } from '../../lib/collectors/revisions/retention.ts';
import { listSettings } from '../../lib/config/resolve.ts';
import { policyKeys, withTables } from '../../scripts/manual/tables.ts';
import { PAGES, read } from './pages.ts';

const manual = PAGES.map(read).join('\n');

test.each(PAGES)('the tables of %s are those that `npm run manual` writes', (page) => {
  expect(read(page)).toBe(withTables(read(page)));
});

test('a table that was edited by hand is found', () => {
  const page = withTables('<!-- table: keys limits.maxChanges -->\n');
  expect(page).toContain('| `limits.maxChanges` | `5000` |');
  expect(withTables(page.replace('5000', '500'))).toBe(page);
});

test('every key has a meaning, and one row', () => {
  const rowsOf = (key: string) =>
    manual.match(new RegExp(`^\\| \`${key.replaceAll(/[.[\]]/g, '\\$&')}\` \\| (\`|unset|required)`, 'gm'));
  expect(policyKeys().filter(({ key, meaning }) => !meaning || rowsOf(key)?.length !== 1)).toEqual([]);
});

test('the commands, the flags and all reason codes have their tables', () => {
  const codes = ['protections', 'shared', ...COLLECTOR_NAMES].map((name) => `codes ${name}`);
  const tables = [...manual.matchAll(/^<!-- table: (?!keys)(.*) -->$/gm)].map(([, name]) => `${name}`);
  expect(tables.toSorted()).toEqual([...codes, 'commands', 'flags', 'flags Policy', 'flags Target'].toSorted());
});

test("Knative's defaults are given beside their keys in config-gc", () => {
  const rows = [...read('docs/collectors/revisions.md').matchAll(/^\| `[a-z-]+` \| `([\w.]+)` \| `(\w+)` \|$/gm)];
  expect(rows.map(([, key, value]) => [key, value])).toEqual(
    listSettings(DEFAULT_RETENTION, []).map(({ key, value }) => [key, String(value)]),
  );
});
