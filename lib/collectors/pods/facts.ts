/** What the rules know beyond the pod itself. Each is read only where a verdict can turn on it. */
export interface PodFacts {
  now: number;
  /** For a dead pod: its controller, where that is an add-on's object that has not finished. */
  runningOwner?: string | undefined;
  /** For a stuck pod: why its workload must not have a second copy, in words. */
  workloadRisk?: string | undefined;
  /** Whether too many pods are stuck, in words. */
  outage?: string | undefined;
  nodeIsDead?: boolean;
}
