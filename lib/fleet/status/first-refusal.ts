import { advice, command } from '../../base/advice.ts';
import type { Problem } from '../../base/problem.ts';
import type { ClusterReport } from '../../contract/report.ts';
import type { Finding, Findings, Status } from '../../contract/status.ts';
import { conditionOf } from './conditions.ts';

// EKS answers 401 whenever it cannot ask STS. Where the last run was let in, that is likelier than a lost access entry,
// and advice to delete the entry would turn a passing fault into a lasting one.

const WAIT_HINT = advice`The last run was let in, so this is probably a passing fault of EKS or STS. Change nothing yet. If the next run is refused too, ${command('kubesweep status')} says how to mend the access entry.`;

/** `before` is the status as the last run left it. */
export function softenFirstRefusal(findings: Findings, before: Status): Findings {
  const { Authorized, Swept, isSignInRefused } = findings;
  if (!isSignInRefused || conditionOf(before, 'Authorized')?.status !== 'True') return findings;
  const soften = (finding: Finding | undefined): Finding | undefined => finding && softened(finding, findings);
  return { ...findings, Authorized: soften(Authorized), Swept: soften(Swept) };
}

/** Gives a report the advice that its cluster's status got. */
export function withStatusAdvice(report: ClusterReport, findings: Findings, status: Status | undefined): ClusterReport {
  if (!findings.isSignInRefused || !status || conditionOf(status, 'Authorized')?.hint !== WAIT_HINT.hint) return report;
  return { ...report, errors: report.errors.map((error) => softened(error, findings)) };
}

function softened<T extends Problem>(problem: T, { Authorized }: Findings): T {
  return problem.hint === Authorized?.hint ? { ...problem, ...WAIT_HINT } : problem;
}
