import { expect, test } from 'vitest';
import { SCRIPT, STYLESHEET } from '../../lib/render/page/assets.ts';
import { runCli } from '../support/index.ts';
import { fileWith } from './helpers.ts';

test("the built CLI holds the page's script and stylesheet", async () => {
  const dump = fileWith(JSON.stringify({ apiVersion: 'v1', kind: 'PodList', items: [] }), 'dump.json');

  const { stdout } = await runCli(['plan', '--from', dump, '-o', 'html']);

  expect(stdout).toContain(`<style>${STYLESHEET}</style>`);
  expect(stdout).toContain(`<script type="module">${SCRIPT}</script>`);
});
