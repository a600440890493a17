import { CommanderError, type Command } from 'commander';
import { parse } from 'shell-quote';
import { describe, expect, test } from 'vitest';
import { createProgram } from '../../lib/cli/main.ts';
import { Shell } from '../../lib/cli/shell.ts';
import { futileSettings } from '../../lib/config/advice.ts';
import { settingsOf } from '../config/read.ts';
import { PAGES, read, tokensOf } from './pages.ts';

/** Values for the manual's placeholders, where a flag would refuse the placeholder itself. */
const PLACEHOLDERS = { NAMESPACE: 'shop', NS: 'shop' };

/** What the manual quotes that starts like a command and is none. */
const MESSAGES = new Set(['kubesweep ran out of open files']);

const INVOCATION = /^(?:\w+=\S* )*(?:npx )?(?:kubesweep|kubectl sweep)(?= |$)/;

/** The arguments of each kubesweep command in one line of shell. */
function invocationsIn(line: string): string[][] {
  if (MESSAGES.has(line) || !/kubesweep|kubectl sweep/.test(line)) return [];
  const commands: string[][] = [[]];
  for (const word of parse(line, (variable) => `$${variable}`)) {
    if (typeof word === 'string') commands.at(-1)?.push(word);
    else if ('pattern' in word) commands.at(-1)?.push(word.pattern);
    else commands.push([]);
  }
  return commands.flatMap((words) => {
    const start = INVOCATION.exec(words.join(' '))?.[0];
    return start ? [words.slice(start.split(' ').length).map((word) => PLACEHOLDERS[word] ?? word)] : [];
  });
}

function shellLinesOf(code: string, language = ''): string[] {
  const lines = code.replaceAll('\\\n', ' ').split('\n');
  if (language === 'console') return lines.flatMap((line) => /^\$ (.*)/.exec(line)?.[1] ?? []);
  if (language === 'yaml') return lines.flatMap((line) => /\brun: (.*)/.exec(line)?.[1] ?? []);
  return ['sh', ''].includes(language) ? lines : [];
}

/** Leaves a command its parser, and takes away what it does and prints. */
function disarm(command: Command): Command {
  command.configureOutput({ writeOut: () => {}, writeErr: () => {} });
  if (command.commands.length === 0) command.action(() => {});
  command.commands.forEach(disarm);
  return command;
}

function refusalOf(args: string[]): CommanderError | undefined {
  try {
    disarm(createProgram('kubesweep', new Shell())).parse(args, { from: 'user' });
    return undefined;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    return error.exitCode === 0 ? undefined : error;
  }
}

/** A sentence may name a command or its flag, as in "`kubesweep apply --store` sends alerts", and leave the rest out. */
const ONLY_INCOMPLETE = new Set(
  ['missingArgument', 'optionMissingArgument', 'missingMandatoryOptionValue', 'help'].map(
    (code) => `commander.${code}`,
  ),
);

function problemsIn(markdown: string): string[] {
  return tokensOf(markdown).flatMap((token) => {
    const isInSentence = token.type === 'codespan';
    const lines = isInSentence ? [token.text] : token.type === 'code' ? shellLinesOf(token.text, token.lang) : [];
    return lines.flatMap(invocationsIn).flatMap((args) => {
      const refusal = refusalOf(args);
      if (!refusal || (isInSentence && ONLY_INCOMPLETE.has(refusal.code))) return [];
      return `kubesweep ${args.join(' ')}: ${refusal.message}`;
    });
  });
}

const block = (language: string, code: string) => `\`\`\`${language}\n${code}\n\`\`\``;

test.each(PAGES)('every kubesweep command in %s parses', (page) => {
  expect(problemsIn(read(page))).toEqual([]);
});

test('every kubesweep command in the example workflow parses', () => {
  expect(problemsIn(block('yaml', read('examples/github-workflow.yml')))).toEqual([]);
});

test.each(PAGES.filter((page) => page !== 'docs/deploy.md'))('every policy in %s is valid', (page) => {
  const policies = tokensOf(read(page)).flatMap((token) =>
    token.type === 'code' && token.lang === 'yaml' ? token.text : [],
  );
  expect(policies.flatMap((text) => futileSettings(settingsOf(text)))).toEqual([]);
});

describe('the check of commands', () => {
  test.each([
    ['kubesweep sweep', "unknown command 'sweep'"],
    ['kubesweep config pull', "unknown command 'pull'"],
    ['kubesweep plan --dry-run', "unknown option '--dry-run'"],
    ['kubesweep plan -o xml', "'xml' is invalid"],
    ['kubesweep plan --only secrets', "'secrets' is invalid"],
    ['kubesweep explain -n shop', 'missing required argument'],
    ['kubesweep apply --store', 'argument missing'],
    ['kubesweep pause now', 'too many arguments'],
    ['kubesweep plan --fleet --context dev', 'cannot be used with'],
  ])('refuses %s', (line, why) => {
    expect(problemsIn(block('sh', line))).toEqual([expect.stringContaining(why)]);
  });

  test.each([
    block('sh', 'kubesweep plan \\\n  --wrong # why'),
    block('sh', 'cat dump.json | AWS_REGION=eu-west-1 npx kubesweep plan --wrong > plan.txt'),
    block('console', '$ kubectl sweep plan --wrong\nkubesweep printed this'),
    block('yaml', '- run: kubesweep plan --wrong'),
    'Run `kubesweep plan\n--wrong`, and not `kubesweep explain`.',
    '| To plan |\n|---|\n| `kubesweep plan --wrong` |',
  ])('finds the command in %j', (markdown) => {
    expect(problemsIn(markdown)).toEqual(["kubesweep plan --wrong: error: unknown option '--wrong'"]);
  });
});
