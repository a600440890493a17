import path from 'node:path';
import { topicsFrom } from '../fleet/alerts/topics.ts';
import type { Topics } from '../fleet/status/news.ts';
import type { Store } from '../store/store.ts';
import type { ConfigFlags, TargetFlags } from './flags.ts';
import type { Shell } from './shell.ts';

/** Where an apply's alerts go. Their commands are run from another folder, so every path in them is absolute. */
export function topicsOf(
  shell: Shell,
  { config, ssm, kubeconfig = process.env.KUBECONFIG }: ConfigFlags & TargetFlags,
  { store, prefix }: { store: Store | undefined; prefix: string | undefined },
): Topics {
  // With a file and no --ssm, the prefix is only where a pause is read.
  const parameters = prefix && (ssm || !config) ? ['--ssm', prefix] : [];
  const file = config === undefined ? [] : ['--config', path.resolve(config)];
  const kubeconfigs = kubeconfig?.split(path.delimiter).filter(Boolean);
  return topicsFrom(process.env, shell.windUp, {
    store: store?.location,
    prefix,
    policy: config === '-' ? undefined : [...file, ...parameters],
    kubeconfig: kubeconfigs?.map((each) => path.resolve(each)).join(path.delimiter),
  });
}
