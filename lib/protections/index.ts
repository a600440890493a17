import { beingDeleted } from './being-deleted.ts';
import { bound } from './bound.ts';
import { finalizers } from './finalizers.ts';
import { inUse } from './in-use.ts';
import { markAbove, markAlong, markBehind, ownMark } from './keep-mark.ts';
import { leftToStatefulSet } from './left-to-stateful-set.ts';
import { managed } from './managed.ts';
import { mirrorPod } from './mirror-pod.ts';
import { mounted } from './mounted.ts';
import type { Protection } from './protection.ts';
import { namespaceAlong, ownNamespace } from './scope.ts';
import { systemNamespace } from './system-namespace.ts';
import { volumes } from './volumes.ts';

/**
 * Every reason not to make a change, whichever collector proposes it. The first objection is the one that a report
 * gives, and those that need the least reading come first. What any of them cannot read objects too: see `unread.ts`.
 */
export const PROTECTIONS: readonly Protection[] = [
  ownNamespace,
  mirrorPod,
  ownMark,
  beingDeleted,
  managed,
  markAbove,
  leftToStatefulSet,
  systemNamespace,
  namespaceAlong,
  markAlong,
  markBehind,
  bound,
  inUse,
  mounted,
  finalizers,
  volumes,
];
