import { interned } from '../../base/text.ts';
import type { Meta } from '../../kube/objects/meta.ts';
import { groupIn } from '../newest.ts';
import type { Member } from '../newest.ts';

/** One revision of a release, as its Secret's labels tell it. Its `rank` is the revision's number. */
export interface HelmRecord extends Member {
  release: string;
  status: string;
}

export const RECORD_SELECTOR = 'owner=helm';

/** Helm finds a record by its name, so a Secret that only has the labels, such as someone's copy, is none. */
export function recordOf(metadata: Meta): HelmRecord | undefined {
  const { owner, name: release, version = '', status = 'unknown' } = metadata.labels;
  if (owner !== 'helm' || release === undefined || !/^[1-9]\d{0,14}$/.test(version)) return undefined;
  if (metadata.name !== `sh.helm.release.v1.${release}.v${version}`) return undefined;
  const { namespace, uid } = metadata;
  // A release has one record of each revision, so there is no tie to break.
  return {
    group: groupIn(namespace, release),
    rank: Number(version),
    tieBreak: '',
    uid,
    release: interned(release),
    status: interned(status),
  };
}

/** Any other status means that Helm is at work on it, or is one that we do not know. */
export function isSettled(status: string): boolean {
  return ['deployed', 'superseded', 'failed', 'uninstalled'].includes(status);
}
