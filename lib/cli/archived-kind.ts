import { InputError } from '../base/errors.ts';
import { groupOf } from '../kube/objects/resources.ts';
import type { ArchiveEntry } from '../store/archive-format.ts';

/** kubectl's short names. Discovery has them, but `history` asks no cluster. */
const SHORT_NAMES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    po: 'pod',
    no: 'node',
    ns: 'namespace',
    cm: 'configmap',
    svc: 'service',
    sa: 'serviceaccount',
    pv: 'persistentvolume',
    pvc: 'persistentvolumeclaim',
    rs: 'replicaset',
    deploy: 'deployment',
    sts: 'statefulset',
    ds: 'daemonset',
    cj: 'cronjob',
    ing: 'ingress',
    hpa: 'horizontalpodautoscaler',
    pdb: 'poddisruptionbudget',
    rev: 'revision',
    ksvc: 'service.serving.knative.dev',
  }),
);

/** `KIND` or `KIND/NAME`, for the archive, which may hold any kind at all. The name may be a glob. */
export class ArchivedKind {
  readonly typed: string;
  readonly name: string;
  /** The kinds of the entries that `matches` was asked about. */
  readonly seen = new Set<string>();
  readonly #word: string;
  readonly #group: string;
  #hasMatched = false;

  constructor(argument: string) {
    const [typed = '', name = '*', ...rest] = argument.trim().split('/');
    if (!/^[a-z][a-z0-9.-]*$/i.test(typed) || !/^[a-z0-9*?][a-z0-9.:*?-]*$/.test(name) || rest.length > 0) {
      throw new InputError(
        `"${argument}" names no object; write KIND or KIND/NAME, such as pod/web-1, and give the namespace with -n`,
      );
    }
    const lower = typed.toLowerCase();
    const [word = '', ...group] = (SHORT_NAMES.get(lower) ?? lower).split('.');
    this.typed = typed;
    this.name = name;
    this.#word = word;
    this.#group = group.join('.');
  }

  readonly matches = ({ kind, manifest: { apiVersion } }: ArchiveEntry): boolean => {
    this.seen.add(kind);
    const isInGroup = this.#group === '' || (typeof apiVersion === 'string' && groupOf(apiVersion) === this.#group);
    const isMatch = isInGroup && this.#spells(kind);
    this.#hasMatched ||= isMatch;
    return isMatch;
  };

  /** It is no common kind, and no entry was of it. */
  get mayBeMisspelt(): boolean {
    return !this.#hasMatched && ![...SHORT_NAMES.values(), 'job', 'secret'].some((kind) => this.#spells(kind));
  }

  #spells(kind: string): boolean {
    const singular = kind.toLowerCase();
    return [singular, `${singular}s`, `${singular}es`, singular.replace(/y$/, 'ies')].includes(this.#word);
  }
}
