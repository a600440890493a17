import type { Reach } from '../cluster/cascade.ts';
import { depthForNamedKind, depthForOwnKind } from '../cluster/checked-kinds.ts';
import { Evidence } from '../cluster/evidence.ts';
import type { Facts } from '../cluster/facts.ts';
import { COLLECTORS } from '../collectors/index.ts';
import { block, eligibleAt, guardsOf, keptBy } from '../collectors/verdict.ts';
import type { Block, Change, Guard, Verdict } from '../collectors/verdict.ts';
import { controllerOf } from '../kube/objects/meta.ts';
import { hasEnded } from '../kube/objects/pod.ts';
import { isKind, PODS } from '../kube/objects/resources.ts';
import { PROTECTIONS } from '../protections/index.ts';
import { markAbove } from '../protections/keep-mark.ts';
import { isObstacle } from '../protections/protection.ts';
import type { Objection } from '../protections/protection.ts';
import { stateOf } from '../protections/subject.ts';
import { objectionTo } from '../protections/unread.ts';
import { strongest } from './arbitrate.ts';
import type { Case, Decision } from './decision.ts';
import { NEVER_UNDONE, undoOf } from './undo.ts';

const NO_ERRORS: readonly unknown[] = [];

/**
 * The one answer to "why may this be deleted?". A plan, `explain`, `diff`, a notice and the moment before a write all ask
 * here. `cases` are the proposals for one uid, and `facts` records what the answer rests on.
 */
export async function decide(cases: readonly Case[], facts: Facts): Promise<Decision> {
  let decision: Decision | undefined;
  for (const each of cases) {
    const next = await decideCase(each, facts);
    decision = decision ? strongest(decision, next) : next;
  }
  if (!decision) throw new Error('there is no case to decide');
  return decision;
}

async function decideCase(own: Case, facts: Facts): Promise<Decision> {
  const { object, proposer, node, isTrial } = own;
  const { resource, namespace, name, uid, resourceVersion } = object;
  const evidence = new Evidence(object, proposer.vantage, reachOf(own), facts);
  const proposed = await confirm(own, evidence);
  const objections = await objectionsTo(proposed, own, evidence);
  const verdict = verdictUnder([...objections, ...[...evidence.errors].map(objectionTo)], proposed);

  const controller = controllerOf(object);
  const chain = controller && verdict.decision !== 'keep' ? await evidence.controllers() : [];
  const { undo, holdings } = await lossOf(verdict, own, evidence);
  return {
    collector: proposer.collector,
    rule: proposer.rule,
    resource,
    namespace,
    name,
    uid,
    resourceVersion,
    controller,
    workload: chain.at(-1)?.named ?? controller,
    node,
    isTrial,
    verdict,
    // `BeingDeleted` binds no other collector, since the one for stuck pods may still force the object.
    isProtected: proposed.decision !== 'keep' && guardsOf(verdict).some(({ reason }) => reason !== 'BeingDeleted'),
    undo,
    holdings,
    allowedFinalizers: proposer.options.finalizers,
    errors: evidence.errors.size > 0 ? [...evidence.errors] : NO_ERRORS,
    cases: [own],
    standsUntil: Math.floor(facts.currentUntil),
  };
}

/** How far a deletion could be undone. The protections have made the same reads, and have reported any that failed. */
async function lossOf(
  verdict: Verdict,
  { object, proposer: { collector, options, saving } }: Case,
  evidence: Evidence,
): Promise<Partial<Pick<Decision, 'undo' | 'holdings'>>> {
  if (verdict.decision === 'keep' || verdict.action === 'removeCondition') return {};
  if (isKind(object.resource, PODS) || COLLECTORS[collector].hasNoUndo) return { undo: saving && NEVER_UNDONE };
  const [along, holdings] = await Promise.all([evidence.along(), evidence.holdings()]).catch(() => []);
  const deletion = { object, along: along ?? [], holdings, hasUnchecked: options.unchecked.length > 0 };
  return { undo: saving && undoOf(deletion, saving), holdings };
}

/** Nothing goes along with a node's condition, nor with an object whose deletion is under way without us. */
function reachOf({ object, verdict, proposer }: Case): Reach | undefined {
  const action = verdict.decision === 'keep' ? undefined : verdict.action;
  const deletes = action === 'forceDelete' || (action !== 'removeCondition' && object.deletionTimestamp === undefined);
  const depth = (proposer.isForNamedKind ? depthForNamedKind : depthForOwnKind)(object.resource);
  return deletes ? { depth, unchecked: proposer.options.unchecked } : undefined;
}

/** What the collector proposes, once it has seen the other objects that this turns on. */
async function confirm({ object, verdict: first, confirm: again }: Case, evidence: Evidence): Promise<Verdict> {
  if (first.decision === 'keep') return first;
  try {
    const verdict = again ? await again(evidence, first) : first;
    if (verdict.decision === 'keep' || verdict.action !== 'delete' || !isKind(object.resource, PODS)) return verdict;
    // A pod that has not ended is evicted, so that disruption budgets hold.
    const state = await stateOf(object, evidence);
    return state && hasEnded(state) ? verdict : { ...verdict, action: 'evict' };
  } catch (error) {
    evidence.errors.add(error);
    return first;
  }
}

async function objectionsTo(proposed: Verdict, { object, proposer }: Case, evidence: Evidence): Promise<Objection[]> {
  const { options, now, isDetailed } = proposer;
  if (proposed.decision === 'keep') {
    // Someone who is told when an object will go should be told of a mark that it will never get past.
    return isDetailed && eligibleAt(proposed) !== undefined ? markAbove({ now, evidence }) : [];
  }

  const question = { object, wanted: proposed, options, now, evidence };
  const objections: Objection[] = [];
  for (const protection of PROTECTIONS) {
    try {
      objections.push(...(await protection(question)));
    } catch (error) {
      evidence.errors.add(error);
    }
    // A sweep reads no more for an object that is sure to stay.
    if (!isDetailed && !objections.every(isObstacle)) break;
  }
  return objections;
}

/** Any guard keeps the object. Failing that, the first obstacle blocks it. */
function verdictUnder(objections: readonly Objection[], proposed: Verdict): Verdict {
  const guards = objections.filter((objection): objection is Guard => !isObstacle(objection));
  if (proposed.decision === 'keep') return keptBy([...proposed.guards, ...guards]) ?? proposed;
  return keptBy(guards) ?? blockedBy(objections, proposed);
}

function blockedBy(objections: readonly Objection[], proposed: Change | Block): Change | Block {
  const obstacle = objections.find(isObstacle);
  return obstacle ? block(proposed, obstacle.reason, obstacle.message, obstacle.hint, obstacle.dueAt) : proposed;
}
