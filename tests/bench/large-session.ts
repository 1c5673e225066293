// Opening a session with 20 tool results of 5 MB, and one of 10,000 turns, under a 256 MB heap.
//   npm run bench -- large-session [--results 20] [--turns 10000]
// During each read the session list is asked for again and again, and its slowest answer is given.
import { rmSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { chromium } from '@playwright/test';
import { findChromium } from '../../scripts/chromium.js';
import { logIn, newPerson } from '../support/browser.js';
import { postLargeResults, postLongSession } from '../support/explorer-data.js';
import { BUILT, startProcess } from '../support/process.js';
import { scratchFolder } from '../support/server.js';

const { values } = parseArgs({
  options: { results: { type: 'string', default: '20' }, turns: { type: 'string', default: '10000' } },
});
const [results, turns] = [values.results, values.turns].map(Number);

const env = { NODE_OPTIONS: '--max-old-space-size=256' };
const server = await startProcess({ dataDir: scratchFolder(), entry: BUILT, env });
const browser = await chromium.launch({ executablePath: findChromium() });

async function download(path: string) {
  const response = await fetch(server.url + path, { headers: { authorization: `Bearer ${server.token}` } });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  let bytes = 0;
  for await (const chunk of response.body as any) bytes += chunk.length;
  return bytes;
}

/** `read` returns how many bytes it loaded. */
async function measure(read: () => Promise<number>) {
  const started = performance.now();
  let ms: number | undefined;
  const reading = read().finally(() => (ms = performance.now() - started));
  let slowest = 0;
  while (ms === undefined) {
    const asked = performance.now();
    await download('/api/sessions');
    slowest = Math.max(slowest, performance.now() - asked);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  return {
    kB: Math.round((await reading) / 1000),
    ms: Math.round(ms),
    'slowest list, ms': Math.round(slowest),
  };
}

try {
  await postLargeResults(server, 'large', results, 5_000_000);
  await postLongSession(server, 'long', turns);
  const page = await newPerson(browser);
  await logIn(page, server);

  async function openPage(query: string, shown: string) {
    await page.goto(`${server.url}/session?${query}`);
    await page.getByRole('article').getByText(shown).waitFor();
    return page.evaluate(() =>
      (performance.getEntriesByType('resource') as PerformanceResourceTiming[])
        .filter(({ name }) => name.includes('/api/'))
        .reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0),
    );
  }

  const value = 'turn=0&path=["toolCalls",0,"output"]';
  const reads = {
    'results: the page': () => openPage('id=large', 'Export 1.'),
    'results: one value': () => download(`/api/session-value?sessionId=large&${value}`),
    'results: find a word': () => download('/api/session-matches?sessionId=large&q=export-2-done'),
    'results: /api/session': () => download('/api/session?sessionId=large'),
    'results: /api/export': () => download('/api/export?sessionId=large'),
    'turns: the page, at the last turn': () => openPage(`id=long&turn=${turns - 1}`, `Question ${turns}.`),
    'turns: a page of 40': () => download(`/api/session-turns?sessionId=long&offset=${turns >> 1}&limit=40`),
    'turns: find a word': () => download('/api/session-matches?sessionId=long&q=parcel-7-shipped'),
    'turns: /api/session': () => download('/api/session?sessionId=long'),
  };
  const rows: Record<string, object> = {};
  for (const [name, read] of Object.entries(reads)) rows[name] = await measure(read);
  console.table(rows);
} finally {
  await browser.close();
  await server.kill();
  rmSync(server.dataDir, { recursive: true });
}
