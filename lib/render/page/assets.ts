import { readFileSync } from 'node:fs';

// The build puts this module's values in its place, so a bundle reads no file.

export const SCRIPT = read('browse.js');
export const STYLESHEET = ['base.css', 'summary.css', 'actions.css'].map(read).join('');

function read(name: string): string {
  // A browser hashes the text with LF, whatever Git checked out.
  return readFileSync(new URL(`assets/${name}`, import.meta.url), 'utf8').replaceAll('\r\n', '\n');
}
