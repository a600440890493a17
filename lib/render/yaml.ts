import { Document, visit } from 'yaml';
import { escapeUnsafe, printable } from './terminal.ts';

/** A document that every YAML reader takes alike (kubectl's is 1.1, where `no` is false), and that is safe on a terminal. */
export function yamlDocument(value: unknown): Document {
  return new Document(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
}

export function toYaml(document: Document): string {
  // Only in double quotes can a character be escaped and keep its meaning.
  visit(document, {
    Scalar: (_, scalar) => {
      if (typeof scalar.value === 'string' && !scalar.type && printable(scalar.value) !== scalar.value)
        scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return escapeUnsafe(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, flowCollectionPadding: false }));
}

/** A comment and some objects, for a person to read before they apply it. */
export function yamlFile(comment: readonly string[], objects: readonly object[]): string {
  const heading = comment.map((line) => `# ${printable(line)}\n`).join('');
  return heading + objects.map((object) => `---\n${toYaml(readable(object))}`).join('');
}

/** A file that an object holds stands as it is. Each rule of a role is on a line of its own, to be audited and compared. */
function readable(object: object): Document {
  const document = yamlDocument(object);
  const isRbac = 'rules' in object || 'roleRef' in object;
  visit(document, {
    Map: (_, map) => {
      if (isRbac && map !== document.contents) map.flow = true;
    },
    Scalar: (_, scalar) => {
      if (typeof scalar.value === 'string' && /^[ -~\n]*\n$/.test(scalar.value)) scalar.type = 'BLOCK_LITERAL';
    },
  });
  return document;
}
