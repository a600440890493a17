import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import GithubSlugger from 'github-slugger';
import { expect, test } from 'vitest';
import { PAGES, read, ROOT, tokensOf } from './pages.ts';

const plainText = (tokens) => tokens.map((token) => (token.tokens ? plainText(token.tokens) : token.text)).join('');

function anchorsOf(markdown: string): string[] {
  const slugger = new GithubSlugger();
  return tokensOf(markdown).flatMap((token) => (token.type === 'heading' ? slugger.slug(plainText(token.tokens)) : []));
}

const relativeLinks = (markdown: string) =>
  tokensOf(markdown)
    .flatMap((token) => (token.type === 'link' || token.type === 'image' ? token.href : []))
    .filter((href) => !URL.canParse(href));

function deadLinks(page: string, markdown: string): string[] {
  return relativeLinks(markdown).filter((href) => {
    const [path, anchor] = href.split('#').map(decodeURIComponent);
    if (!path) return !anchorsOf(markdown).includes(anchor ?? '');
    const target = join(dirname(page), path);
    if (!existsSync(join(ROOT, target))) return true;
    return anchor !== undefined && !(target.endsWith('.md') && anchorsOf(read(target)).includes(anchor));
  });
}

test.each(PAGES)('every link in %s leads somewhere', (page) => {
  expect(deadLinks(page, read(page))).toEqual([]);
});

test('the README links to every page of the manual', () => {
  const manual = PAGES.filter((page) => page.startsWith('docs/'));
  const linked = relativeLinks(read('README.md'));

  expect(manual).toContain('docs/guides/first-sweep.md');
  expect(manual.filter((page) => !linked.includes(page))).toEqual([]);
});

test('a link to a missing file or heading is found, wherever it stands', () => {
  const markdown = [
    "# The cluster's `config-gc`",
    '## Twice\n## Twice',
    '```sh\n# comment\n[code](not-a-link.md)\n```',
    '[a](#the-clusters-config-gc) [b](#twice-1) [c](../README.md#limits) [d](../examples) [e](https://example.com/#x)',
    '[a](#actions) [b](#comment) [c](#twice-2) ![d](gone.png) [e][far]',
    '| In a table |\n|---|\n| [a](README.md) |',
    '- [in a\n  list](../README.md#Limits)',
    '[far]: ../README.md#gone',
  ].join('\n\n');

  expect(deadLinks('docs/page.md', markdown)).toEqual([
    '#actions',
    '#comment',
    '#twice-2',
    'gone.png',
    '../README.md#gone',
    'README.md',
    '../README.md#Limits',
  ]);
});
