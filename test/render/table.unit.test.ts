import { stripVTControlCharacters } from 'node:util';
import * as fc from 'fast-check';
import stringWidth from 'fast-string-width';
import { expect, it } from 'vitest';
import { renderTable } from '../../lib/render/table.ts';
import { PIPE, times } from './reports.ts';

const HEADER = ['NAME', 'AGE', 'MESSAGE'];
const ROW = ['checkout-7d9f8b6c5d-x2k4q', '3h', 'the node was low on memory, so it was evicted'];

function linesAt(width: number | undefined): string[] {
  return renderTable(HEADER, [ROW], { width, color: false }).split('\n');
}

it('aligns wide characters, and leaves no trailing spaces', () => {
  const rows = [
    ['商店', 'a'],
    ['👩‍💻', 'b'],
    ['e\u0301clair', ''],
  ];
  expect(renderTable(['NAME', 'X'], rows, PIPE)).toBe('NAME    X\n商店    a\n👩‍💻      b\ne\u0301clair\n');
});

it('never wraps in a pipe', () => {
  expect(linesAt(undefined)[1]).toBe('checkout-7d9f8b6c5d-x2k4q  3h   the node was low on memory, so it was evicted');
});

it('wraps the last column first', () => {
  expect(linesAt(62)).toEqual([
    'NAME                       AGE  MESSAGE',
    'checkout-7d9f8b6c5d-x2k4q  3h   the node was low on memory, so',
    '                                it was evicted',
    '',
  ]);
});

it('moves the last column beneath its row before it breaks a name', () => {
  expect(linesAt(50)).toEqual([
    'NAME                       AGE  MESSAGE',
    'checkout-7d9f8b6c5d-x2k4q  3h',
    '  the node was low on memory, so it was evicted',
    '',
  ]);
});

it('folds a row over more lines, and never breaks a name', () => {
  expect(linesAt(26).slice(3, -1)).toEqual([
    'checkout-7d9f8b6c5d-x2k4q',
    '  3h',
    '  the node was low on',
    '  memory, so it was',
    '  evicted',
  ]);
});

it.each([
  [21, 'NAME   ZONE  AGE  OK\nweb-1  eu-a  3h   yes\n'],
  [20, 'NAME   ZONE  OK\nweb-1  eu-a  yes\n'],
  [14, 'NAME   OK\nweb-1  yes\n'],
])('drops as few optional columns as it must, the last first (%i columns)', (width, expected) => {
  const columns = ['NAME', { header: 'ZONE', optional: true }, { header: 'AGE', optional: true }, { header: 'OK' }];
  expect(renderTable(columns, [['web-1', 'eu-a', '3h', 'yes']], { width, color: false })).toBe(expected);
});

it('keeps every word whole, and overruns the width only for a word that is too long for it', () => {
  const word = fc.string({ unit: fc.constantFrom('a', 'bcd', '/', '-', '商', '🙂'), minLength: 1, maxLength: 25 });
  const prose = fc.array(word).map((words) => words.join(' '));
  const wordsOf = (text: string) => text.split(/\s+/).filter(Boolean);
  const property = fc.property(
    fc.array(fc.tuple(word, prose, word, prose)),
    fc.integer({ min: 10, max: 150 }),
    (rows, width) => {
      const table = renderTable(['A', { header: 'B', prose: true }, 'C', 'D'], rows, { width, color: false });
      expect(table.split('\n').filter((line) => stringWidth(line) > width && wordsOf(line).length > 1)).toEqual([]);
      expect(wordsOf(table).toSorted()).toEqual(wordsOf(['A B C D', ...rows.flat()].join(' ')).toSorted());
    },
  );
  fc.assert(property, { seed: 1 });
});

it('lays out the same with and without colour', () => {
  const rows = [[{ text: 'failed', style: 'bad' } as const, '3h', 'x']];
  const colored = renderTable(HEADER, rows, { width: 80, color: true });
  expect(colored).toContain('\u001b[31mfailed\u001b[39m  3h');
  expect(stripVTControlCharacters(colored)).toBe(renderTable(HEADER, rows, PIPE));
});

it('makes every cell printable', () => {
  expect(renderTable(['A\n', 'B'], [['\u001b', { text: '\u202e' }]], PIPE)).toBe('A\\n     B\n\\u001b  \\u202e\n');
});

it('takes 50,000 rows', () => {
  const rows = times(50_000, (index) => [`pod-${index}`, '3h']);
  expect(renderTable(['NAME', 'AGE'], rows, { width: 80, color: false }).split('\n')[50_000]).toBe('pod-49999  3h');
});
