import { isRecord } from '../base/collections.ts';

// A secret can be in any free text, and Kubernetes adds fields with each release, so this lists what is saved and not
// what is dropped: names, references, quantities, times, and what Kubernetes itself says of the pod.

/** What is saved of a value. Of a list, it is what is saved of each item. */
type Redactor = (value: unknown) => unknown;

const whole: Redactor = (value) => value;

/** Of a map: the keys in `plain` as they are, those in `parts` as each says, and any other as `others` says. */
function only(plain: string, parts: Readonly<Record<string, Redactor>> = {}, others?: Redactor): Redactor {
  const known = new Map([...plain.split(' ').map((key): [string, Redactor] => [key, whole]), ...Object.entries(parts)]);
  const save: Redactor = (value) => {
    if (Array.isArray(value)) return value.map(save);
    if (!isRecord(value)) return undefined;
    const entries: [string, unknown][] = [];
    for (const key in value) {
      const saved = (known.get(key) ?? others)?.(value[key]);
      if (saved !== undefined) entries.push([key, saved]);
    }
    return Object.fromEntries(entries);
  };
  return save;
}

const nothingInside = only('');

/** Tools copy the whole spec into annotations. Any but these keeps its key alone. */
const annotations = only(
  'kubesweep/keep kubesweep/keep-until kubesweep/ttl kubesweep/expires kubectl.kubernetes.io/restartedAt ' +
    'controller.kubernetes.io/pod-deletion-cost cluster-autoscaler.kubernetes.io/safe-to-evict karpenter.sh/do-not-disrupt',
  {},
  () => '',
);

/** A valid reference has `@` only before its digest. Any other `@` ends a password that someone put in it. */
const image: Redactor = (value) =>
  typeof value === 'string' ? value.replace(/^.*@(?!sha\d+:[\da-f]+$)/s, '***@') : undefined;

/** A probe or a hook: its kind, port and timing. */
const handler = only(
  'initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold terminationGracePeriodSeconds sleep',
  {
    exec: nothingInside,
    httpGet: only('port scheme', { httpHeaders: only('name') }),
    tcpSocket: only('port'),
    grpc: only('port'),
  },
);

const container = only('name imagePullPolicy resources resizePolicy restartPolicy ports targetContainerName', {
  image,
  env: only('name', { valueFrom: only('secretKeyRef configMapKeyRef fieldRef resourceFieldRef') }),
  envFrom: only('prefix secretRef configMapRef'),
  volumeMounts: only('name mountPath readOnly'),
  securityContext: only('privileged runAsUser runAsGroup runAsNonRoot readOnlyRootFilesystem capabilities'),
  livenessProbe: handler,
  readinessProbe: handler,
  startupProbe: handler,
  lifecycle: only('', { postStart: handler, preStop: handler }),
});

/** A driver's options can be credentials, so of any other source only its kind is saved. */
const volume = only(
  'name emptyDir persistentVolumeClaim hostPath',
  { configMap: only('name'), secret: only('secretName'), csi: only('driver readOnly') },
  nothingInside,
);

/** With no `message`: that is the container's last output, or a runtime's error that quotes a command or a signed URL. */
const state = only('', {
  waiting: only('reason'),
  running: only('startedAt'),
  terminated: only('reason exitCode signal startedAt finishedAt containerID'),
});

const containerStatus = only('name ready started restartCount containerID imageID resources allocatedResources', {
  image,
  state,
  lastState: state,
});

const CONDITION = 'type status reason lastProbeTime lastTransitionTime';
const [withMessage, withoutMessage] = [only(`${CONDITION} message`), only(CONDITION)];

/** These two say why a pod was disrupted or not scheduled. Any controller may write the others. */
const conditions: Redactor = (value) =>
  Array.isArray(value)
    ? value.map((each: unknown) =>
        isRecord(each) && (each.type === 'DisruptionTarget' || each.type === 'PodScheduled')
          ? withMessage(each)
          : withoutMessage(each),
      )
    : undefined;

const metadata = only(
  'name generateName namespace uid resourceVersion generation labels ownerReferences finalizers ' +
    'creationTimestamp deletionTimestamp deletionGracePeriodSeconds',
  { annotations },
);

const spec = only(
  'nodeName nodeSelector affinity tolerations topologySpreadConstraints schedulerName schedulingGates readinessGates ' +
    'priority priorityClassName preemptionPolicy runtimeClassName overhead resources os restartPolicy ' +
    'activeDeadlineSeconds terminationGracePeriodSeconds serviceAccountName imagePullSecrets hostNetwork hostPID hostIPC',
  { containers: container, initContainers: container, ephemeralContainers: container, volumes: volume },
);

const status = only('phase reason message qosClass startTime nominatedNodeName hostIP hostIPs podIP podIPs', {
  conditions,
  containerStatuses: containerStatus,
  initContainerStatuses: containerStatus,
  ephemeralContainerStatuses: containerStatus,
});

/** What is known to be safe of a pod, which is enough to find out why it ended. */
export function redactPod(pod: Record<string, unknown>): Record<string, unknown> {
  const { apiVersion, kind } = pod;
  return { apiVersion, kind, metadata: metadata(pod.metadata), spec: spec(pod.spec), status: status(pod.status) };
}
