import { InputError } from '../base/errors.ts';
import { COLLECTORS } from '../collectors/index.ts';
import { fullName } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';

/** `KIND/NAME`, with the kind in any of the ways that kubectl takes or prints it. */
export function parseObjectName(typed: string, { isGlob = false } = {}): { resource: Resource; name: string } {
  const [kind = '', name = isGlob ? '*' : '', ...rest] = typed.trim().split('/');
  const resource = Object.values(COLLECTORS)
    .flatMap(({ kinds }) => kinds)
    .find((each) => spellingsOf(each).includes(kind.toLowerCase()));
  const isName = (isGlob ? /^[a-z0-9*?][a-z0-9.*?-]*$/ : /^[a-z0-9][a-z0-9.-]*$/).test(name);
  if (resource && isName && rest.length === 0) return { resource, name };
  throw new InputError(
    `"${typed}" names no object; write pod/NAME, revision/NAME or node/NAME, and give the namespace with -n`,
  );
}

function spellingsOf(resource: Resource): string[] {
  const { kind, group, plural, shortNames = [] } = resource;
  return [kind.toLowerCase(), `${kind.toLowerCase()}.${group}`, plural, fullName(resource), ...shortNames];
}
