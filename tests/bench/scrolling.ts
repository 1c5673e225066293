// Frame times while scrolling a 10,000-span trace and a 500-turn session.
//   npm run bench -- scrolling
import { rmSync } from 'node:fs';
import { chromium, type Page } from '@playwright/test';
import { findChromium } from '../../scripts/chromium.js';
import { logIn, newPerson } from '../support/browser.js';
import { hexId, largeTrace, longSession, postSpans } from '../support/explorer-data.js';
import { BUILT, startProcess } from '../support/process.js';
import { scratchFolder } from '../support/server.js';

const FRAMES = 600;
// A hard flick: 3,600 px a second.
const PIXELS_A_FRAME = 60;

async function measure(page: Page, url: string, scroller: string, item: string) {
  await page.goto(url);
  const shown = await page.waitForFunction(
    (selector) => document.querySelector(selector) && performance.now(),
    item,
  );
  const gaps = await page.locator(scroller).evaluate(
    async (element, [frames, stride]) => {
      const times: number[] = [];
      while (times.length <= frames) {
        times.push(await new Promise<number>(requestAnimationFrame));
        element.scrollTop += stride;
      }
      return times.slice(1).map((time, index) => time - times[index]);
    },
    [FRAMES, PIXELS_A_FRAME],
  );
  gaps.sort((a, b) => a - b);
  const percentile = (share: number) => Number(gaps[Math.ceil(share * gaps.length) - 1].toFixed(1));
  return {
    'first rows, ms': Math.round((await shown.jsonValue()) as number),
    'frame p50, ms': percentile(0.5),
    'frame p95, ms': percentile(0.95),
    'worst frame, ms': percentile(1),
    'late frames': gaps.filter((gap) => gap > 25).length,
  };
}

const server = await startProcess({ dataDir: scratchFolder(), entry: BUILT });
const browser = await chromium.launch({ executablePath: findChromium() });
try {
  const traceId = hexId(16);
  await postSpans(server, largeTrace(traceId, 10_000));
  await postSpans(server, longSession('long', 500));
  const page = await newPerson(browser);
  await logIn(page, server);
  console.table({
    '10,000 spans': await measure(page, `${server.url}/traces/${traceId}`, '[role=tree]', '[role=treeitem]'),
    '500 turns': await measure(page, `${server.url}/session?id=long`, '[aria-label=Conversation]', 'article'),
  });
} finally {
  await browser.close();
  await server.kill();
  rmSync(server.dataDir, { recursive: true });
}
