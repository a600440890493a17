import { Composer, isMap, isNode, isScalar, isSeq, Lexer, LineCounter, Parser, visit } from 'yaml';
import type { CST, Document } from 'yaml';
import { InputError, messageOf } from '../base/errors.ts';

export const MAX_DOCUMENT_BYTES = 1_000_000;
const MAX_ALIASES = 100;
const MAX_DEPTH = 32;
/** Keys, values and punctuation. The library holds up to a kilobyte for each, and reads on after a fault. */
const MAX_TOKENS = 100_000;
const MOST_FAULTS_TOLD = 10;
/** What Latin-1, or UTF-16 without its byte-order mark, becomes when it is read as UTF-8. */
const NOT_TEXT = /[\0\uFFFD]/;
const QUOTE_NEGATION = '; an expression that starts with ! needs quotes';
const QUOTE_STARS = '; a pattern that starts with * needs quotes';

/** A document's text, and the file or parameter that it came from. */
export interface Source {
  origin: string;
  text: string;
}

export type Path = readonly PropertyKey[];

export interface ParsedDocument {
  /** Every scalar is text, or null. */
  value: unknown;
  /** Faults that did not stop the reading, so that they can be told together with the schema's. */
  problems: string[];
  /** `origin:line:column: a.b[0]`, for an error message. */
  place: (path: Path) => string;
}

export function formatPath(path: Path): string {
  return path.map((key, at) => (typeof key === 'number' ? `[${key}]` : `${at > 0 ? '.' : ''}${String(key)}`)).join('');
}

type Locate = (offset?: number) => string;

/** Reads one YAML or JSON document. */
export function parseDocument({ origin, text: typed }: Source): ParsedDocument {
  // YAML ends a line at a lone CR and the library does not, so a comment would swallow the whole policy.
  const text = typed.replaceAll(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const at: Locate = (offset = 0) => {
    const { line, col } = lineCounter.linePos(offset);
    return `${origin}:${Math.max(line, 1)}:${Math.max(col, 1)}`;
  };
  const composer = new Composer({
    schema: 'failsafe',
    customTags: ['null'],
    merge: true,
    // The library's own check is quadratic, and does not name the key.
    uniqueKeys: false,
    logLevel: 'error',
  });

  const documents: Document.Parsed[] = [];
  for (const document of composer.compose(tokensOf(text, lineCounter, at))) {
    const { contents, errors, warnings } = document;
    // What follows the first fault is mostly its echo.
    const [fault] = [...errors, ...warnings].toSorted((a, b) => a.pos[0] - b.pos[0]);
    if (fault) {
      const [offset] = fault.pos;
      throw new InputError(`${at(offset)}: not valid YAML: ${fault.message}${noteOn(text, offset)}`);
    }
    if (!(isScalar(contents) && contents.value === null)) documents.push(document);
    if (documents.length > 1) break;
  }

  const [document, second] = documents;
  if (!document) return { value: {}, problems: [], place: () => origin };
  return {
    value: expand(document, at),
    problems: [
      ...(second ? [`${at(second.range[0])}: a second YAML document starts here; merge the two into one`] : []),
      ...keyFaults(document, at).slice(0, MOST_FAULTS_TOLD),
    ],
    place: (path) => [at(offsetOf(document.contents, path)), formatPath(path)].filter(Boolean).join(': '),
  };
}

/** What the parser's message leaves out, and a person cannot tell from the line. */
function noteOn(text: string, offset: number): string {
  if (text[offset] === '*') return QUOTE_STARS;
  if (text[offset] === '!') return QUOTE_NEGATION;
  const [line = ''] = text.slice(text.lastIndexOf('\n', offset - 1) + 1).split('\n', 1);
  const code = /(?![ \t\uFEFF])[\s\p{Cf}]/u.exec(line)?.[0].codePointAt(0);
  return code ? `; this line holds the invisible character U+${code.toString(16).toUpperCase().padStart(4, '0')}` : '';
}

/** Limits are checked here, since a stack or a heap that overflows while composing can end the process. */
function* tokensOf(text: string, lineCounter: LineCounter, at: Locate): Generator<CST.Token> {
  const parser = new Parser(lineCounter.addNewLine);
  lineCounter.addNewLine(0);
  let tokens = 0;
  for (const lexeme of new Lexer().lex(text)) {
    // A garbled label or name would match nothing, and so protect nothing.
    if (NOT_TEXT.test(lexeme) && !lexeme.startsWith('#'))
      throw new InputError(`${at(parser.offset)}: this is not UTF-8 text; save the file as UTF-8`);
    // A lexeme that is only a control character is a marker of the lexer's own.
    if (/[^\s\p{Cc}]/u.test(lexeme) && ++tokens > MAX_TOKENS)
      throw new InputError(
        `${at(parser.offset)}: more than ${MAX_TOKENS} keys, values and signs; check that this is the policy, and use patterns in place of long lists`,
      );
    // YAML would drop it in silence, and `when: ! has(object.status)` would select the very opposite.
    if (lexeme === '!') throw new InputError(`${at(parser.offset)}: YAML reads this ! as a tag${QUOTE_NEGATION}`);
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_DEPTH) {
      throw new InputError(`${at(parser.offset)}: nested far deeper than any policy; check that this is the policy`);
    }
  }
  yield* parser.end();
}

function expand(document: Document, at: Locate): unknown {
  const anchors = new Set<string>();
  let aliases = 0;
  visit(document, {
    Value: (_, { anchor }) => {
      if (anchor) anchors.add(anchor);
    },
    Alias: (_, { source, range }) => {
      if (!anchors.has(source)) throw new InputError(`${at(range?.[0])}: *${source} names no anchor${QUOTE_STARS}`);
      if (++aliases > MAX_ALIASES)
        throw new InputError(`${at(range?.[0])}: more than ${MAX_ALIASES} aliases; write the values out`);
    },
  });
  try {
    // The library counts the anchor itself as one use.
    return document.toJS({ maxAliasCount: MAX_ALIASES + 1 });
  } catch (error) {
    throw new InputError(`${at()}: its aliases cannot be expanded (${messageOf(error)}); write the values out`);
  }
}

/** Keys that would silently replace another, or be turned into some other text. */
function keyFaults(document: Document, at: Locate): string[] {
  const faults: string[] = [];
  visit(document, {
    Map: (_, { items }) => {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        const name = isScalar(key) ? key.value : null;
        if (name === null) faults.push(`${at(startOf(key))}: a key must be plain text; write it out, in quotes`);
        if (typeof name !== 'string') continue;
        if (seen.has(name)) faults.push(`${at(startOf(key))}: duplicate key "${name}"; merge the two, or remove one`);
        seen.add(name);
      }
    },
  });
  return faults;
}

/** Where the path's last key stands, or the nearest one above it that is written out. */
function offsetOf(node: unknown, [step, ...rest]: Path): number | undefined {
  if (isMap(node)) {
    const pair = node.items.findLast(({ key }) => isScalar(key) && key.value === step);
    return pair && (offsetOf(pair.value, rest) ?? startOf(pair.key));
  }
  const item = isSeq(node) && typeof step === 'number' ? node.items[step] : undefined;
  return item === undefined ? undefined : (offsetOf(item, rest) ?? startOf(item));
}

function startOf(node: unknown): number | undefined {
  return isNode(node) ? node.range?.[0] : undefined;
}
