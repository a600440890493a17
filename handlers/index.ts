export { handler as discover } from './discover.ts';
export { handler as summarize } from './summarize.ts';
export { handler, handler as sweep } from './sweep.ts';
export { handler as worker } from './worker.ts';
export type { Problem } from '../lib/base/problem.ts';
export type { LambdaContext, Mode, PolicyName, SweepEvent } from '../lib/contract/event.ts';
export type {
  Action,
  ActionType,
  ClusterReport,
  ClusterStatus,
  Outcome,
  Report,
  RunStatus,
  Totals,
} from '../lib/contract/report.ts';
export type { UndoLevel } from '../lib/contract/undo.ts';
export type { DiscoverOutput, SummarizeOutput, WorkerInput, WorkerOutput } from '../lib/contract/steps.ts';
