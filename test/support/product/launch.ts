import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Environment } from '../process.ts';

export interface LaunchOptions {
  /** Laid over the safe environment. */
  env?: Environment;
  /** The build to run. Default: the one that vitest's global setup made. */
  dist?: string;
  nodeArgs?: string[];
}

export function builtFile(name: string, dist = process.env.KUBESWEEP_TEST_DIST): string {
  if (!dist) throw new Error(process.env.KUBESWEEP_TEST_BUILD_ERROR ?? 'Pass `dist`, or set KUBESWEEP_TEST_DIST');
  const file = resolve(dist, `${name}.js`);
  if (!existsSync(file)) throw new Error(`The build has no ${file}`);
  return file;
}
