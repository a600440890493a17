/** Kubernetes stores nothing that is nested deeper. */
export const MOST_JSON_DEPTH = 10_000;

/** `JSON.parse` has no limit of its own, and holds some hundred bytes for each bracket that is still open. */
export function isNestedTooDeeply(json: string): boolean {
  let depth = 0;
  let isInString = false;
  for (let at = 0; at < json.length && depth <= MOST_JSON_DEPTH; at += 1) {
    const character = json[at];
    if (character === '"') isInString = !isInString;
    else if (isInString) at += character === '\\' ? 1 : 0;
    else if (character === '[' || character === '{') depth += 1;
    else if (character === ']' || character === '}') depth -= 1;
  }
  return depth > MOST_JSON_DEPTH;
}

/** Undefined for text that is not JSON. The parser's own error would quote the content. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
