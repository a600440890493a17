import { InputError } from '../base/errors.ts';
import { COLLECTORS } from '../collectors/index.ts';
import { kindName, kindsNamed } from '../kube/objects/kinds.ts';
import type { Resource } from '../kube/objects/resources.ts';

/** `KIND/NAME`, with the kind in any of the ways that kubectl takes or prints it. */
export function parseObjectName(typed: string): { kind: string; resource: Resource | undefined; name: string } {
  const [kind = '', name = '', ...rest] = typed.trim().split('/');
  if (!kindName.safeParse(kind).success || !/^[A-Za-z0-9][\w.:@-]*$/.test(name) || rest.length > 0) {
    throw new InputError(
      `"${typed}" names no object; write KIND/NAME, such as pod/NAME or job/NAME, and give the namespace with -n`,
    );
  }
  // A collector's own kind needs no cluster to say what it is.
  const own = Object.values(COLLECTORS).flatMap(({ kinds }) => kinds);
  return { kind, resource: kindsNamed(kind, own)[0], name };
}
