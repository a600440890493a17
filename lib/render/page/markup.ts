import { plural } from '../counts.ts';
import { printable } from '../terminal.ts';

/** HTML that we wrote, as opposed to text, which is always escaped. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

type Content = string | number | Markup | false | undefined | readonly Content[];

/** A template whose values are safe between tags and in quoted attributes. */
export function markup(literals: TemplateStringsArray, ...values: readonly Content[]): Markup {
  return new Markup(literals.map((literal, index) => literal + sourceOf(values[index])).join(''));
}

/** Data for the page's script. With no `<` in it, nothing can end the element early. */
export function dataBlock(id: string, value: unknown): Markup {
  const json = new Markup(JSON.stringify(value).replaceAll('<', '\\u003c'));
  return markup`<script type="application/json" id="${id}">${json}</script>`;
}

/** The first `open` items, and the rest behind a line that counts them. */
export function foldedList(className: string, items: readonly Markup[], open: number, noun: string): Markup {
  const rest = items.slice(open);
  const folded = markup`<details><summary>${plural(rest.length, noun)}</summary><ul class="${className}">${rest}</ul></details>`;
  return markup`<ul class="${className}">${items.slice(0, open)}</ul>${rest.length > 0 && folded}`;
}

function sourceOf(content: Content): string {
  if (content === false || content === undefined) return '';
  if (content instanceof Markup) return content.source;
  if (typeof content === 'object') return content.map(sourceOf).join('');
  return printable(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
