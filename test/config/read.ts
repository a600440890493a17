import { InputError } from '../../lib/base/errors.ts';
import { parsePolicy } from '../../lib/config/config.ts';
import { parseParameters } from '../../lib/config/parameters.ts';
import { resolveSettings } from '../../lib/config/resolve.ts';
import type { ClusterIdentity } from '../../lib/contract/cluster.ts';

export const PROD: ClusterIdentity = {
  name: 'prod',
  account: '111111111111',
  region: 'eu-west-1',
  status: 'ACTIVE',
  tags: {},
};

export const policy = (text: string) => parsePolicy({ origin: 'p.yaml', text });

/** Keys are names under `/kubesweep/`. */
export const parameters = (values: Record<string, string>) =>
  parseParameters(
    '/kubesweep',
    Object.entries(values).map(([name, text]) => ({ origin: `/kubesweep/${name}`, text })),
  );

/** As JSON, so that durations compare as text. */
export const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value));

export const settingsOf = (text: string, cluster: Partial<ClusterIdentity> = {}) =>
  resolveSettings(policy(text), { ...PROD, ...cluster }).settings;

/** Anything but a refusal of the input fails the test. */
export function problemsOf(read: () => unknown): readonly string[] {
  try {
    read();
  } catch (error) {
    if (error instanceof InputError) return error.problems;
    throw error;
  }
  throw new Error('It was accepted');
}

export const ALIAS_BOMB = [
  'l0: &l0 [x, x, x, x, x, x, x, x, x]',
  ...Array.from({ length: 9 }, (_, at) => `l${at + 1}: &l${at + 1} [${Array(9).fill(`*l${at}`).join(', ')}]`),
].join('\n');
