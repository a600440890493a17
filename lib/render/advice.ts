import { partsOf } from '../base/advice.ts';
import type { Advice } from '../base/advice.ts';
import type { ClusterIdentity } from '../contract/cluster.ts';
import { Commands } from '../fleet/commands.ts';

const BETWEEN_BACKTICKS = /`([^`\n]+)`/;

/** The same advice, with commands that name their cluster. A report is read anywhere, so they name none of our files. */
export function adviceFor(cluster: ClusterIdentity, advice: Advice, namespace?: string): Advice {
  return new Commands({}, cluster).complete(advice, namespace);
}

/** Prose and code in turn, starting with prose. Code is a command, or whatever else stands between backticks. */
export function piecesOf(advice: Advice): string[] {
  return partsOf(advice).flatMap(({ text, isCommand }) => (isCommand ? text : text.split(BETWEEN_BACKTICKS)));
}
