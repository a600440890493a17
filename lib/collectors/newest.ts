import { compareText, getOrAdd } from '../base/collections.ts';
import type { Meta } from '../kube/objects/meta.ts';
import type { Guard } from './verdict.ts';

/** An object's place in its group. */
export interface Member {
  group: string;
  /** The higher, the newer. */
  rank: number;
  created: number;
  name: string;
  uid: string;
}

/** Groups never span namespaces, so `key` need only tell them apart within one. */
export function memberOf({ namespace = '', name, uid, creationTimestamp }: Meta, key: string, rank: number): Member {
  return { group: `${namespace}/${key}`, rank, created: creationTimestamp, name, uid };
}

/**
 * The newest few of each group, out of any number of objects. An object is safe until that many newer ones are known to
 * be there. So when one of them is removed, the rest of its group is safe until another has taken the place.
 */
export class Newest {
  readonly #keep: number;
  /** Newest first. */
  readonly #groups = new Map<string, Member[]>();
  readonly #byUid = new Map<string, Member[]>();

  constructor(keep: number) {
    this.#keep = keep;
  }

  /** With no `member`, the object is gone or no longer in a group. */
  set(uid: string, member: Member | undefined): void {
    const former = this.#byUid.get(uid);
    former?.splice(
      former.findIndex((each) => each.uid === uid),
      1,
    );
    this.#byUid.delete(uid);
    if (!member || !this.has(member)) return;

    const held = getOrAdd(this.#groups, member.group, () => []);
    held.splice(held.findLastIndex((each) => isNewer(each, member)) + 1, 0, member);
    this.#byUid.set(uid, held);
    for (const pushedOut of held.splice(this.#keep)) this.#byUid.delete(pushedOut.uid);
  }

  has(member: Member): boolean {
    if (this.#keep === 0) return false;
    const last = this.#groups.get(member.group)?.[this.#keep - 1];
    return !last || !isNewer(last, member) || this.#byUid.has(member.uid);
  }

  /** `of` names the group, to follow "the newest 5". */
  guards(member: Member, of: string): Guard<'AmongNewest'>[] {
    return this.has(member) ? [{ reason: 'AmongNewest', message: `it is among the newest ${this.#keep} ${of}` }] : [];
  }
}

/** Kubernetes keeps whole seconds, so ties are common. They are broken alike in every run. */
function isNewer(a: Member, b: Member): boolean {
  return (a.rank - b.rank || a.created - b.created || compareText(a.name, b.name)) > 0;
}
