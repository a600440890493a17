import { expect, test } from 'vitest';
import { viewAutoscaler } from '../../lib/collectors/revisions/autoscaler-view.ts';
import { autoscalerSchema } from '../../lib/kube/objects/knative.ts';
import { condition, fixNow, now, podAutoscaler } from '../support/fixtures/index.ts';
import { byKey } from './helpers.ts';

fixNow('2026-01-01T00:00:00Z');
const DEFAULT = "Knative's default";
const CONFIG = 'config-autoscaler';

function view({ annotated = {}, config = {}, ...options }) {
  const annotations = Object.fromEntries(
    Object.entries(annotated).map(([key, value]) => [`autoscaling.knative.dev/${key}`, value]),
  );
  const fixture = podAutoscaler('shop/web-00001', { reachability: 'Reachable', annotations, ...options });
  const stored = { ...fixture, metadata: { ...fixture.metadata, resourceVersion: '1' } };
  return byKey(viewAutoscaler(autoscalerSchema.parse(stored), config, now()));
}

test("with nothing set, the values are Knative's defaults", () => {
  const defaults = Object.entries(view({})).filter(([, [, origin]]) => origin === DEFAULT);

  expect(Object.fromEntries(defaults.map(([key, [value]]) => [key, value]))).toEqual({
    metric: 'concurrency',
    target: 100,
    targetUtilizationPercentage: 70,
    targetBurstCapacity: 211,
    minScale: 0,
    maxScale: 0,
    initialScale: 1,
    activationScale: 1,
    window: '1m',
    panicWindowPercentage: 10,
    panicThresholdPercentage: 200,
    scaleDownDelay: '0',
    scaleToZero: true,
    scaleToZeroGracePeriod: '30s',
    scaleToZeroPodRetentionPeriod: '0',
  });
});

const limited = { containerConcurrency: 10 };

test.for([
  [
    'an annotation beats the ConfigMap',
    { annotated: { 'max-scale': '5' }, config: { 'max-scale': '9' } },
    { maxScale: [5, 'annotation'] },
  ],
  ['the older camelCase key is read', { annotated: { minScale: '2' } }, { minScale: [2, 'annotation'] }],
  [
    'an unusable key is unset, and still hides its twin',
    { annotated: { 'min-scale': 'two', minScale: '2' }, config: { 'min-scale': '1' } },
    { minScale: [1, CONFIG] },
  ],
  [
    'an Unreachable one has no minimum',
    { reachability: 'Unreachable', annotated: { 'min-scale': '3' } },
    { minScale: [0, 'it is Unreachable'] },
  ],
  [
    'unknown reachability keeps the minimum',
    { reachability: '', annotated: { 'min-scale': '3' } },
    { minScale: [3, 'annotation'] },
  ],
  [
    'containerConcurrency replaces the default target',
    { spec: { containerConcurrency: 500 } },
    { target: [500, 'containerConcurrency'] },
  ],
  [
    'containerConcurrency caps an annotated target',
    { spec: limited, annotated: { target: '50' } },
    { target: [10, 'containerConcurrency'] },
  ],
  [
    'a target below containerConcurrency stands',
    { spec: limited, annotated: { target: '4' } },
    { target: [4, 'annotation'] },
  ],
  [
    'rps has its own target, and ignores what is set for concurrency',
    { spec: limited, annotated: { metric: 'rps' }, config: { 'container-concurrency-target-percentage': '50' } },
    { target: [200, DEFAULT], targetUtilizationPercentage: [70, DEFAULT] },
  ],
  [
    'the ConfigMap may give utilization as a fraction',
    { config: { 'container-concurrency-target-percentage': '0.55' } },
    { targetUtilizationPercentage: [55, CONFIG] },
  ],
  [
    'an annotation is always a percentage',
    { annotated: { 'target-utilization-percentage': '1' } },
    { targetUtilizationPercentage: [1, 'annotation'] },
  ],
  ['the HPA class scales on cpu', { class: 'hpa' }, { metric: ['cpu', DEFAULT] }],
  ['an initial scale of 0 needs leave', { annotated: { 'initial-scale': '0' } }, { initialScale: [1, DEFAULT] }],
  [
    'with leave, the initial scale is 0',
    { annotated: { 'initial-scale': '0' }, config: { 'allow-zero-initial-scale': 'true' } },
    { initialScale: [0, 'annotation'] },
  ],
  ["a duration in days is not Go's", { annotated: { 'scale-down-delay': '1d' } }, { scaleDownDelay: ['0', DEFAULT] }],
  ['a scale of -1 is unknown, not zero', { scale: -1 }, { desiredScale: ['unknown', 'status'] }],
  [
    'with no Active condition it has been activating since it was created',
    { active: null, created: '4m' },
    { state: ['activating for 4m', 'status'] },
  ],
  [
    'Ready makes it ready',
    { status: { conditions: [condition('Ready', 'True', '1h', 'Fine')] } },
    { ready: [true, 'status'], 'conditions.Ready': ['True (Fine) for 1h', 'status'] },
  ],
  [
    'Ready of an older generation does not',
    { behind: true, status: { conditions: [condition('Ready', 'True', '1h')] } },
    { ready: [false, 'status'] },
  ],
])('%s', ([, given, shown]) => {
  expect(view(given)).toMatchObject(shown);
});
