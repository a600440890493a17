import { oneLine } from './message.ts';
import type { Medium } from './message.ts';

// A custom notification, the one form of ours that AWS's Slack and Teams integration does not drop. The text is sent as
// a block of code, but Slack finds mentions and links even there, so foreign text is also made to hold none.

const LOOKALIKES: Readonly<Record<string, string>> = { '<': '‹', '>': '›', '@': '＠', '#': '＃', '`': "'" };

/** The dot of what may be a domain. */
const DOMAIN_DOT = /[.。](?=\p{L}{2})/gu;

function withoutMarkup(text: string): string {
  return oneLine(text)
    .replaceAll(/[<>@#`]/g, (mark) => LOOKALIKES[mark] ?? '')
    .replaceAll('://', '[:]//')
    .replaceAll('](', '] (');
}

export const CHAT: Medium = {
  // A description takes 8,000 characters, and a title 250.
  mostBytes: 7_800,
  foreign: (text) => withoutMarkup(text).replaceAll(DOMAIN_DOT, '[.]'),
  prose: withoutMarkup,
  // To a shell, '' is nothing, within single quotes and outside them.
  command: (text) => text.replaceAll(/[<@#`\]]|:(?=\/\/)/g, "$&''").replaceAll(DOMAIN_DOT, "$&''"),
  wrap: ({ subject, text }) => ({
    subject,
    text: JSON.stringify({
      version: '1.0',
      source: 'custom',
      content: { textType: 'client-markdown', title: subject, description: `\`\`\`\n${text}\n\`\`\`` },
    }),
  }),
};
