/** What to do about something. */
export interface Advice {
  /** In words, for someone whose kubectl points at the cluster already. */
  hint?: string | undefined;
  /** The commands in `hint`, in their order, each exactly as it stands there. */
  commands?: string[] | undefined;
}

export type Worded = Advice & { hint: string };

/** Plain words, or words with commands in them, as `advice` makes those. */
export type Hint = string | Advice;

/** Prose, or one command. */
export interface Part {
  text: string;
  isCommand: boolean;
  /** The command stands between backticks, which are in no part. */
  isQuoted?: boolean;
}

/** A template that gives a hint's words and its commands at once, so that the two cannot differ. */
export function advice(literals: TemplateStringsArray, ...values: readonly Hint[]): Worded {
  const inner = values.map(adviceOf);
  return {
    hint: literals.map((literal, at) => literal + (inner[at]?.hint ?? '')).join(''),
    commands: inner.flatMap(({ commands = [] }) => commands),
  };
}

/** A command within a sentence. Whatever it holds from outside must have been through `shellWords`. */
export function command(text: string): Advice {
  return { hint: `\`${text}\``, commands: [text] };
}

/** The same without backticks, for the end of a hint. */
export function bareCommand(text: string): Worded {
  return { hint: text, commands: [text] };
}

/** Only the advice, of anything that has some. A field with no value is left out. */
export function adviceOf(from: Hint | undefined): Advice {
  const { hint, commands }: Advice = typeof from === 'string' ? { hint: from } : (from ?? {});
  return { ...(hint && { hint }), ...(commands?.length && { commands }) };
}

/** Prose and commands in turn. The first and the last are prose, which may be empty. */
export function partsOf({ hint = '', commands = [] }: Advice): Part[] {
  const parts: Part[] = [];
  let from = 0;
  for (const text of commands) {
    const start = hint.indexOf(text, from);
    if (start < 0 || text === '') continue;
    const isQuoted = hint[start - 1] === '`' && hint[start + text.length] === '`';
    parts.push({ text: hint.slice(from, start - Number(isQuoted)), isCommand: false });
    parts.push({ text, isCommand: true, isQuoted });
    from = start + text.length + Number(isQuoted);
  }
  return [...parts, { text: hint.slice(from), isCommand: false }];
}
