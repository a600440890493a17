import { readFileSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { parseAllDocuments } from 'yaml';
import type { Document } from 'yaml';

/** kubectl also takes UTF-16 with a byte-order mark, which is what `>` writes in Windows PowerShell. */
export function readText(file: string): string {
  return legacyHookDecode(readFileSync(file));
}

/** As for kubectl, only the first document counts, and the last of two equal keys. Undefined for an empty file. */
export function parseKubeconfig(text: string): Document | undefined {
  // The parser takes no lone CR for a line break. One character stands for another, so every offset stays true.
  const lines = text.replaceAll(/\r(?!\n)/g, '\n');
  const [document] = parseAllDocuments(lines, { merge: true, uniqueKeys: false, logLevel: 'error' });
  // The lines after the first quote the file, which holds credentials.
  if (document?.errors[0]) throw new Error(document.errors[0].message.split('\n')[0]);
  return document;
}
