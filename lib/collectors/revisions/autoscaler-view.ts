import { Duration, human } from '../../base/duration.ts';
import type { Labels } from '../../base/match.ts';
import type { Setting } from '../../contract/setting.ts';
import { UNKNOWN_SCALE } from '../../kube/objects/knative.ts';
import type { Autoscaler } from '../../kube/objects/knative.ts';
import { findCondition, isTrue } from '../../kube/objects/meta.ts';
import { annotationOf, HPA_CLASS } from './autoscaler.ts';

export const CONFIG_AUTOSCALER = 'config-autoscaler';
const SCALE_TO_ZERO = 'enable-scale-to-zero';

type Sourced<T> = { value: T; origin: string };
type Parse<T> = (text: string) => T | undefined;

const asText: Parse<string> = (text) => text;
const asNumber: Parse<number> = (text) =>
  /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : undefined;
const asInteger: Parse<number> = (text) => (/^[+-]?\d+$/.test(text) ? Number(text) : undefined);
const asDuration: Parse<string> = (text) => Duration.parseGo(text)?.toString();
const asFlag: Parse<boolean> = (text) =>
  /^(1|t|true)$/i.test(text) ? true : /^(0|f|false)$/i.test(text) ? false : undefined;

export function scalesToZero(config: Labels): boolean {
  return asFlag(config[SCALE_TO_ZERO]?.trim() ?? '') ?? true;
}

/** A PodAutoscaler as Knative reads it: its annotations, over `config-autoscaler`, over Knative's defaults. */
export function viewAutoscaler(autoscaler: Autoscaler, config: Labels, now: number): Setting[] {
  /** A value that cannot be parsed counts as unset. */
  const read = <T>(
    parse: Parse<T>,
    annotation: string | undefined,
    configKey: string | undefined,
    fallback: T,
  ): Sourced<T> => {
    const from = (text: string | undefined, origin: string): Sourced<T> | undefined => {
      const value = text === undefined ? undefined : parse(text);
      return value === undefined ? undefined : { value, origin };
    };
    return (
      from(annotation && annotationOf(autoscaler, annotation), 'annotation') ??
      from(configKey && config[configKey]?.trim(), CONFIG_AUTOSCALER) ?? {
        value: fallback,
        origin: "Knative's default",
      }
    );
  };
  const same = <T>(parse: Parse<T>, key: string, fallback: T): Sourced<T> => read(parse, key, key, fallback);

  const { reachability, containerConcurrency } = autoscaler.spec;
  const scalerClass = read(asText, 'class', 'pod-autoscaler-class', 'kpa.autoscaling.knative.dev');
  const metric = read(asText, 'metric', undefined, scalerClass.value === HPA_CLASS ? 'cpu' : 'concurrency');
  const isConcurrency = metric.value === 'concurrency';

  const target = (): Sourced<number | string> => {
    if (metric.value === 'rps') return read(asNumber, 'target', 'requests-per-second-target-default', 200);
    if (!isConcurrency) return read<number | string>(asNumber, 'target', undefined, 'not set');
    const soft = read(asNumber, 'target', 'container-concurrency-target-default', 100);
    const isCapped = containerConcurrency > 0 && (soft.origin !== 'annotation' || soft.value > containerConcurrency);
    return isCapped ? { value: containerConcurrency, origin: 'containerConcurrency' } : soft;
  };
  const utilization = read(
    asNumber,
    'target-utilization-percentage',
    isConcurrency ? 'container-concurrency-target-percentage' : undefined,
    70,
  );
  // The ConfigMap also takes a fraction.
  if (utilization.origin === CONFIG_AUTOSCALER && utilization.value <= 1)
    utilization.value = Math.round(utilization.value * 1e4) / 100;

  const allowsZero = read(asFlag, undefined, 'allow-zero-initial-scale', false).value;
  const initial = same(asInteger, 'initial-scale', 1);

  const readings: Record<string, Sourced<unknown>> = {
    class: scalerClass,
    metric,
    target: target(),
    targetUtilizationPercentage: utilization,
    targetBurstCapacity: same(asNumber, 'target-burst-capacity', 211),
    minScale:
      reachability === 'Unreachable' ? { value: 0, origin: 'it is Unreachable' } : same(asInteger, 'min-scale', 0),
    maxScale: same(asInteger, 'max-scale', 0),
    initialScale: initial.value === 0 && !allowsZero ? read(asInteger, undefined, 'initial-scale', 1) : initial,
    activationScale: read(asInteger, 'activation-scale', undefined, 1),
    window: read(asDuration, 'window', 'stable-window', '1m'),
    panicWindowPercentage: same(asNumber, 'panic-window-percentage', 10),
    panicThresholdPercentage: same(asNumber, 'panic-threshold-percentage', 200),
    scaleDownDelay: same(asDuration, 'scale-down-delay', '0'),
    scaleToZero: read(asFlag, undefined, SCALE_TO_ZERO, true),
    scaleToZeroGracePeriod: read(asDuration, undefined, 'scale-to-zero-grace-period', '30s'),
    scaleToZeroPodRetentionPeriod: same(asDuration, 'scale-to-zero-pod-retention-period', '0'),
    reachability: { value: reachability || 'unknown', origin: 'spec' },
  };
  return [...Object.entries(readings).map(([key, reading]) => ({ key, ...reading })), ...viewStatus(autoscaler, now)];
}

function viewStatus({ metadata, status }: Autoscaler, now: number): Setting[] {
  const { conditions, observedGeneration, desiredScale, actualScale } = status;
  const lasting = (since: number | undefined): string => (since === undefined ? '' : ` for ${human(now - since)}`);
  const scale = (value: number): number | string => (value === UNKNOWN_SCALE ? 'unknown' : value);
  const active = findCondition(conditions, 'Active');
  const state = active?.status === 'True' ? 'active' : active?.status === 'False' ? 'inactive' : 'activating';

  const values: [string, unknown][] = [
    ['ready', observedGeneration === metadata.generation && isTrue(conditions, 'Ready')],
    ['generation', `${metadata.generation} (observed: ${observedGeneration})`],
    ['state', state + lasting(active ? active.lastTransitionTime : metadata.creationTimestamp)],
    ...conditions.map(({ type, status: truth, reason, lastTransitionTime }): [string, string] => [
      `conditions.${type}`,
      `${truth}${reason ? ` (${reason})` : ''}${lasting(lastTransitionTime)}`,
    ]),
    ['desiredScale', scale(desiredScale)],
    ['actualScale', scale(actualScale)],
  ];
  return values.map(([key, value]) => ({ key, value, origin: 'status' }));
}
