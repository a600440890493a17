import type { PodSettings } from './settings.ts';

/** Settings under which a pod can never be collected. */
export function advisePods({ dead }: PodSettings, selectsNothing: (patterns: readonly string[]) => boolean): string[] {
  const catchAll = dead.rules.findIndex(
    ({ namespaces, labels = {}, phase, ownerKinds }) =>
      !namespaces && !phase && !ownerKinds && Object.keys(labels).length === 0,
  );
  const matchesByDefault =
    catchAll < 0 &&
    dead.after !== 'disabled' &&
    (dead.reasons.length > 0 || dead.disrupted || dead.ownerKinds.length > 0);
  return [
    !matchesByDefault &&
      dead.rules.every(({ after = dead.after }) => after === 'disabled') &&
      'nothing in pods.dead can collect a pod',
    ...dead.rules.map(({ namespaces, ownerKinds }, at) => {
      if (catchAll >= 0 && at > catchAll)
        return `pods.dead.rules[${at}] is never reached: rules[${catchAll}] matches every ended pod`;
      const isEmpty = (namespaces !== undefined && selectsNothing(namespaces)) || ownerKinds?.length === 0;
      return isEmpty && `pods.dead.rules[${at}] can match no pod in the policy's scope`;
    }),
  ].filter((finding) => finding !== false);
}
