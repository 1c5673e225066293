// The gzipped script that each page loads into an empty cache, and the large libraries in it.
//   npm run bench -- pages
import { rmSync } from 'node:fs';
import { chromium } from '@playwright/test';
import { findChromium } from '../../scripts/chromium.js';
import { logIn, newPerson } from '../support/browser.js';
import { postSpans, turnSpans } from '../support/explorer-data.js';
import { weighScripts } from '../support/page-weight.js';
import { BUILT, startProcess } from '../support/process.js';
import { scratchFolder } from '../support/server.js';

const server = await startProcess({ dataDir: scratchFolder(), entry: BUILT });
const browser = await chromium.launch({ executablePath: findChromium() });
try {
  const spans = turnSpans('s', { user: 'Hello' });
  await postSpans(server, spans);
  const { runId } = await server.api.post('/api/review-room', { sessionId: 's' });
  const page = await newPerson(browser);
  await logIn(page, server);

  const pages = {
    sessions: ['/', 'text=Hello'],
    session: ['/session?id=s', 'article'],
    trace: [`/traces/${spans[0].traceId}`, '[role=treeitem]'],
    overview: ['/overview', 'canvas'],
    run: [`/runs/${runId}`, 'text=Done.'],
  };
  const rows: Record<string, object> = {};
  for (const [name, [path, ready]] of Object.entries(pages)) {
    const { libraries, ...size } = await weighScripts(page, server.url + path, ready);
    rows[name] = { ...size, libraries: libraries.join(', ') };
  }
  console.table(rows);
} finally {
  await browser.close();
  await server.kill();
  rmSync(server.dataDir, { recursive: true });
}
