import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { advice, bareCommand } from '../../lib/base/advice.ts';
import type { Report } from '../../lib/contract/report.ts';
import { renderCsv } from '../../lib/render/csv.ts';
import { renderHtml } from '../../lib/render/html.ts';
import { launchBrowser, NO_BROWSER } from './browser.ts';
import { action, cluster, report, reportSaying, times } from './reports.ts';

const HOSTILE = `</script><!--<script>"'></title></select><img src="x.png" onerror="document.title='ran'">&amp;`;

const STEP = advice`Make sure that it is off, then run: ${bareCommand('kubectl taint node n1 off')}`;
const TAINT = 'Make sure that it is off, then run: kubectl --context live taint node n1 off';

const FLEET = report(
  [
    cluster('dev', { actions: times(4998, (index) => action(`web-${index}`)), kept: { Routed: 12 } }),
    cluster('prod', {
      context: 'live',
      mode: 'apply',
      status: 'partial',
      errors: [{ message: 'may not delete pods', hint: 'apply the output of `kubesweep rbac`' }],
      actions: [
        action('db-0', { namespace: 'data', reason: 'Finalizers', outcome: 'blocked', ...STEP }),
        action('api-0', { owner: 'ReplicaSet/gateway', outcome: 'failed' }),
      ],
    }),
  ],
  { status: 'partial' },
);

const SHOP = report([
  cluster('prod', {
    actions: [
      ...times(150, (index) =>
        action(`checkout-${index}`, {
          uid: `0db0-${index}`,
          workload: 'Deployment/checkout',
          cause: 'Evicted: memory',
        }),
      ),
      action('odd', { cause: 'OutOfcpu', message: '=1+1, "café"' }),
      action('old', { cause: 'OutOfcpu', trial: true }),
      action('db-0', { namespace: 'data', workload: 'StatefulSet/db', action: 'forceDelete', cause: 'Stuck' }),
    ],
  }),
]);

let folder: string;
beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'kubesweep-html-'));
});
afterAll(() => rm(folder, { recursive: true }));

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
    page.on('request', (request) => request.url().split('#')[0] !== url.href && incidents.push(request.url()));
    await page.goto(url.href);
    return { page, incidents };
  }

  const objects = (page: Page) =>
    page.locator('td.object').evaluateAll((cells) => cells.map((cell) => cell.firstChild.textContent));
  const texts = async (page: Page, selector: string) =>
    (await page.locator(selector).allInnerTexts()).map((text) => text.replaceAll(/\s+/g, ' ').trim());
  const count = (page: Page) => page.getByRole('status').innerText();
  async function press(page: Page, ...keys: string[]): Promise<void> {
    for (const key of keys) await page.keyboard.press(key);
  }

  it('shows the status, the fixes and the reasons', async () => {
    const { page, incidents } = await open(FLEET);
    expect(await page.locator('.verdict').textContent()).toBe(
      'partial This run is incomplete: prod was only partly done.',
    );
    expect(await texts(page, '.error .fix')).toEqual(['Fix: apply the output of kubesweep rbac']);
    expect(await texts(page, '.error code')).toEqual(['kubesweep rbac']);
    expect(await texts(page, '.reasons li')).toEqual([
      '12 Routed a Route or Service names it, even at 0% of the traffic',
    ]);
    expect(await page.getByRole('rowheader').allInnerTexts()).toEqual(['prod', 'dev']);
    expect(incidents).toEqual([]);
  });

  it.each([false, true])('keeps hostile text as text and fetches nothing (policy off: %s)', async (bypassCSP) => {
    const { page, incidents } = await open(reportSaying(HOSTILE), { bypassCSP });
    await page.getByLabel('Namespace', { exact: true }).selectOption(HOSTILE);
    await page.reload();
    expect(await page.locator('td.namespace').innerText()).toBe(HOSTILE);
    expect(await page.locator('.fix').first().innerText()).toBe(`Fix: ${HOSTILE}`);
    expect(await page.getByRole('rowheader', { name: HOSTILE }).getAttribute('title')).toBe(HOSTILE);
    expect(await page.locator('img').count()).toBe(0);
    expect(await page.title()).toBe('Plan for 2 clusters: ok · kubesweep');
    expect(incidents).toEqual([]);
  });

  it('runs no script but its own', async () => {
    const { page } = await open(report([]));
    await expect(page.addScriptTag({ content: 'document.title = "ran"' })).rejects.toThrow(/Content Security Policy/);
  });

  it('searches, filters, pages and sorts 5,000 actions by keyboard', async () => {
    const { page, incidents } = await open(FLEET);
    expect(await count(page)).toBe('1–100 of 5,000: 4,998 planned, 1 blocked, 1 not swept');

    await press(page, 'Tab', 'Enter', 'Tab');
    await page.keyboard.type('PROD gateway');
    await press(page, 'Enter');
    expect(await objects(page)).toEqual(['Pod/api-0']);
    await page.keyboard.type('x');
    expect(await count(page)).toBe('No action matches.');

    await press(page, 'Escape', 'Tab', 'Tab', 'ArrowDown');
    expect(await page.getByLabel('Namespace', { exact: true }).inputValue()).toBe('data');
    expect(await objects(page)).toEqual(['Pod/db-0']);

    await press(page, 'ArrowUp', ...times(7, () => 'Tab'), 'Enter');
    expect(await count(page)).toBe('1–100 of 5,000: 4,998 planned, 1 blocked, 1 not swept');
    await press(page, 'Tab', 'Enter');
    expect(await count(page)).toMatch(/^101–200 of 5,000/);
    expect((await objects(page))[0]).toBe('Pod/web-98');

    await press(page, 'Tab', 'Tab', 'Tab', 'Enter');
    expect(await page.locator('[aria-sort=ascending]').innerText()).toBe('Object');
    expect((await objects(page)).slice(1, 3)).toEqual(['Pod/db-0', 'Pod/web-0']);
    await press(page, 'Space');
    expect(await page.locator('[aria-sort=descending]').innerText()).toBe('Object');
    expect((await objects(page)).slice(0, 2)).toEqual(['Pod/web-4997', 'Pod/web-4996']);
    expect(await page.evaluate('getComputedStyle(document.activeElement).outlineStyle')).toBe('solid');
    expect(incidents).toEqual([]);
  });

  it('ranks by namespace, workload and cause, and a click filters', async () => {
    const { page } = await open(SHOP);
    expect(await texts(page, '.chart li')).toEqual([
      'shop 152',
      'data 1',
      'Deployment/checkout in shop 150',
      '(no owner) in shop 2',
      'StatefulSet/db in data 1',
      'Evicted: memory 150',
      'OutOfcpu 2',
      'Stuck 1',
    ]);
    await page.getByRole('link', { name: '(no owner)' }).click();
    await expect.poll(() => objects(page)).toEqual(['Pod/odd', 'Pod/old']);
    expect(await count(page)).toBe('1–2 of 2: 1 planned, 1 on trial');
    await page.getByRole('link', { name: 'forced' }).click();
    await expect.poll(() => objects(page)).toEqual(['Pod/db-0']);
    await page.goBack();
    await expect.poll(() => objects(page)).toEqual(['Pod/odd', 'Pod/old']);
  });

  it('shows the same rows at the same address, until the filters are cleared', async () => {
    const { page } = await open(SHOP);
    await page.getByLabel('Search').fill('checkout');
    await page.getByLabel('Cause').selectOption('Evicted: memory');
    await page.getByRole('button', { name: 'Object' }).dblclick();
    await page.getByRole('button', { name: 'Next' }).click();
    await page.getByRole('link', { name: 'Skip' }).press('Enter');
    const address = page.url();
    await page.goto('about:blank');
    await page.goto(address);
    expect(await objects(page)).toEqual(times(50, (index) => `Pod/checkout-${49 - index}`));
    expect(await page.getByLabel('Search').inputValue()).toBe('checkout');

    await page.getByRole('button', { name: 'Clear filters' }).click();
    await page.reload();
    expect(await count(page)).toBe('1–100 of 153: 152 planned, 1 on trial');
  });

  it('shows no row for an address that names what the report lacks', async () => {
    const { page, incidents } = await open(SHOP);
    await page.goto(`${page.url()}#namespace=other&page=x&sort=nothing`);
    await expect.poll(() => count(page)).toBe('No action matches.');
    expect(await page.getByLabel('Namespace').inputValue()).toBe('other');
    expect(incidents).toEqual([]);
  });

  it('downloads and prints all the filtered rows', async () => {
    const { page, incidents } = await open(SHOP);
    await page.getByLabel('Namespace').selectOption('shop');
    const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Download CSV').click()]);
    const csv = await readFile(await download.path(), 'utf8');
    const inShop = SHOP.clusters[0].actions.filter(({ namespace }) => namespace === 'shop');
    expect(csv).toBe(`\ufeff${renderCsv(report([cluster('prod', { actions: inShop })]))}`);
    expect(csv).toContain(`"'=1+1, ""café"""`);

    await page.evaluate(
      `addEventListener('beforeprint', () => (window.printed = document.querySelectorAll('td.object').length))`,
    );
    await page.pdf();
    expect(await page.evaluate('window.printed')).toBe(152);
    expect(await objects(page)).toHaveLength(100);
    expect(incidents).toEqual([]);
  });

  it('searches what a row shows, namespace/name and whole uids, and keeps the box still', async () => {
    const { page } = await open(SHOP);
    const box = page.getByLabel('Search');
    await box.evaluate((input) => input.scrollIntoView());
    const place = await box.boundingBox();
    for (const [words, found] of [
      ['shop/odd', ['Pod/odd']],
      ['db', ['Pod/db-0']],
      ['0db0-7', ['Pod/checkout-7']],
      ['nowhere', []],
    ] as const) {
      await box.fill(words);
      expect(await objects(page)).toEqual(found);
      expect(await box.boundingBox()).toEqual(place);
    }
  });

  it('names what is blocked on the first screen, with its next step', async () => {
    const { page } = await open(FLEET);
    expect(await texts(page, '#blocked li')).toEqual([`Pod/db-0 in data on prod · evicted 3h ago Next step: ${TAINT}`]);
    expect(await texts(page, '#blocked code')).toEqual(['kubectl --context live taint node n1 off']);
    expect((await page.locator('#blocked code').boundingBox())?.y).toBeLessThan(720);
    expect(await texts(page, 'td .fix')).toEqual([`Next step: ${TAINT}`]);
  });

  it('says that a partial plan changed nothing, and shows no zeros for a failed cluster', async () => {
    const failed = cluster('dev', { status: 'failed', errors: [{ message: 'refused' }] });
    const { page } = await open(report([...SHOP.clusters, failed], { status: 'partial' }));
    expect(await page.locator('.verdict').innerText()).toContain('nothing was changed');
    expect(await texts(page, '.tiles a > span')).toEqual([
      'Failed',
      '1 cluster',
      'Planned',
      '152 objects',
      'Of these, forced',
      '1 pod',
      'On trial',
      '1 object',
    ]);
    expect(await texts(page, '.scroll tbody tr')).toEqual([
      'dev failed plan Not counted: refused',
      'prod ok plan 152 1 0',
    ]);
  });

  it('keeps the count and Next in sight on a phone, down to the last row', async () => {
    const { page } = await open(SHOP, { viewport: { width: 375, height: 667 } });
    const isInSight = async (locator) => {
      const { y, height } = await locator.boundingBox();
      return y >= 0 && y + height <= 667;
    };
    const next = page.getByRole('button', { name: 'Next' });
    await page.evaluate('scrollTo(0, document.body.scrollHeight)');
    for (const each of [page.locator('td.object').last(), page.getByRole('status'), next])
      expect(await isInSight(each)).toBe(true);
    await next.click();
    expect(await count(page)).toMatch(/^101–153 of 153/);
    expect(await isInSight(page.locator('td.object').first())).toBe(true);
  });

  it('finds what its banner calls deferred, with the limit', async () => {
    const actions = [
      action('a', { outcome: 'applied' }),
      action('b', { outcome: 'deferred', detail: 'over limits.maxChanges' }),
    ];
    const { page } = await open(report([cluster('prod', { mode: 'apply', actions })]));
    expect(await page.locator('.verdict').innerText()).toContain('deferred (over limits.maxChanges)');
    await page.getByLabel('Search').fill('deferred');
    expect(await objects(page)).toEqual(['Pod/b']);
    expect(await texts(page, 'td.outcome, td.message')).toEqual([
      'Deferred',
      'evicted 3h ago (over limits.maxChanges)',
    ]);
  });

  it('says why a failed cluster, or an object that was kept, has no rows', async () => {
    const prod = { ...SHOP.clusters[0], context: 'live', kept: { NotEnded: 9 } };
    const failed = cluster('dev', { status: 'failed', errors: [{ message: 'refused' }] });
    const { page } = await open(report([prod, failed], { status: 'partial' }));
    const notes = () => texts(page, '#no-rows p:visible');
    expect(await page.locator('.verdict').innerText()).toContain('It is incomplete: dev failed.');
    expect(await notes()).toEqual([]);

    await page.locator('#by-cluster').selectOption('dev');
    expect(await notes()).toEqual(['dev was not swept, so it has no rows: refused']);
    await page.locator('#by-cluster').selectOption('');
    await page.getByLabel('Search').fill('shop/running');
    expect(await notes()).toEqual([expect.stringMatching(/^Rows may be missing for dev.*9 objects stayed/)]);
    await page.locator('#by-cluster').selectOption('prod');
    expect(await texts(page, '#no-rows code:visible')).toEqual([
      'kubesweep explain KIND/NAME -n NAMESPACE --context live',
    ]);
  });

  it.each(['Planned', 'Kept'])('goes back from the tile %s to where the reader was', async (name) => {
    const { page } = await open(FLEET, { viewport: { width: 800, height: 500 } });
    for (const search of ['', 'db-0']) {
      await page.getByLabel('Search').fill(search);
      await page.evaluate('scrollTo(0, 40)');
      await page.locator('.tiles a', { hasText: name }).click();
      expect(await page.evaluate('scrollY')).toBeGreaterThan(400);
      await page.goBack();
      await expect.poll(() => page.evaluate('scrollY')).toBe(40);
      expect(await page.getByLabel('Search').inputValue()).toBe(search);
    }
  });

  it('counts a Namespace under its own name', async () => {
    const actions = [
      action('preview', { kind: 'Namespace', namespace: undefined }),
      action('node-1', { kind: 'Node', namespace: undefined }),
    ];
    const { page } = await open(report([cluster('dev', { actions })]));
    expect(await page.locator('#by-namespace option').allTextContents()).toEqual(['All', '(no namespace)', 'preview']);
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
