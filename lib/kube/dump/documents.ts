import { CORE_SCHEMA, loadAll, YAMLException } from 'js-yaml';
import { InputError } from '../../base/errors.ts';
import { isNestedTooDeeply, MOST_JSON_DEPTH } from '../../base/json.ts';

// A parser's own message would quote the dump, which can hold secrets, so none is passed on.

/** YAML parses some ten times slower than JSON. */
const MOST_YAML_BYTES = 20_000_000;
/** More than kubectl prints in that many bytes. */
const MOST_YAML_NODES = 4_000_000;

const ONE_EACH =
  'the file may be cut short, be in another encoding than UTF-8, or hold several dumps; give each its own --from, and give `kubectl cluster-info dump` the flag --output-directory';
const USE_JSON = 'dump it with -o json';

/** The JSON document, or the YAML documents, that a dump's text holds. */
export function documentsOf(origin: string, text: string): unknown[] {
  return /^\s*\{/.test(text) ? [fromJson(origin, text)] : fromYaml(origin, text);
}

function fromJson(origin: string, text: string): unknown {
  if (isNestedTooDeeply(text))
    throw new InputError(`${origin} is nested over ${MOST_JSON_DEPTH} levels deep; check that this is the dump`);
  try {
    return JSON.parse(text);
  } catch {
    throw new InputError(`${origin} is not valid JSON: ${ONE_EACH}`);
  }
}

/** `yaml`, which reads policies, remembers where everything stood, and would hold a hundred times the dump's size. */
function fromYaml(origin: string, text: string): unknown[] {
  if (text.length > MOST_YAML_BYTES)
    throw new InputError(`${origin} is over ${MOST_YAML_BYTES / 1e6} MB of YAML; ${USE_JSON}`);
  const tooMany = new InputError(
    `${origin} has over ${MOST_YAML_NODES / 1e6} million YAML keys and values; ${USE_JSON}`,
  );
  let nodes = 0;
  const listener = (event: string): void => {
    if (event === 'open' && ++nodes > MOST_YAML_NODES) throw tooMany;
  };
  let documents: unknown[];
  try {
    documents = loadAll(text, null, { schema: CORE_SCHEMA, listener }).filter((document) => document !== null);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const place = `${origin}:${error.mark.line + 1}`;
    throw new InputError(
      error.reason.includes('maxDepth')
        ? `${place} is nested over 100 levels deep; check that this is the dump, or ${USE_JSON}`
        : `${place} is not valid YAML: ${ONE_EACH}`,
    );
  }
  const values = countValues(documents, Math.min(text.length, MOST_YAML_NODES));
  if (values > MOST_YAML_NODES) throw tooMany;
  // Only aliases can make more values than there are characters.
  if (values > text.length)
    throw new InputError(`${origin} has YAML aliases that cannot be expanded; dump it again with kubectl`);
  return documents;
}

/** Counts a value once for each way to it, and stops once past `most`, since an alias can be inside its own anchor. */
function countValues(documents: readonly unknown[], most: number): number {
  const values = [...documents];
  for (const value of values) {
    if (values.length > most) break;
    if (typeof value === 'object' && value !== null) for (const inner of Object.values(value)) values.push(inner);
  }
  return values.length;
}
