import { compareText, getOrAdd } from '../base/collections.ts';
import { interned } from '../base/text.ts';
import type { Meta } from '../kube/objects/meta.ts';
import type { Guard } from './verdict.ts';

/** An object's place in its group. */
export interface Member extends Place {
  group: string;
}

interface Place {
  /** The higher, the newer. */
  rank: number;
  /** Of two with one rank, the greater is the newer. Kubernetes keeps whole seconds, so ties are common. */
  tieBreak: string;
  uid: string;
}

/** Of the latest time that a `Date` can hold. */
const TIME_DIGITS = 16;

/** Groups never span namespaces, so `key` need only tell them apart within one. */
export function groupIn(namespace: string | undefined, key: string): string {
  return interned(`${namespace}/${key}`);
}

/** Ties are broken alike in every run: by creation, and then by name. */
export function memberOf({ namespace, name, uid, creationTimestamp }: Meta, key: string, rank: number): Member {
  const tieBreak = [String(creationTimestamp).padStart(TIME_DIGITS, '0'), name].join(' ');
  return { group: groupIn(namespace, key), rank, tieBreak, uid };
}

/**
 * The newest few of each group, out of any number of objects. An object is safe until that many newer ones are known to
 * be there. So when one of them is removed, the rest of its group is safe until another has taken the place.
 */
export class Newest {
  readonly #keep: number;
  /** Newest first. */
  readonly #groups = new Map<string, Place[]>();
  readonly #byUid = new Map<string, Place[]>();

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
    const { rank, tieBreak } = member;
    held.splice(held.findLastIndex((each) => isNewer(each, member)) + 1, 0, { rank, tieBreak, uid });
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

function isNewer(a: Place, b: Place): boolean {
  return (a.rank - b.rank || compareText(a.tieBreak, b.tieBreak)) > 0;
}
