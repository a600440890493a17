import type { Command } from 'commander';
import { human } from '../../base/duration.ts';
import { explain } from '../../inspect/explain.ts';
import type { Explanation } from '../../inspect/explain.ts';
import { qualifiedName } from '../../kube/objects/meta.ts';
import { namespaceName } from '../../kube/objects/names.ts';
import { renderNote } from '../../render/note.ts';
import { renderSettings } from '../../render/settings.ts';
import { renderTable } from '../../render/table.ts';
import { toJson } from '../../render/terminal.ts';
import type { Terminal } from '../../render/terminal.ts';
import { withConnection } from '../../sweep/target.ts';
import { checkedBy, command, configOptions, outputOption, single, targetOptions, withOptions } from '../flags.ts';
import type { ConfigFlags, TargetFlags } from '../flags.ts';
import { parseObjectName } from '../object-name.ts';
import { oneSweep } from '../setup.ts';
import type { Shell } from '../shell.ts';

type ExplainFlags = TargetFlags & ConfigFlags & { namespace?: string; output: 'table' | 'json' };

const VERDICTS: Readonly<Record<Explanation['verdict'], string>> = {
  keep: 'is kept',
  blocked: 'is blocked: it should go, and is left for a person',
  delete: 'would be deleted',
  forceDelete: 'would be force-deleted',
  evict: 'would be evicted',
  removeCondition: 'would lose a condition',
};

export function explainCommand(shell: Shell): Command {
  return withOptions(
    command(
      'explain',
      'Say why one pod, Revision or node goes or stays.',
      'explain revision/web-00007 -n shop',
      'explain node/ip-10-0-1-17 --cluster prod',
    ),
    single('-n, --namespace <name>', "its namespace, in place of the context's", checkedBy(namespaceName)),
    outputOption('table', 'json'),
    targetOptions(),
    configOptions(),
  )
    .argument('<kind/name>', 'pod/NAME, revision/NAME or node/NAME')
    .argument('[name]', 'for the form KIND NAME')
    .usage('[options] <kind/name>')
    .action(async (typed: string, apart: string | undefined, flags: ExplainFlags) => {
      const { resource, name } = parseObjectName(apart === undefined ? typed : `${typed}/${apart}`);
      const sweep = await oneSweep(shell, flags);
      const namespace = resource.isNamespaced
        ? (flags.namespace ?? sweep.target.defaultNamespace ?? 'default')
        : undefined;
      const explanation = await withConnection(sweep, shell.stop, ({ reader }) =>
        explain(sweep, reader, { resource, namespace, name }),
      );
      const { related, ...own } = explanation;
      const json = { ...own, ...(related && { [related.key]: related.values }) };
      shell.print(flags.output === 'json' ? toJson(json) : render(explanation, shell.stdout));
      shell.tell('warning', explanation.warnings);
      shell.tell('error', explanation.errors);
    });
}

function render(explanation: Explanation, terminal: Terminal): string {
  const { kind, cluster, verdict, reasons, settings, related } = explanation;
  const headline = `${kind} ${qualifiedName(explanation)} in ${cluster} ${VERDICTS[verdict]}`;
  const sections = [
    renderNote('verdict: ', verdict === 'keep' ? 'good' : 'warn', headline, terminal) +
      renderNote('eligible:', 'strong', eligibility(explanation), terminal),
    renderTable(
      ['REASON', 'WHY'],
      reasons.map(({ reason, message }) => [reason, message]),
      terminal,
    ),
    renderSettings('SETTING', settings, terminal),
    ...(related
      ? [related.values ? renderSettings(related.key.toUpperCase(), related.values, terminal) : `${related.ifAbsent}\n`]
      : []),
  ];
  return sections.join('\n');
}

function eligibility({ verdict, eligibleAt, now, mode }: Explanation): string {
  if (eligibleAt)
    return `in ${human(Date.parse(eligibleAt) - Date.parse(now))}, at ${eligibleAt}, if nothing else changes`;
  if (verdict === 'keep' || verdict === 'blocked') return 'not by time alone';
  return mode === 'plan' ? 'now, but this cluster only plans' : 'now, within the limits of a run';
}
