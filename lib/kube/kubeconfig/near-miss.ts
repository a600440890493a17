import { distance } from 'fastest-levenshtein';
import { isRecord } from '../../base/collections.ts';
import { BadEntry } from './entries.ts';
import type { Entry } from './files.ts';

/** The fields of a user that limit its rights. */
const IMPERSONATION = ['as', 'as-uid', 'as-groups', 'as-user-extra'];

/**
 * kubectl passes over every field that it does not know, and so do we, but for an impersonation field that is misspelt
 * or out of place. Without that field, a sweep would have all the rights of the user's own credentials.
 */
export function refuseNearMisses(entry: Entry): void {
  const { kind, fields, item } = entry;
  const provider = fields['auth-provider'];
  const places: [where: string, map: unknown][] = [
    ['', fields],
    [' beside name', item],
    [' under exec', fields.exec],
    [' under auth-provider', provider],
    [' under auth-provider.config', isRecord(provider) && provider.config],
  ];
  for (const [where, map] of places) {
    const known = kind === 'user' && map === fields ? IMPERSONATION : [];
    const missed = keysSetIn(map).find((key) => !known.includes(key) && looksLikeImpersonation(key));
    if (missed === undefined) continue;
    throw new BadEntry(
      entry,
      `the field ${missed}${where} would be ignored, and the sweep would have more rights than you meant; ` +
        `only these impersonate, directly under user: ${IMPERSONATION.join(', ')}`,
    );
  }
}

function keysSetIn(map: unknown): string[] {
  return isRecord(map) ? Object.keys(map).filter((key) => map[key] !== null && map[key] !== '') : [];
}

function looksLikeImpersonation(key: string): boolean {
  const name = key
    .replaceAll(/([a-z])([A-Z])/g, '$1-$2')
    .toLowerCase()
    .replaceAll(/[^a-z]+/g, '-')
    .replaceAll(/^-|-$/g, '');
  // `act-as` and `impersonate` are what client-go's own code calls these fields.
  if (/^(act-?)?a+s+(-|$|user|uid|group)|^sa$|^imperson/.test(name)) return true;
  // Most short words are within an edit or two of `as`, so only the longer names are compared.
  return IMPERSONATION.slice(1).some((field) => distance(name, field) <= 2);
}
