import { gzipSync } from 'node:zlib';
import type { Page } from '@playwright/test';

/** Text that only that library's code holds. */
const LIBRARIES = { editor: 'cm-scroller', charts: 'u-over', diff: 'maxEditLength' };

/** The script that a browser with an empty cache fetches to show `url`, up to when `ready` appears and the network rests. */
export async function weighScripts(page: Page, url: string, ready: string) {
  const bodies: Promise<Buffer>[] = [];
  // Routing turns the cache off.
  await page.route('**/*.js', (route) => route.continue());
  const take = (response) => void (response.url().endsWith('.js') && bodies.push(response.body()));
  page.on('response', take);
  await page.goto(url);
  await page.locator(ready).first().waitFor();
  await page.waitForLoadState('networkidle');
  page.off('response', take);
  await page.unroute('**/*.js');

  const scripts = await Promise.all(bodies);
  return {
    files: scripts.length,
    gzippedKb: Math.round(scripts.reduce((sum, script) => sum + gzipSync(script).length, 0) / 1000),
    libraries: Object.keys(LIBRARIES).filter((name) =>
      scripts.some((script) => script.includes(LIBRARIES[name])),
    ),
  };
}
