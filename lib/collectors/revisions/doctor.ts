import { adviceOf } from '../../base/advice.ts';
import { failed, passed, warned } from '../../contract/check.ts';
import type { Check } from '../../contract/check.ts';
import { qualifiedName } from '../../kube/objects/meta.ts';
import type { Named } from '../../kube/objects/meta.ts';
import type { Examined } from '../collector.ts';
import { guardsOf } from '../verdict.ts';
import { CONFIG_GC, effectiveRetention } from './config-gc.ts';
import { readConfigGc } from './config-map.ts';
import { isByAnnotation } from './keep-more.ts';
import { collectsNothing, retainsMore, DEFAULT_RETENTION, retentionOver } from './retention.ts';
import type { RevisionSettings } from './settings.ts';

const TAKE_OVER_HINT = `Switch Knative's collector off: in ${CONFIG_GC}, set retain-since-create-time, retain-since-last-active-time and max-non-active-revisions to "disabled", and set retention in the policy.`;

/** What Knative's collector also honours. */
const SAFE_FROM_KNATIVE: readonly string[] = ['LatestReady', 'NotReserve', 'NoGc'];

export async function checkKnative(
  { reader, isInstalled, judgeAll }: Examined,
  settings: RevisionSettings,
): Promise<Check[]> {
  if (!isInstalled) return [passed('knative', 'not installed, so there are no Revisions to sweep')];
  return checkInstalled({ reader, judgeAll }, settings).catch((error: unknown) => [failed('knative', error)]);
}

async function checkInstalled(
  { reader, judgeAll }: Pick<Examined, 'reader' | 'judgeAll'>,
  settings: RevisionSettings,
): Promise<Check[]> {
  const configGc = await readConfigGc(reader, settings);
  const [theirs, ours] = [retentionOver(DEFAULT_RETENTION, configGc), effectiveRetention(settings, configGc)];
  const { decisions, errors } = await judgeAll();
  if (errors.length > 0) return errors.map((error) => failed('knative', error));

  const checks = [passed('knative', `installed, and its own collector is ${collectsNothing(theirs) ? 'off' : 'on'}`)];
  const [running, ...others] = decisions.filter(({ verdict }) => verdict.decision === 'block');
  if (running?.verdict.decision === 'block') {
    const message = `Revisions still run long after their retention: ${named(running, others.length + 1)}`;
    checks.push(warned('knative', { message, ...adviceOf(running.verdict) }));
  }
  if (collectsNothing(ours) && !collectsNothing(settings)) {
    checks.push(
      warned('knative', {
        message: `${CONFIG_GC} switches collection off and the policy inherits that, so no Revision is collected`,
        hint: 'Set retention under revisions in the policy.',
      }),
    );
  }
  if (collectsNothing(theirs)) return checks;

  const keys = retainsMore(ours, theirs).map((key) => `revisions.${key}`);
  if (keys.length > 0)
    checks.push(
      warned('knative', {
        message: `Knative's own collector would delete Revisions that the policy keeps by ${keys.join(', ')}`,
        hint: TAKE_OVER_HINT,
      }),
    );
  const exposed = decisions.filter(({ verdict }) =>
    guardsOf(verdict).every(({ reason }) => !SAFE_FROM_KNATIVE.includes(reason)),
  );
  const marked = exposed.filter(({ verdict }) => guardsOf(verdict).some(({ reason }) => reason === 'KeepMark'));
  if (marked[0]) {
    const message = `Knative's own collector ignores keep marks, so it may delete ${named(marked[0], marked.length)}`;
    checks.push(warned('knative', { message, hint: 'Annotate them serving.knative.dev/no-gc: "true" as well.' }));
  }
  const annotated = exposed.filter(({ verdict }) => guardsOf(verdict).some(isByAnnotation));
  if (annotated[0]) {
    const message = `Knative's own collector ignores retention annotations, so it may delete ${named(annotated[0], annotated.length)}`;
    checks.push(warned('knative', { message, hint: TAKE_OVER_HINT }));
  }
  return checks;
}

function named(first: Named, count: number): string {
  return `${qualifiedName(first)}${count > 1 ? ` and ${count - 1} more` : ''}`;
}
