import { advice, adviceOf, command } from '../base/advice.ts';
import type { Advice } from '../base/advice.ts';
import { unique } from '../base/collections.ts';
import { Failure, problemOf } from '../base/errors.ts';
import type { Problem } from '../base/problem.ts';
import { scopeOf } from '../cluster/namespaces.ts';
import { clusterObject } from '../cluster/object.ts';
import type { Background } from '../collectors/collector.ts';
import { COLLECTOR_NAMES, COLLECTORS } from '../collectors/index.ts';
import type { CollectorName } from '../collectors/index.ts';
import { guardsOf } from '../collectors/verdict.ts';
import type { Verdict } from '../collectors/verdict.ts';
import { frozenAt, thawAfter } from '../config/calendar.ts';
import type { Pause } from '../config/parameters.ts';
import { listSettings } from '../config/resolve.ts';
import type { Settings } from '../config/schema.ts';
import type { Mode } from '../contract/event.ts';
import type { ActionType, Frozen } from '../contract/report.ts';
import type { Setting } from '../contract/setting.ts';
import { qualifiedName, stubSchema } from '../kube/objects/meta.ts';
import { parseOrFail } from '../kube/objects/parse.ts';
import { isKind } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { getOrFind } from '../kube/reads.ts';
import { remembering } from '../kube/remembering-reader.ts';
import { forecast } from '../plan/forecast/forecast.ts';
import { keepCommand } from '../plan/keep-command.ts';
import { kindsOf } from '../plan/named-kinds.ts';
import type { ClusterSweep } from '../sweep/target.ts';
import { exposureOf } from './exposure.ts';
import { LimitedView } from './limited-view.ts';
import { verdictOn } from './verdict.ts';
import type { Judgement, ObjectName } from './verdict.ts';

export interface Explanation extends Pause, Advice {
  cluster: string;
  kind: string;
  namespace: string | undefined;
  name: string;
  /** What its settings allow, for `kubesweep apply`. */
  mode: Mode;
  frozen: Frozen | undefined;
  /** `unknown`: something that it turns on could not be read. */
  verdict: 'keep' | 'blocked' | 'unknown' | ActionType;
  /** For an object that stays, every guard. */
  reasons: { reason: string; message: string }[];
  /** The entries of `rules` that decided: one, or all those for its kind where none selects it. */
  rules: string[];
  /** Set where time alone will let a sweep take it. It is never inside a freeze. */
  eligibleAt: string | undefined;
  /** The API server's clock. */
  now: string;
  settings: (Setting & { decided: boolean })[];
  related: (NonNullable<Background<unknown>['related']> & { decided: boolean }) | undefined;
  errors: Problem[];
  warnings: Problem[];
}

const UNKNOWN = {
  reasons: [{ reason: 'Unreadable', message: 'something that its verdict turns on could not be read' }],
  ...advice`Ask again with the rights that ${command('kubesweep rbac --read-only')} prints. Until then, do not count on it staying.`,
};

/** The verdict on one object, why, and what to do about it. */
export async function explain(
  sweep: ClusterSweep & Pause,
  live: ClusterReader,
  object: ObjectName,
): Promise<Explanation> {
  const { resource, namespace, name } = object;
  const reader = remembering(live);
  const raw = await getOrFind(reader, resource, object, 'metadata');
  if (raw === undefined) {
    throw new Failure(`there is no ${resource.kind} ${qualifiedName(object)} in ${sweep.target.identity.name}`, {
      hint: 'Check the name and -n. If it was swept, `kubesweep history` tells when and why.',
    });
  }
  const found = clusterObject(resource, parseOrFail(resource, stubSchema, raw).metadata);
  const collectors = await collectorsFor(resource, sweep.settings, reader);
  const view = new LimitedView(reader, sweep.settings.namespaces.labels);
  const answerAt = (now: number): Promise<Judgement> => verdictOn(found, { ...sweep, collectors }, view.reader, now);
  const answer = await answerAt(reader.now);
  const { verdict } = answer;
  const isSure = isCertain(answer, view, collectors);
  const ahead = await forecast(verdict, async (now) => (await answerAt(now)).verdict);
  const goesAt = ahead.goesAt && thawAfter(sweep.settings.freeze, ahead.goesAt);
  const reasons = [
    ...reasonsOf(verdict),
    ...(answer.others ?? []).map(({ reason, message }) => ({ reason, message })),
    ...ahead.later.flatMap((each) => reasonsOf(each.verdict, each.at)),
  ];

  // What could not be read is an error only where this object's verdict turns on it.
  const unread = [...answer.errors, ...view.guesses].map(problemOf);
  const warnings = [...sweep.warnings, ...answer.warnings, ...(isSure ? unread : [])];
  const warn = (problem: Problem): void => void warnings.push(problem);
  warnings.push(...(await exposureOf(found, sweep.settings, reader)));
  const backgrounds = await Promise.all(
    collectors.map(async (collector) => ({
      collector,
      ...(await COLLECTORS[collector].explain?.({ reader, address: object, warn }, sweep.settings[collector])),
    })),
  );
  const scope =
    scopeOf(resource, object) !== undefined
      ? listSettings({ namespaces: sweep.settings.namespaces }, sweep.layers)
      : [];
  const settings = [
    ...scope,
    ...backgrounds.flatMap(({ collector, inherited, overrides }) =>
      settingsOf(sweep, collector, inherited).map((each) => overrides?.find(({ key }) => key === each.key) ?? each),
    ),
  ];
  const related = backgrounds.find((each) => each.related)?.related;
  const decided = (key: string): boolean => isSure && reasons.some((reason) => decides(key, reason, collectors));

  return {
    cluster: sweep.target.identity.name,
    kind: resource.kind,
    namespace,
    name,
    mode: answer.decision?.isTrial ? 'plan' : sweep.mode,
    paused: sweep.paused,
    pausedUntil: sweep.pausedUntil,
    frozen: frozenAt(sweep.settings.freeze, reader.now),
    verdict: !isSure
      ? 'unknown'
      : verdict.decision === 'change'
        ? verdict.action
        : verdict.decision === 'block'
          ? 'blocked'
          : 'keep',
    ...(isSure ? { reasons, ...nextStepFor(verdict, ahead.goesAt, object, collectors) } : UNKNOWN),
    rules: (isSure && answer.rules) || [],
    eligibleAt: isSure && goesAt !== undefined ? new Date(goesAt).toISOString() : undefined,
    now: new Date(reader.now).toISOString(),
    settings: settings.map((setting) => ({ ...setting, decided: decided(setting.key) })),
    related: related && { ...related, decided: decided(related.key) },
    errors: isSure ? [] : unread,
    warnings,
  };
}

async function collectorsFor(resource: Resource, settings: Settings, reader: ClusterReader): Promise<CollectorName[]> {
  const kinds = await Promise.all(COLLECTOR_NAMES.map((name) => kindsOf(name, settings, reader)));
  return COLLECTOR_NAMES.filter((_, at) => kinds[at]?.some((kind) => isKind(kind, resource)));
}

/** A sweep keeps or blocks what it cannot read about, but a sweep with more rights than the asker's can read it. */
function isCertain({ verdict, errors }: Judgement, view: LimitedView, collectors: readonly CollectorName[]): boolean {
  if (verdict.decision === 'change') return view.guesses.length === 0;
  if (verdict.decision === 'block') return errors.length === 0 && view.refusals.size === 0;
  const isFirm = ({ reason }: { reason: string }): boolean =>
    !(reason === 'Unreadable' && errors.length > 0) && !(view.guessedSettings && keysOf(reason, collectors).length > 0);
  // Where several collectors judge a kind, one that failed may be the one that takes it.
  return (
    guardsOf(verdict).some(isFirm) &&
    (errors.length === 0 || collectors.length === 1 || guardsOf(verdict).some(bindsAll))
  );
}

function bindsAll({ reason }: { reason: string }): boolean {
  return ['OutOfScope', 'KeepMark', 'MirrorPod'].includes(reason);
}

function keysOf(reason: string, collectors: readonly CollectorName[]): string[] {
  return unique(collectors.flatMap((each) => COLLECTORS[each].decidedBy?.[reason] ?? []));
}

function decides(
  key: string,
  { reason, message }: Explanation['reasons'][number],
  collectors: readonly CollectorName[],
): boolean {
  const keys = reason === 'OutOfScope' ? ['namespaces'] : keysOf(reason, collectors);
  return (key.includes('.') && message.includes(key)) || keys.some((each) => `${key}.`.startsWith(`${each}.`));
}

function reasonsOf(verdict: Verdict, at?: number): Explanation['reasons'] {
  const lead = at === undefined ? '' : `then, at ${new Date(at).toISOString()}: `;
  const all = verdict.decision === 'keep' ? verdict.guards : [verdict];
  return all.map(({ reason, message }) => ({ reason, message: lead + message }));
}

function nextStepFor(
  verdict: Verdict,
  goesAt: number | undefined,
  object: ObjectName,
  collectors: readonly CollectorName[],
): Advice {
  if (verdict.decision === 'block') return adviceOf(verdict);
  if (verdict.decision === 'keep' && goesAt === undefined) return {};
  return advice`To keep it: ${keepCommand(object, collectors)}`;
}

function settingsOf(
  { settings, layers }: ClusterSweep,
  collector: CollectorName,
  inherited: Background<unknown>['inherited'],
): Setting[] {
  if (!inherited) return listSettings({ [collector]: settings[collector] }, layers);
  const { origin, values, effective } = inherited;
  return listSettings({ [collector]: effective }, [{ origin, values: { [collector]: values } }, ...layers]);
}
