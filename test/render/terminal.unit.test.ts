import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { advice, bareCommand } from '../../lib/base/advice.ts';
import { renderProblem } from '../../lib/render/problem.ts';
import { paint, printable, terminalOf, toJson } from '../../lib/render/terminal.ts';
import { PIPE } from './reports.ts';

describe('terminalOf', () => {
  const tty = { isTTY: true, columns: 120 };
  it.each([
    ['a terminal', tty, {}, { width: 120, color: true }],
    ['NO_COLOR', tty, { NO_COLOR: '1' }, { width: 120, color: false }],
    ['an empty NO_COLOR', tty, { NO_COLOR: '' }, { width: 120, color: true }],
    ['a dumb terminal', tty, { TERM: 'dumb' }, { width: 120, color: false }],
    ['a terminal with no size', { ...tty, columns: 0 }, {}, { width: 80, color: true }],
    ['a pipe', {}, { FORCE_COLOR: '1' }, PIPE],
  ])('knows %s', (_, stream, env, expected) => {
    expect(terminalOf(stream as NodeJS.WriteStream, env)).toEqual(expected);
  });
});

it('paints only where there is colour', () => {
  expect(paint({ width: 80, color: true }, 'bad', 'no')).toBe('\u001b[31mno\u001b[39m');
  expect(paint({ width: 80, color: false }, 'bad', 'no')).toBe('no');
});

describe('printable', () => {
  it.each([
    ['an escape sequence', '\u001b[2J', String.raw`\u001b[2J`],
    ['a C1 control and DEL', '\u009b\u007f', String.raw`\u009b\u007f`],
    ['line ends and tabs', 'a\r\n\tb\u2028', String.raw`a\r\n\tb\u2028`],
    ['bidi controls', '\u202eab\u2066\u061c', String.raw`\u202eab\u2066\u061c`],
    ['half a surrogate pair', '\ud83d', String.raw`\ud83d`],
  ])('spells out %s', (_, text, expected) => {
    expect(printable(text)).toBe(expected);
  });

  it('leaves other scripts and emoji alone', () => {
    expect(printable('café 商店 👩‍💻')).toBe('café 商店 👩‍💻');
  });
});

describe('toJson', () => {
  it('escapes what JSON.stringify lets through', () => {
    expect(toJson({ a: '\u007f\u009b\u202e\n商' })).toBe('{\n  "a": "\\u007f\\u009b\\u202e\\n商"\n}\n');
  });

  it('parses to the same value', () => {
    const unit = fc.oneof(
      fc.constantFrom('\\', '"', '\u009b', '\u202e', '\n', '\ud83d'),
      fc.string({ unit: 'binary' }),
    );
    fc.assert(
      fc.property(fc.string({ unit }), (text) => JSON.parse(toJson([text]))[0] === text),
      { seed: 1 },
    );
  });
});

describe('renderProblem', () => {
  it("wraps the message and keeps the fix's command whole, to be copied", () => {
    const problem = {
      message: 'the server refused our token',
      ...advice`run ${bareCommand('aws eks create-access-entry')}`,
    };
    expect(renderProblem('error', problem, { width: 26, color: false })).toBe(
      'error: the server refused\n       our token\n  fix: run\n       aws eks create-access-entry\n',
    );
  });

  it('lets no line of a message pass for one of ours', () => {
    expect(renderProblem('warning', { message: 'a\n  fix: b', hint: 'c\r\n::error::d' }, PIPE)).toBe(
      'warning: a\\n  fix: b\n    fix: c\\r\\n::error::d\n',
    );
  });
});
