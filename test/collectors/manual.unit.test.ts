import { expect, test } from 'vitest';
import { ALL_REASONS } from '../../lib/collectors/index.ts';
import { withCollectorPages } from '../support/manual.ts';

const page = withCollectorPages('policies.md');

test('the manual has a row for every reason code, with its verdict, and for no other', () => {
  const rows = [...page.matchAll(/^\| `(\w+)` +\| (goes|stays|blocked) /gm)].map(([, code, fate]) => `${code} ${fate}`);
  const codes = ALL_REASONS.flatMap((reasons) => Object.entries(reasons)).flatMap(([fate, reasons]) =>
    Object.keys(reasons).map((code) => `${code} ${fate}`),
  );
  expect(new Set(rows)).toEqual(new Set(codes));
});
