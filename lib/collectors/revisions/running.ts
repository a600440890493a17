import { messageOf, problemOf } from '../../base/errors.ts';
import type { Problem } from '../../base/problem.ts';
import { autoscalerSchema } from '../../kube/objects/knative.ts';
import { parseOrFail } from '../../kube/objects/parse.ts';
import { AUTOSCALERS } from '../../kube/objects/resources.ts';
import { listIn } from '../../kube/reads.ts';
import type { Scan } from '../scan.ts';
import { CONFIG_AUTOSCALER, scalesToZero } from './autoscaler-view.ts';
import { indexRunning, isUnreachableAtOnePod, runningGuard } from './autoscaler.ts';
import { readConfigMap } from './config-map.ts';
import type { Surroundings } from './family.ts';
import type { RevisionSettings } from './settings.ts';

export const WITHOUT_CONFIG_AUTOSCALER =
  'where Knative does not scale to zero, old Revisions are blocked as StillRunning and not collected';

/** The Revisions that their autoscalers keep. `doubt` says that some of them may only seem to be needed. */
export async function readRunning(
  { reader, scope, now }: Scan,
  { keepRunning, knativeNamespace }: RevisionSettings,
): Promise<{ running: Surroundings['running']; doubt?: Problem }> {
  if (!keepRunning) return { running: new Map() };
  // Nearly all are idle, and those are not held. One that cannot be understood fails the list.
  const autoscalers = await listIn(reader, AUTOSCALERS, scope.places, {}, (raw) => {
    const autoscaler = parseOrFail(AUTOSCALERS, autoscalerSchema, raw);
    return runningGuard(autoscaler, now) && autoscaler;
  });
  try {
    const config = autoscalers.some(isUnreachableAtOnePod)
      ? await readConfigMap(reader, knativeNamespace, CONFIG_AUTOSCALER)
      : undefined;
    return { running: indexRunning(autoscalers, scalesToZero(config ?? {}), now) };
  } catch (error) {
    const doubt = { ...problemOf(error), message: `${messageOf(error)}. So ${WITHOUT_CONFIG_AUTOSCALER}` };
    return { running: indexRunning(autoscalers, true, now), doubt };
  }
}
