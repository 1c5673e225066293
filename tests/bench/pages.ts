// The gzipped script that each page loads into an empty cache: until its content shows, and until the network rests.
//   npm run bench -- pages
// A guest opens a link, types a name, and reads a finished comparison whose answers are in Markdown.
import { chromium, type Page } from '@playwright/test';
import { findChromium } from '../../scripts/chromium.js';
import { logIn, newPerson } from '../support/browser.js';
import { postSpans, turnSpans } from '../support/explorer-data.js';
import { weighScripts } from '../support/page-weight.js';
import { recordRun } from '../support/recording.js';
import { startProbedServer } from './support/probed-server.js';

const ANSWER = 'Order **1042** has shipped.\n\n- It left on Monday\n- It is due on Friday';
const SHOWN_ANSWER = '.markdown strong';
const PHONE = { viewport: { width: 390, height: 844 } };

const server = await startProbedServer();
const browser = await chromium.launch({ executablePath: findChromium() });
try {
  const spans = turnSpans('s', { user: 'Hello', reply: ANSWER });
  await postSpans(server, spans);
  server.agent.script = (turn) => turn.say(ANSWER);
  const { runId } = await recordRun(
    server,
    ['One', 'Two', 'Three'].map((user) => ({ user, reply: ANSWER })),
  );
  const run = `/api/comparison-run/${runId}`;
  await server.api.post(`${run}/start`, { autoRun: true });
  while ((await server.api.get(run)).status !== 'completed') await new Promise((go) => setTimeout(go, 50));

  const rows: Record<string, object> = {};
  async function measure(name: string, page: Page, ready: string, visit: () => Promise<unknown>) {
    const { shown, atRest } = await weighScripts(page, ready, visit);
    const later = atRest.libraries.filter((library) => !shown.libraries.includes(library));
    rows[name] = { 'shown, kB': shown.kb, 'at rest, kB': atRest.kb, 'loaded later': later.join(', ') };
    await page.context().close();
  }

  const owner = await newPerson(browser);
  await logIn(owner, server);
  const storageState = await owner.context().storageState();
  await owner.context().close();
  for (const [name, path, ready] of [
    ['sessions', '/', 'a[href^="/session?"]'],
    ['session', '/session?id=s', SHOWN_ANSWER],
    ['trace', `/traces/${spans[0].traceId}`, '[role=treeitem]'],
    ['overview', '/overview', 'canvas'],
    ['run', `/runs/${runId}`, SHOWN_ANSWER],
  ]) {
    const page = await newPerson(browser, { storageState });
    await measure(name, page, ready, () => page.goto(server.url + path));
  }

  for (const [name, role, options] of [
    ['guest, reviewer', 'reviewer', {}],
    ['guest, reviewer, phone', 'reviewer', PHONE],
    ['guest, blind', 'blind', {}],
  ] as const) {
    const { url } = await server.api.post(`${run}/links`, { role });
    const page = await newPerson(browser, options);
    await measure(name, page, SHOWN_ANSWER, async () => {
      await page.goto(url);
      await page.getByLabel('Your name').fill('Guest');
      await page.getByRole('button', { name: 'Join' }).click();
      await page.waitForURL(/\/runs\//);
    });
  }
  console.table(rows);
} finally {
  await browser.close();
  await server.dispose();
}
