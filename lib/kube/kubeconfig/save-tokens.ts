import { isAlias, isMap, isScalar, isSeq } from 'yaml';
import type { Document } from 'yaml';
import { Failure } from '../../base/errors.ts';
import { parseKubeconfig, readText } from './document.ts';
import type { Entry } from './files.ts';
import { replaceFile, whileLocked } from './replace-file.ts';

type Tokens = Readonly<Record<'id-token' | 'refresh-token', string>>;

/** Puts new OIDC tokens in place of a user's old ones, in the file as it is now. The rest of its text stays as it is. */
export async function saveTokens({ file, name }: Entry, spentRefreshToken: string, tokens: Tokens): Promise<void> {
  try {
    await whileLocked(file, () => {
      const text = readText(file);
      const changed = withTokens(text, name, spentRefreshToken, tokens);
      if (changed !== text) replaceFile(file, changed);
    });
  } catch (error) {
    throw Failure.within(`cannot save the new refresh-token in ${file}`, error);
  }
}

function withTokens(text: string, name: string, spentRefreshToken: string, tokens: Tokens): string {
  const document = parseKubeconfig(text);
  const at = (node: unknown, ...keys: string[]): unknown =>
    keys.reduce((parent, key) => document && childOf(document, parent, key), node);
  const users = at(document?.contents, 'users');
  const user = isSeq(users) && users.items.find((item) => valueOf(at(item, 'name')) === name);
  if (!user) throw new Error(`it no longer has the user "${name}"`);
  const config = at(user, 'user', 'auth-provider', 'config');
  // Someone has signed in again meanwhile, and their tokens are as good as ours.
  if (valueOf(at(config, 'refresh-token')) !== spentRefreshToken) return text;

  // An entry without an id-token stays so. Whoever uses it next gets one with the refresh token.
  const edits = Object.entries(tokens).flatMap(([key, token]) => {
    const node = at(config, key);
    if (!isScalar(node) || typeof node.value !== 'string' || !node.range) return [];
    const [start, end] = node.range;
    // The range of a block scalar takes in its last line break. A JSON string is right in YAML too.
    return [{ start, end: start + text.slice(start, end).trimEnd().length, source: JSON.stringify(token) }];
  });
  return edits
    .toSorted((a, b) => b.start - a.start)
    .reduce((edited, { start, end, source }) => edited.slice(0, start) + source + edited.slice(end), text);
}

function valueOf(node: unknown): unknown {
  return isScalar(node) ? node.value : undefined;
}

/** The node that gives a map's key its value, through aliases and `<<` merges. */
function childOf(document: Document, parent: unknown, key: string): unknown {
  const resolve = (node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node);
  const map = resolve(parent);
  if (!isMap(map)) return undefined;
  const written = (name: string): unknown =>
    resolve(map.items.findLast((pair) => isScalar(pair.key) && pair.key.source === name)?.value);
  const merged = written('<<');
  const sources = isSeq(merged) ? merged.items : [merged];
  return written(key) ?? sources.map((source) => childOf(document, source, key)).find(Boolean);
}
