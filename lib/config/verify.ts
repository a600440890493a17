import { InputError } from '../base/errors.ts';
import { COLLECTOR_NAMES, COLLECTORS } from '../collectors/index.ts';
import type { Config } from './config.ts';
import type { Layer } from './layers.ts';

/** Finishes reading a policy, with the checks whose code is loaded only for a policy that needs it. */
export async function verified(config: Config): Promise<Config> {
  const layers = [config.base, ...config.overrides, ...config.clusterLayers];
  const problems = (await Promise.all(layers.map(problemsIn))).flat();
  if (problems.length > 0) throw new InputError(...problems);
  return config;
}

async function problemsIn({ origin, values, place }: Layer): Promise<string[]> {
  const problems: string[] = [];
  for (const name of COLLECTOR_NAMES) {
    const collector = COLLECTORS[name];
    const faults = (await collector.verify?.(collector.settings.parse(values[name]))) ?? [];
    problems.push(...faults.map(({ path, message }) => `${place?.([name, ...path]) ?? origin}: ${message}`));
  }
  return problems;
}
