import { unique } from '../base/collections.ts';
import { InputError, problemOf } from '../base/errors.ts';
import type { Failure } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import { COLLECTOR_NAMES, enabledCollectors, whyOff } from '../collectors/index.ts';
import { leadOf } from '../collectors/verdict.ts';
import { cautionsOf } from '../config/cautions.ts';
import type { Config } from '../config/config.ts';
import { describePause } from '../config/holds.ts';
import { resolveBase, resolveSettings } from '../config/resolve.ts';
import type { Settings } from '../config/schema.ts';
import { clusterId, isNamed } from '../contract/cluster.ts';
import type { Mode, SweepEvent } from '../contract/event.ts';
import type { ClusterSweep, Target } from '../sweep/target.ts';
import type { EksSearch } from './clusters/eks-search.ts';
import { policyDigestOf } from './digest.ts';
import { routed } from './route.ts';
import type { Origin } from './route.ts';
import { straysOf } from './strays.ts';
import type { Stray } from './strays.ts';

export interface Fleet {
  targets: Target[];
  /** The accounts that were searched. Unset where the targets are kubeconfig contexts. */
  accounts?: { id: string; failures: Failure[] }[];
  errors?: Problem[];
  /** What EKS told, as plain data from which another invocation can make the same fleet. */
  discovery?: EksSearch;
}

export interface RunStamp {
  /** Sorts by time. */
  runId: string;
  startedAt: string;
}

/** One run, settled before any cluster is contacted. */
export interface Run extends RunStamp {
  sweeps: ClusterSweep[];
  accounts: NonNullable<Fleet['accounts']>;
  discovery: EksSearch | undefined;
  paused: boolean;
  pausedUntil?: string | undefined;
  /** The request asked for less than a scheduled run does. */
  isNarrowed: boolean;
  /** It was started from the command line. */
  isByHand?: true;
  errors: Problem[];
  warnings: Problem[];
  /** Each has its warning among `warnings`. */
  strays?: Stray[];
  /** For the alerts about accounts, which have no settings of their own. */
  alerts?: Settings['alerts'];
}

export interface Request extends SweepEvent, Origin {
  /** The mode of a cluster whose settings name none. */
  defaultMode: Mode;
  /** Look at the clusters even though sweeping is paused. They only plan, and the run warns of the pause. */
  whilePaused?: boolean | undefined;
  /** A named cluster that is not in the fleet is no error. */
  mayLackClusters?: boolean | undefined;
}

export function isStoppedByPause({ paused }: Config, { whilePaused }: Request): boolean {
  return paused && !whilePaused;
}

/** Gives each chosen cluster its settings and its mode. Throws, before any write, where that cannot be done for one. */
export function planRun(stamp: RunStamp, config: Config, fleet: Fleet, request: Request): Run {
  const { accounts = [], discovery } = fleet;
  const errors = [...(fleet.errors ?? []), ...accounts.flatMap(({ failures }) => failures.map(problemOf))];
  const paused = isStoppedByPause(config, request);
  const targets = paused ? [] : chooseTargets(fleet.targets, request, errors);
  const sweeps = targets.map((target) => sweepOf(target, config, request));

  const warnings: Problem[] = [...cautionsOf(config), ...(discovery?.warnings ?? [])];
  if (config.paused && !paused)
    warnings.push({
      message: `sweeping is ${describePause(config.pausedUntil)}, so no run makes these changes`,
      hint: 'Start it again with `kubesweep resume`.',
    });
  if (config.planOnly)
    warnings.push({ message: config.planOnly, hint: 'Write a policy with `kubesweep config push FILE`.' });
  // Only a search that saw the whole fleet can tell what is not in it.
  const sawFleet = fleet.accounts && !request.clusters && errors.length === 0;
  if (sawFleet && targets.length === 0)
    warnings.push({
      message: 'the fleet has no clusters',
      hint: "Check the policy's clusters section, and the region.",
    });
  const strays = sawFleet ? straysOf(config, targets) : [];
  warnings.push(...strays.map(({ warning }) => warning));

  const isNarrowed = asksForLess(request);
  const { alerts } = resolveBase(config).settings;
  const pausedUntil = config.paused ? config.pausedUntil : undefined;
  return { ...stamp, sweeps, accounts, discovery, paused, pausedUntil, isNarrowed, errors, warnings, strays, alerts };
}

/** Whether it asks for less than a scheduled run does. */
export function asksForLess({ clusters, namespaces, policies, mode }: SweepEvent): boolean {
  return [clusters, namespaces, policies, mode === 'plan'].some(Boolean);
}

/** An event that asks to apply must not come back as a quiet plan. */
export function mustHonourMode({ mode }: SweepEvent, { sweeps, paused, errors }: Run): void {
  if (
    mode !== 'apply' ||
    paused ||
    sweeps.some((sweep) => sweep.mode === 'apply') ||
    (sweeps.length === 0 && errors.length > 0)
  )
    return;
  throw new InputError(
    'event.mode: no chosen cluster applies, and an event cannot widen the policy; set `mode: apply` in the policy',
  );
}

function chooseTargets(
  targets: readonly Target[],
  { clusters: wanted, mayLackClusters }: Request,
  errors: readonly Problem[],
): Target[] {
  if (!wanted) return [...targets];
  const problems = unique(wanted).flatMap((nameOrArn) => {
    const named = targets
      .filter(({ identity }) => isNamed(identity, nameOrArn))
      .map(({ identity }) => clusterId(identity));
    if (named.length > 1) return [`several clusters are named ${nameOrArn}; give one ARN: ${named.join(', ')}`];
    return named.length === 0 && !mayLackClusters
      ? [`cluster ${nameOrArn} is not in the fleet; check the name, and the policy's clusters section`]
      : [];
  });
  if (problems.length > 0)
    throw new InputError(...problems, ...errors.map(({ message, hint }) => [message, hint].filter(Boolean).join('. ')));
  return targets.filter(({ identity }) => wanted.some((nameOrArn) => isNamed(identity, nameOrArn)));
}

function sweepOf(target: Target, config: Config, request: Request): ClusterSweep {
  const { settings, layers, undecided: undecidedLayers } = resolveSettings(config, target.identity);
  const undecided = [...(target.undecided ?? []), ...undecidedLayers];
  const warnings: Problem[] = [];
  if (undecided.length > 0 && !target.failure) {
    warnings.push({
      message: `it cannot be told whether ${undecided.join(' and ')} is meant for this cluster, so it only plans`,
      hint: 'Choose it with --cluster, so that its account, region, status and tags are known, or by one context alone.',
    });
  } else if (settings.mode === 'plan' && request.mode !== 'plan' && (request.mode ?? request.defaultMode) === 'apply') {
    warnings.push({ message: 'its settings say `mode: plan`, so it only plans' });
  }

  const mayApply = (settings.mode ?? request.defaultMode) === 'apply' && !config.planOnly && undecided.length === 0;
  const mode = mayApply && request.mode !== 'plan' && !config.paused ? 'apply' : 'plan';
  const collectors = enabledCollectors(settings, request.policies);
  for (const name of COLLECTOR_NAMES.filter((each) => request.policies?.includes(each))) {
    const off = whyOff(settings, name);
    if (off) warnings.push({ message: `${leadOf(off).message}, so that collector did not run` });
  }

  const { namespaces } = request;
  const isNarrowed =
    namespaces !== undefined || collectors.length < enabledCollectors(settings).length || (mayApply && mode === 'plan');
  return {
    target: routed(target, settings, request),
    settings,
    layers,
    undecided,
    policyDigest: policyDigestOf({ settings, layers }),
    mode,
    collectors,
    namespaces,
    isNarrowed,
    warnings,
  };
}
