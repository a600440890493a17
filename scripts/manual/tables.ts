import type { Command, Option } from 'commander';
import * as z from 'zod';
import { groupBy } from '../../lib/base/collections.ts';
import { matchesAny } from '../../lib/base/match.ts';
import { policyJsonSchema } from '../../lib/cli/json-schema.ts';
import { createProgram } from '../../lib/cli/main.ts';
import { Shell } from '../../lib/cli/shell.ts';
import { COLLECTORS, isCollectorName } from '../../lib/collectors/index.ts';
import { PROTECTION_REASONS, SHARED_REASONS } from '../../lib/collectors/reasons.ts';
import { COMMON_KEY_NAMES } from '../../lib/collectors/section.ts';

// The manual's tables of keys, reason codes, commands and flags, from the code that defines them.

const schemaNode = z.object({
  description: z.string().optional(),
  default: z.unknown().optional(),
  required: z.array(z.string()).optional(),
  get properties(): z.ZodOptional<z.ZodRecord<z.ZodString, typeof schemaNode>> {
    return z.record(z.string(), schemaNode).optional();
  },
  get items(): z.ZodOptional<typeof schemaNode> {
    return schemaNode.optional();
  },
});
type SchemaNode = z.output<typeof schemaNode>;

export interface PolicyKey {
  key: string;
  fallback: string;
  meaning: string;
}

/** The keys that every collector has are listed once, as `COLLECTOR.key`. */
export function policyKeys(): PolicyKey[] {
  const keys = keysIn(schemaNode.parse(policyJsonSchema()), '').flatMap((each) => {
    const [section = '', name = '', ...deeper] = each.key.replace('rules[]', 'rules').split('.');
    const isCommon = isCollectorName(section) && deeper.length === 0 && COMMON_KEY_NAMES.includes(name);
    if (!isCommon || each.key === 'rules[].mode') return each;
    return section === 'pods' ? { ...each, key: `COLLECTOR.${name}` } : [];
  });
  return keys.filter(({ key }) => !/^overrides\[]\.(?!match)/.test(key));
}

function keysIn({ properties = {}, required = [] }: SchemaNode, prefix: string): PolicyKey[] {
  return Object.entries(properties).flatMap(([name, node]) => {
    const key = prefix + name;
    if (node.properties) return keysIn(node, `${key}.`);
    const unset = required.includes(name) ? 'required' : 'unset';
    const own = { key, fallback: node.default === undefined ? unset : code(asYaml(node.default)) };
    return [{ ...own, meaning: node.description ?? '' }, ...(node.items ? keysIn(node.items, `${key}[].`) : [])];
  });
}

function asYaml(value: unknown): string {
  return JSON.stringify(value)
    .replaceAll(/"(\w[\w-]*)"/g, '$1')
    .replaceAll(/[,:]/g, '$& ');
}

function keysTable(patterns: readonly string[]): string {
  const rows = policyKeys().filter(({ key }) => matchesAny(patterns, key));
  return table(
    ['Key', 'Default', 'Meaning'],
    rows.map(({ key, fallback, meaning }) => [code(key), fallback, prose(meaning)]),
  );
}

function codesTable([name = '']: readonly string[]): string {
  const shared = name === 'protections' ? PROTECTION_REASONS : SHARED_REASONS;
  const reasons = isCollectorName(name) ? COLLECTORS[name].reasons : shared;
  const rows = (['goes', 'stays', 'blocked'] as const).flatMap((verdict) =>
    Object.entries(reasons[verdict]).map(([reason, meaning]) => [code(reason), verdict, prose(meaning)]),
  );
  return table(['Code', 'Verdict', 'Meaning'], rows);
}

function commands(parent: Command = createProgram('kubesweep', new Shell()), lead = ''): [string, Command][] {
  return parent.commands.flatMap((each): [string, Command][] =>
    each.commands.length > 0 ? commands(each, `${each.name()} `) : [[lead + each.name(), each]],
  );
}

function commandsTable(): string {
  const rows = commands().map(([name, command]) => {
    const usage = command.usage().replace('[options]', '').trim();
    return [code(`${name} ${usage}`.trim()), prose(command.description())];
  });
  return table(['Command', 'What it does'], rows);
}

const SHARED_GROUPS = ['Target', 'Policy'];

/** One row for each flag, however many commands take it. A shared group's flags are listed without their commands. */
function flagsTable([group]: readonly string[]): string {
  const uses = commands().flatMap(([name, { options }]) =>
    options
      .filter((option) => SHARED_GROUPS.find((each) => option.helpGroupHeading === `${each}:`) === group)
      .map((option) => ({ name, option })),
  );
  const rows = [...groupBy(uses, ({ option }) => `${option.flags} ${meaningOf(option)}`).values()]
    .flatMap((same) => same.slice(0, 1).map(({ option }) => ({ option, names: same.map(({ name }) => name) })))
    .toSorted((a, b) => (group ? 0 : (a.option.long ?? '').localeCompare(b.option.long ?? '')))
    .map(({ option, names }) => [code(option.flags), ...(group ? [] : [names.join(', ')]), prose(meaningOf(option))]);
  return table(['Flag', ...(group ? [] : ['Commands']), 'Meaning'], rows);
}

function meaningOf({ description, argChoices, defaultValue, defaultValueDescription, envVar }: Option): string {
  if (argChoices) return `${description}: ${argChoices.map(code).join(', ')}`;
  const fallback: unknown = envVar ? `$${envVar}` : (defaultValueDescription ?? defaultValue);
  return typeof fallback === 'string' ? `${description}; by default ${code(fallback)}` : description;
}

const code = (text: string): string => `\`${text}\``;

/** The code's texts are for terminals and editors, so they mark no names as code. */
const NAME = /`[^`]*`|\$\w+|--[a-z-]+|s3:\/\/[\w/]+|(?<![\w/])\/\w+|\b[a-z]+(?:[./][\w-]+)+|\b[a-z]+[A-Z]\w*/g;

function prose(text: string): string {
  return text
    .replaceAll(NAME, (name) => (name.startsWith('`') ? name : code(name)))
    .replace(/^(?!kubesweep)\w/, (first) => first.toUpperCase())
    .replace(/\.$/, '');
}

function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(' | ')} |\n`;
  return `${line(header)}|${'---|'.repeat(header.length)}\n${rows.map(line).join('')}`;
}

const TABLES: Readonly<Record<string, (words: readonly string[]) => string>> = {
  keys: keysTable,
  codes: codesTable,
  commands: commandsTable,
  flags: flagsTable,
};

/** A page, with the table beneath each comment such as `<!-- table: keys pods.* -->` made anew. */
export function withTables(page: string): string {
  return page.replaceAll(
    /^(<!-- table: (\w+) ?(.*?) -->\n)(?:\n(?:\|.*\n)+)?/gm,
    (_, comment: string, kind: string, words: string) => {
      const make = TABLES[kind];
      if (!make) throw new Error(`there is no table of ${kind}`);
      return `${comment}\n${make(words.split(' ').filter(Boolean))}`;
    },
  );
}
