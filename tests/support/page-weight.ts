import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import type { Page } from '@playwright/test';

/** Text that only that library's code holds. */
const LIBRARIES = {
  editor: 'cm-scroller',
  charts: 'u-over',
  diff: 'maxEditLength',
  yjs: 'Yjs was already imported',
};

/** In the page: notes which scripts had arrived when an element that matches `selector` first appeared. */
function watchFor(selector: string) {
  const observer = new MutationObserver(() => {
    if (!document.querySelector(selector)) return;
    observer.disconnect();
    Object.assign(window, { arrived: performance.getEntriesByType('resource').map(({ name }) => name) });
  });
  observer.observe(document, { childList: true, subtree: true });
}

/**
 * The gzipped script that a browser with an empty cache fetches during `visit`: until `ready` appears, and until the
 * network rests. A visit may pass through several pages. Each file counts once, since the browser keeps it.
 */
export async function weighScripts(page: Page, ready: string, visit: () => Promise<unknown>) {
  const requested = new Set<string>();
  let ofEarlierPages: string[] = [];
  await page.addInitScript(watchFor, ready);
  page.on('request', (request) => {
    if (request.isNavigationRequest()) ofEarlierPages = [...requested];
    else requested.add(request.url());
  });
  await visit();
  const arrived: string[] = await (await page.waitForFunction(() => (window as any).arrived)).jsonValue();
  await page.waitForLoadState('networkidle');

  const weigh = (urls: string[]) => {
    const scripts = urls
      .filter((url) => url.endsWith('.js'))
      .map((url) => readFileSync(new URL(`../../dist/pages${new URL(url).pathname}`, import.meta.url)));
    return {
      kb: Math.round(scripts.reduce((sum, script) => sum + gzipSync(script).length, 0) / 1000),
      libraries: Object.keys(LIBRARIES).filter((name) => scripts.some((it) => it.includes(LIBRARIES[name]))),
    };
  };
  return { shown: weigh([...new Set([...ofEarlierPages, ...arrived])]), atRest: weigh([...requested]) };
}
