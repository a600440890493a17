import { Option } from 'commander';
import type { Command } from 'commander';
import type { Advice } from '../../base/advice.ts';
import { isRecord } from '../../base/collections.ts';
import { human } from '../../base/duration.ts';
import { InputError } from '../../base/errors.ts';
import { inline } from '../../base/text.ts';
import { NO_POLICY } from '../../config/config.ts';
import { describeFrozen, describePause } from '../../config/holds.ts';
import { explain } from '../../inspect/explain.ts';
import type { Explanation } from '../../inspect/explain.ts';
import { qualifiedName } from '../../kube/objects/meta.ts';
import { namespaceName } from '../../kube/objects/names.ts';
import { adviceFor } from '../../render/advice.ts';
import { renderNote } from '../../render/note.ts';
import { renderHint } from '../../render/problem.ts';
import { renderSettings } from '../../render/settings.ts';
import { renderTable } from '../../render/table.ts';
import { toJson } from '../../render/terminal.ts';
import type { Terminal } from '../../render/terminal.ts';
import { withConnection } from '../../sweep/target.ts';
import { checkedBy, configOptions, newCommand, outputOption, single, targetOptions, withOptions } from '../flags.ts';
import type { ConfigFlags, TargetFlags } from '../flags.ts';
import { parseObjectName } from '../object-name.ts';
import { oneSweep } from '../setup.ts';
import { EXIT } from '../shell.ts';
import type { Shell } from '../shell.ts';

type ExplainFlags = TargetFlags & ConfigFlags & { namespace?: string; allSettings?: boolean; output: 'table' | 'json' };

const VERDICTS: Readonly<Record<Exclude<Explanation['verdict'], 'unknown'>, string>> = {
  keep: 'is kept',
  blocked: 'is blocked: it should go, and is left for a person',
  delete: 'would be deleted',
  forceDelete: 'would be force-deleted',
  evict: 'would be evicted',
  removeCondition: 'would lose a condition',
};

const BY_DEFAULTS =
  'no policy was read, so this uses the defaults and your sweeps may decide otherwise. Name yours with --config FILE or --ssm PREFIX.';

export function explainCommand(shell: Shell): Command {
  return withOptions(
    newCommand(
      'explain',
      'Say why one object goes or stays, and what to do about it.',
      'explain revision/web-00007 -n shop --ssm /kubesweep',
      'explain node/ip-10-0-1-17 --cluster prod',
    ),
    single('-n, --namespace <name>', "its namespace, in place of the context's", checkedBy(namespaceName)),
    new Option('--all-settings', 'show every setting, and not only those that decided it'),
    outputOption('table', 'json'),
    targetOptions(),
    configOptions(),
  )
    .argument('<kind/name>', 'any kind as kubectl names it, such as pod/NAME or job/NAME')
    .argument('[name]', 'for the form KIND NAME')
    .usage('[options] <kind/name>')
    .action(async (typed: string, apart: string | undefined, flags: ExplainFlags) => {
      const { kind, resource: own, name } = parseObjectName(apart === undefined ? typed : `${typed}/${apart}`);
      const sweep = await oneSweep(shell, flags);
      const explanation = await withConnection(sweep, shell.stop, async ({ reader }) => {
        const resource = own ?? (await reader.resolve(kind));
        if (!resource)
          throw new InputError(`the cluster has no kind ${kind}; \`kubectl api-resources\` lists those that it has`);
        const namespace = resource.isNamespaced
          ? (flags.namespace ?? sweep.target.defaultNamespace ?? 'default')
          : undefined;
        return explain(sweep, reader, { resource, namespace, name });
      });

      const named = <T extends Advice>(each: T): T => ({ ...each, ...adviceFor(sweep.target.identity, each) });
      const usesDefaults = sweep.layers[0]?.origin === NO_POLICY.origin;
      if (flags.output === 'json') shell.print(toJson(jsonOf(explanation, usesDefaults)));
      else {
        if (usesDefaults) shell.print(renderNote('note:    ', 'warn', BY_DEFAULTS, shell.stdout));
        shell.print(render(named(explanation), shell.stdout, flags.allSettings ?? false));
      }
      shell.tell('warning', explanation.warnings.map(named));
      shell.tell('error', explanation.errors.map(named));
      if (explanation.verdict === 'unknown') shell.exitCode = EXIT.notOk;
    });
}

function jsonOf({ related, warnings, ...own }: Explanation, usesDefaults: boolean): unknown {
  return {
    ...own,
    ...(related && { [related.key]: related.values }),
    warnings: usesDefaults ? [{ message: BY_DEFAULTS }, ...warnings] : warnings,
  };
}

function render(explanation: Explanation, terminal: Terminal, all: boolean): string {
  const { reasons, related } = explanation;
  const settings = explanation.settings
    .flatMap((each) => splitRules(each, explanation.rules))
    .filter(({ decided }) => all || decided);
  const showsRelated = related && (all || related.decided);
  const sections = [
    renderVerdict(explanation, terminal),
    renderTable(
      ['REASON', 'WHY'],
      reasons.map(({ reason, message }) => [reason, message]),
      terminal,
    ),
    settings.length > 0 && renderSettings('SETTING', settings, terminal),
    showsRelated &&
      (related.values ? renderSettings(related.key.toUpperCase(), related.values, terminal) : `${related.ifAbsent}\n`),
  ];
  return sections.filter(Boolean).join('\n');
}

/** `rules` is one setting, and too long to read as one. This gives a row for each key of each rule. */
function splitRules(setting: Explanation['settings'][number], deciding: readonly string[]): Explanation['settings'] {
  const { key, value: rules, origin } = setting;
  if (key !== 'rules' || !Array.isArray(rules) || rules.length === 0) return [setting];
  return rules.filter(isRecord).flatMap(({ name, ...rule }) =>
    Object.entries(rule)
      .filter(([, value]) => value !== undefined && inline(value) !== '[]')
      .map(([own, value]) => ({
        key: `rules[${String(name)}].${own}`,
        value,
        origin,
        decided: deciding.includes(String(name)),
      })),
  );
}

function renderVerdict(explanation: Explanation, terminal: Terminal): string {
  const { kind, cluster, verdict, hint, rules } = explanation;
  const subject = `${kind} ${qualifiedName(explanation)} in ${cluster}`;
  const next = hint ? renderHint('next:    ', explanation, terminal) : '';
  if (verdict === 'unknown')
    return renderNote('verdict: ', 'bad', `cannot tell whether ${subject} goes or stays`, terminal) + next;
  return (
    renderNote('verdict: ', verdict === 'keep' ? 'good' : 'warn', `${subject} ${VERDICTS[verdict]}`, terminal) +
    (rules.length > 0 ? renderNote('by rule: ', 'strong', rules.join(', '), terminal) : '') +
    renderNote('eligible:', 'strong', eligibility(explanation), terminal) +
    holdsOn(explanation)
      .map((hold) => renderNote('on hold: ', 'warn', hold, terminal))
      .join('') +
    next
  );
}

function holdsOn({ paused, pausedUntil, frozen }: Explanation): string[] {
  return [
    ...(paused ? [`sweeping is ${describePause(pausedUntil)}`] : []),
    ...(frozen ? [`the cluster is ${describeFrozen(frozen)}`] : []),
  ];
}

function eligibility(explanation: Explanation): string {
  const { verdict, eligibleAt, now, mode } = explanation;
  if (eligibleAt)
    return `in ${human(Date.parse(eligibleAt) - Date.parse(now))}, at ${eligibleAt}, if nothing else changes`;
  if (verdict === 'keep' || verdict === 'blocked') return 'not by time alone';
  if (mode === 'plan') return 'now, but its settings say to only plan';
  return holdsOn(explanation).length > 0 ? 'as soon as sweeping goes on' : 'now, within the limits of a run';
}
