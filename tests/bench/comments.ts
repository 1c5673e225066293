// What one more comment costs the server and a viewer's page, at 200 comments and at nearly 2,000.
//   npm run bench -- comments
import { rmSync } from 'node:fs';
import { chromium } from '@playwright/test';
import { findChromium } from '../../scripts/chromium.js';
import { logIn, newPerson } from '../support/browser.js';
import { addManyComments } from '../support/many-comments.js';
import { BUILT, startProcess } from '../support/process.js';
import { recordSession } from '../support/recording.js';
import { scratchFolder } from '../support/server.js';

const SAMPLES = 40;

const median = (values: number[]) => Number(values.sort((a, b) => a - b)[values.length >> 1].toFixed(1));

const server = await startProcess({ dataDir: scratchFolder(), entry: BUILT });
const browser = await chromium.launch({ executablePath: findChromium() });

async function measure(sessionId: string, count: number) {
  await recordSession(server, sessionId, ['a', 'b', 'c', 'd', 'e']);
  const { runId } = await server.api.post('/api/review-room', { sessionId });
  await addManyComments(server.dataDir, runId, count);
  const page = await newPerson(browser);
  await logIn(page, server);
  await page.goto(`${server.url}/runs/${runId}`);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const pageMs = async () => {
    const { metrics } = await devtools.send('Performance.getMetrics');
    const sumOf = (pattern: RegExp) =>
      metrics.reduce((sum, { name, value }) => sum + (pattern.test(name) ? value : 0), 0);
    return 1000 * sumOf(/^(Script|Layout|RecalcStyle)Duration$/);
  };
  const showsOpen = (threads: number) => page.getByLabel(`Open ${threads}`).waitFor({ state: 'attached' });

  const [requests, updates]: number[][] = [[], []];
  await showsOpen(count * 0.75);
  for (let added = 1; added <= SAMPLES; added++) {
    const pageBefore = await pageMs();
    const start = performance.now();
    await server.api.post(`/api/comparison-run/${runId}/comments`, {
      turn: 4,
      arm: 'original',
      body: 'One more',
    });
    requests.push(performance.now() - start);
    await showsOpen(count * 0.75 + added);
    updates.push((await pageMs()) - pageBefore);
  }
  await page.close();
  return { 'request p50, ms': median(requests), 'page script and layout p50, ms': median(updates) };
}

try {
  await measure('warm-up', 200);
  console.table({ '200 comments': await measure('few', 200), '1,960 comments': await measure('many', 1960) });
} finally {
  await browser.close();
  await server.kill();
  rmSync(server.dataDir, { recursive: true });
}
