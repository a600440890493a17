import { InputError } from '../base/errors.ts';
import { certainKind, kindName, kindsNamed } from '../kube/objects/kinds.ts';
import { groupOf, isKind, REVISIONS, SERVICES } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ArchiveEntry } from '../store/archive-format.ts';

const KNATIVE_NAMES: readonly Resource[] = [REVISIONS, { ...SERVICES, shortNames: ['ksvc'] }];

/** `KIND` or `KIND/NAME`, for the archive, which may hold any kind at all. The name may be a glob. */
export class ArchivedKind {
  readonly typed: string;
  readonly name: string;
  /** The kinds of the entries that `matches` was asked about. */
  readonly seen = new Set<string>();
  /** What it means in any cluster, where that is certain. */
  readonly known: Resource | undefined;
  #hasMatched = false;

  constructor(argument: string) {
    const [typed = '', name = '*', ...rest] = argument.trim().split('/');
    if (!kindName.safeParse(typed).success || !/^[A-Za-z0-9*?][\w.:@*?-]*$/.test(name) || rest.length > 0) {
      throw new InputError(
        `"${argument}" names no object; write KIND or KIND/NAME, such as pod/web-1, and give the namespace with -n`,
      );
    }
    this.typed = typed;
    this.name = name;
    this.known = certainKind(typed) ?? kindsNamed(typed, KNATIVE_NAMES)[0];
  }

  readonly matches = ({ kind, manifest: { apiVersion } }: ArchiveEntry): boolean => {
    const archived = { kind, group: typeof apiVersion === 'string' ? groupOf(apiVersion) : '' };
    // The archive has no plurals, and `history` asks no cluster.
    const singular = kind.toLowerCase();
    const spellings = [`${singular}s`, `${singular}es`, singular.replace(/y$/, 'ies')].map((plural) => ({
      ...archived,
      plural,
    }));
    const isMatch =
      (this.known !== undefined && isKind(this.known, archived)) || kindsNamed(this.typed, spellings).length > 0;
    this.seen.add(kind);
    this.#hasMatched ||= isMatch;
    return isMatch;
  };

  /** It is no common kind, and no entry was of it. */
  get mayBeMisspelt(): boolean {
    return !this.known && !this.#hasMatched;
  }
}
