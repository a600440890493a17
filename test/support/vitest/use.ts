import { afterAll, beforeEach, onTestFinished } from 'vitest';
import { startLocalAws, type LocalAws } from '../aws/local-aws.ts';
import type { Place } from '../aws/ssm.ts';
import type { Endpoint } from '../kube/api.ts';
import { startControlPlane, type ControlPlane, type ControlPlaneOptions } from '../kube/control-plane.ts';
import { startControllers, type Controller } from '../kube/controllers.ts';
import { whyNoControllers } from '../programs/kubernetes.ts';
import { startFaultProxy, type FaultProxy, type ProxyOptions } from '../proxy/fault-proxy.ts';

// Await these at the top of a test file: one instance serves the file, and is reset before each test.

function resetBeforeEach<T extends { reset: () => unknown }>(resource: T): T {
  beforeEach(async () => {
    await resource.reset();
  });
  return resource;
}

function use<T extends { reset: () => unknown; stop: () => Promise<void> }>(resource: T): T {
  afterAll(() => resource.stop());
  return resetBeforeEach(resource);
}

type Choice = Pick<ControlPlaneOptions, 'knative' | 'addOns'>;

const planes = new Map<string, Promise<ControlPlane>>();

/**
 * An empty control plane with an audit log, for a file that seeds it once. Starting one takes seconds, so a worker's
 * files use the same ones in turn. They end with the worker.
 */
export async function borrowControlPlane({ knative = false, addOns = false }: Choice = {}): Promise<ControlPlane> {
  const key = `${knative} ${addOns}`;
  const starting = planes.get(key) ?? startControlPlane({ knative, addOns, audit: true });
  planes.set(key, starting);
  const plane = await starting;
  await plane.reset();
  return plane;
}

export async function useControlPlane(choice?: Choice): Promise<ControlPlane> {
  return resetBeforeEach(await borrowControlPlane(choice));
}

export interface WithControllers {
  plane: ControlPlane;
  /**
   * Call it after seeding: a controller that saw a workload before its pods would make more. They stop with the test,
   * or sooner through the function that this gives.
   */
  startControllers: () => Promise<() => Promise<void>>;
}

/** A control plane with real controllers. Without their program the tests are skipped, except in CI, where they fail. */
export async function useControllers(names: Controller[], choice?: Choice): Promise<WithControllers> {
  const missing = process.env.CI ? undefined : whyNoControllers();
  if (missing) beforeEach(({ skip }) => skip(missing));
  const plane = await useControlPlane(choice);
  const start = async () => {
    const stop = await startControllers(plane, names);
    onTestFinished(stop);
    return stop;
  };
  return { plane, startControllers: start };
}

export async function useLocalAws(home?: Partial<Place>): Promise<LocalAws> {
  return use(await startLocalAws(home));
}

export async function useFaultProxy(upstream: Endpoint, options?: Omit<ProxyOptions, 'hook'>): Promise<FaultProxy> {
  return use(await startFaultProxy(upstream, options));
}
