import { bareCommand } from '../base/advice.ts';
import type { Worded } from '../base/advice.ts';
import { shellWords } from '../base/text.ts';
import { KEEP } from '../cluster/marks.ts';
import { COLLECTORS, isCollectorName } from '../collectors/index.ts';
import type { Named } from '../kube/objects/meta.ts';
import { fullName } from '../kube/objects/resources.ts';
import type { Resource } from '../kube/objects/resources.ts';

/** The command that protects an object from these collectors. */
export function keepCommand(
  { resource, namespace, name }: Named & { resource: Resource },
  collectors: readonly string[],
): Worded {
  const own = collectors.filter(isCollectorName).find((each) => COLLECTORS[each].keepWith);
  const mark = (own && COLLECTORS[own].keepWith) ?? `${KEEP}=true`;
  const words = [`${fullName(resource)}/${name}`, ...(namespace ? ['-n', namespace] : []), mark];
  return bareCommand(`kubectl annotate --overwrite ${shellWords(...words)}`);
}
