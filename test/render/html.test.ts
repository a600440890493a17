import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import type { Report } from '../../lib/contract/report.ts';
import { renderHtml } from '../../lib/render/html.ts';
import { launchBrowser, NO_BROWSER } from './browser.ts';
import { action, cluster, report, reportSaying, times } from './reports.ts';

const HOSTILE = `</script><!--<script>"'></title></select><img src="x.png" onerror="document.title='ran'">&amp;`;

const FLEET = report(
  [
    cluster('dev', { actions: times(4998, (index) => action(`web-${index}`)), kept: { Routed: 12 } }),
    cluster('prod', {
      mode: 'apply',
      status: 'partial',
      errors: [{ message: 'may not delete pods', hint: 'apply the output of kubesweep rbac' }],
      actions: [
        action('db-0', { namespace: 'data', reason: 'Finalizers', outcome: 'blocked' }),
        action('api-0', { owner: 'ReplicaSet/gateway', outcome: 'failed' }),
      ],
    }),
  ],
  { status: 'partial' },
);

let folder: string;
beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'kubesweep-html-'));
});
afterAll(() => rm(folder, { recursive: true }));

it('is the same page from a minified bundle', async () => {
  const outfile = join(folder, 'html.mjs');
  const entryPoints = [fileURLToPath(new URL('../../lib/render/html.ts', import.meta.url))];
  await build({ entryPoints, outfile, bundle: true, minify: true, keepNames: true, platform: 'node', format: 'esm' });
  const bundled: { renderHtml: typeof renderHtml } = await import(pathToFileURL(outfile).href);
  const small = reportSaying('café');
  expect(bundled.renderHtml(small)).toBe(renderHtml(small));
});

describe('in a browser', () => {
  let browser: Browser | undefined;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  beforeEach(({ skip }) => skip(browser === undefined, NO_BROWSER));
  afterAll(() => browser?.close());

  /** `incidents` gathers script errors, refusals by the page's policy, and requests for anything but the page. */
  async function open(of: Report, options: BrowserContextOptions = {}): Promise<{ page: Page; incidents: string[] }> {
    const url = pathToFileURL(join(folder, 'report.html'));
    await writeFile(url, renderHtml(of));
    const page = await browser!.newPage({ offline: true, ...options });
    onTestFinished(() => page.close());
    const incidents: string[] = [];
    page.on('console', (message) => incidents.push(message.text()));
    page.on('pageerror', (error) => incidents.push(error.message));
    page.on('request', (request) => request.url() !== url.href && incidents.push(request.url()));
    await page.goto(url.href);
    return { page, incidents };
  }

  const objects = (page: Page) => page.locator('td.object').allInnerTexts();
  const count = (page: Page) => page.getByRole('status').innerText();
  async function press(page: Page, ...keys: string[]): Promise<void> {
    for (const key of keys) await page.keyboard.press(key);
  }

  it('shows the status, the fixes and the reasons', async () => {
    const { page, incidents } = await open(FLEET);
    expect(await page.locator('.verdict').textContent()).toMatch(/^partial Something failed/);
    expect(await page.locator('.fix').innerText()).toBe('Fix: apply the output of kubesweep rbac');
    expect(await page.locator('.chart b').allInnerTexts()).toEqual([
      'Evicted',
      '4,999',
      'Finalizers',
      '1',
      'Routed',
      '12',
    ]);
    expect(await page.getByRole('rowheader').allInnerTexts()).toEqual(['prod', 'dev']);
    expect(incidents).toEqual([]);
  });

  it.each([false, true])('keeps hostile text as text and fetches nothing (policy off: %s)', async (bypassCSP) => {
    const { page, incidents } = await open(reportSaying(HOSTILE), { bypassCSP });
    await page.getByLabel('Namespace').selectOption(HOSTILE);
    expect(await page.locator('td.namespace').innerText()).toBe(HOSTILE);
    expect(await page.locator('.fix').first().innerText()).toBe(`Fix: ${HOSTILE}`);
    expect(await page.getByRole('rowheader', { name: HOSTILE }).getAttribute('title')).toBe(HOSTILE);
    expect(await page.locator('img').count()).toBe(0);
    expect(await page.title()).toBe('kubesweep: ok, 2026-01-02T03:04:05Z');
    expect(incidents).toEqual([]);
  });

  it('runs no script but its own', async () => {
    const { page } = await open(report([]));
    await expect(page.addScriptTag({ content: 'document.title = "ran"' })).rejects.toThrow(/Content Security Policy/);
  });

  it('searches, filters, pages and sorts 5,000 actions by keyboard', async () => {
    const { page, incidents } = await open(FLEET);
    expect(await count(page)).toBe('1–100 of 5,000');

    await press(page, 'Tab', 'Enter', 'Tab');
    await page.keyboard.type('PROD gateway');
    await press(page, 'Enter');
    expect(await objects(page)).toEqual(['Pod/api-0\nReplicaSet/gateway']);
    await page.keyboard.type('x');
    expect(await count(page)).toBe('No action matches.');

    await press(page, 'Escape', 'Tab', 'Tab', 'ArrowDown');
    expect(await page.getByLabel('Namespace').inputValue()).toBe('data');
    expect(await objects(page)).toEqual(['Pod/db-0']);

    await press(page, 'ArrowUp', 'Tab', 'Tab', 'Tab', 'Enter');
    expect(await count(page)).toBe('1–100 of 5,000');
    await press(page, 'Tab', 'Enter');
    expect(await count(page)).toBe('101–200 of 5,000');
    expect((await objects(page))[0]).toBe('Pod/web-100');

    await press(page, 'Tab', 'Tab', 'Tab', 'Enter');
    expect(await page.locator('[aria-sort=ascending]').innerText()).toBe('Object');
    expect((await objects(page)).slice(1, 3)).toEqual(['Pod/db-0', 'Pod/web-0']);
    await press(page, 'Space');
    expect(await page.locator('[aria-sort=descending]').innerText()).toBe('Object');
    expect((await objects(page)).slice(0, 2)).toEqual(['Pod/web-4997', 'Pod/web-4996']);
    expect(await page.evaluate('getComputedStyle(document.activeElement).outlineStyle')).toBe('solid');
    expect(incidents).toEqual([]);
  });

  it('finds one action among 50,000', async () => {
    const { page } = await open(
      report([cluster('dev', { actions: times(50_000, (index) => action(`web-${index}`)) })]),
    );
    await page.getByLabel('Search').fill('web-49999');
    expect(await objects(page)).toEqual(['Pod/web-49999']);
  });

  it('says so when no action is listed', async () => {
    const { page, incidents } = await open(report([cluster('dev', { omittedActions: 3 })]));
    expect(await page.locator('section').last().innerText()).toMatch(/3 more actions[^]*No actions are listed/);
    expect(incidents).toEqual([]);
  });

  it.each([
    ['light', 'rgb(246, 247, 249)'],
    ['dark', 'rgb(17, 20, 24)'],
  ] as const)('follows the %s scheme', async (colorScheme, background) => {
    const { page } = await open(FLEET, { colorScheme });
    expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe(background);
  });

  it.each([320, 961])('fits a window of %i pixels', async (width) => {
    const actions = [action('x'.repeat(253), { action: 'removeCondition', reason: 'StuckTerminating' })];
    const { page } = await open(report([...FLEET.clusters.slice(1), cluster('y'.repeat(100), { actions })]), {
      viewport: { width, height: 800 },
    });
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width);
  });
});
