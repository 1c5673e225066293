import { readFileSync } from 'node:fs';
import { expect, type Route } from '@playwright/test';
import { newPerson } from '../support/browser.js';
import { longSession, postLargeResults, postSpans, turnSpans } from '../support/explorer-data.js';
import { expectAccessibleInBothThemes, mostElementsWhileScrolling, test } from '../support/explorer-test.js';
import { batchOf, EPOCH_MS, nanos, spanOf } from '../support/telemetry-records.js';

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==';

const turn = (page, number: number) => page.getByRole('article', { name: `Turn ${number}`, exact: true });

test('a session shows its attachments, and which agent spoke', async ({ page, server }) => {
  const pdf = {
    type: 'file',
    file: { filename: 'invoice.pdf', file_data: 'data:application/pdf;base64,JVBERi0=' },
  };
  const call = (at: number, agent: string, input: object[], output: object) => ({
    ...spanOf('handoff', agent, {
      start_time_unix_nano: nanos(EPOCH_MS + at),
      end_time_unix_nano: nanos(EPOCH_MS + at + 5),
    }),
    attributes: {
      'session.id': 'handoff',
      'gen_ai.operation.name': 'chat',
      'gen_ai.agent.name': agent,
      'gen_ai.system_instructions': `You are ${agent}.`,
      'gen_ai.input.messages': JSON.stringify(input),
      'gen_ai.output.messages': JSON.stringify([output]),
    },
  });
  const asked = { role: 'user', content: [pdf] };
  const transfer = { role: 'assistant', tool_calls: [{ id: 'c1', name: 'transfer', arguments: {} }] };
  const done = { role: 'tool', tool_call_id: 'c1', content: 'Transferred' };
  await server.app.telemetry.write(
    batchOf(
      call(0, 'shop', [asked], transfer),
      call(10, 'billing', [asked, transfer, done], { role: 'assistant', content: 'It is paid.' }),
    ),
  );
  await page.getByRole('link', { name: '[Attachment: invoice.pdf]' }).click();

  const first = turn(page, 1);
  await expect(first).toContainText(/shop.*transfer.*shop handed off to\s+billing\s*It is paid/s);
  await expect(first).not.toContainText('JVBERi0');
  await expect(page.getByRole('button', { name: /System prompt \(varies between calls\)/ })).toBeVisible();
  const download = page.waitForEvent('download');
  await first.getByRole('link', { name: 'invoice.pdf' }).click();
  expect((await download).suggestedFilename()).toBe('invoice.pdf');
  expect(readFileSync(await (await download).path(), 'utf8')).toBe('%PDF-');
  await expectAccessibleInBothThemes(page);
});

test('a session shows all that was recorded, and grows live', async ({ page, server }) => {
  const id = '../odd id?#&';
  const remoteImage = `${server.otlpUrl}/picture.png`;
  const requested: string[] = [];
  page.on('request', (request) => requested.push(request.url()));
  await postSpans(
    server,
    turnSpans(id, {
      at: Date.now() - 5000,
      user: 'Is this torn?',
      userParts: [
        { type: 'blob', modality: 'image', mime_type: 'image/png', content: PIXEL },
        { type: 'uri', modality: 'image', uri: remoteImage },
      ],
      tool: { name: 'inspect', input: '{"order":9007199254740993}', error: 'The camera is offline' },
      replyParts: [
        { type: 'reasoning', content: 'The seam looks open.' },
        { type: 'hologram', depth: 3 },
      ],
      reply: 'It is **torn**.',
      attributes: { 'gen_ai.system_instructions': 'Be exact.' },
    }),
  );
  await page.getByRole('link', { name: 'Is this torn?' }).click();

  const first = turn(page, 1);
  await expect(first.locator('strong', { hasText: 'torn' })).toBeVisible();
  await expect(first.getByRole('img')).toHaveJSProperty('naturalWidth', 1);
  await expect(first).toContainText(`Image not loaded: ${remoteImage}`);
  await expect(first).toContainText('"hologram"');
  await expect(first).toContainText('240 tokens · $0.24');
  await expect(first.getByRole('button', { name: /Reasoning/ })).toContainText('The seam looks open.');
  await expect(page.getByRole('button', { name: /System prompt/ })).toContainText('Be exact.');
  await first.getByRole('button', { name: /inspect.*failed/ }).click();
  await expect(first).toContainText('The camera is offline');
  await expect(first).toContainText('order: 9007199254740993');
  await expectAccessibleInBothThemes(page);
  expect(requested).not.toContain(remoteImage);

  await postSpans(server, turnSpans(id, { user: 'Thanks', tokens: null }));
  await expect(turn(page, 2)).toContainText('tokens unknown');
  await expect(page.getByRole('region', { name: 'Totals' })).toContainText('≥ 240');
  const { gaps } = await server.api.get(`/api/session?sessionId=${encodeURIComponent(id)}`);
  await expect(page.getByText(gaps.find(({ kind }) => kind === 'no_usage').fix)).toBeVisible();
  await expect(turn(page, 2).getByRole('link', { name: 'Replay just this turn' })).toHaveAttribute(
    'href',
    /^\/compare\?session=.+&turn=1$/,
  );

  await first.getByRole('link', { name: 'Show in the trace' }).click();
  await expect(page.getByRole('treeitem', { selected: true })).toContainText('execute_tool inspect');
});

test('markup in recorded data stays text on every page', async ({ page, server }) => {
  const markup = '<img class="planted" src="x"><b class="planted">bold</b>';
  const tool = { name: markup, input: { [markup]: markup }, output: markup };
  await postSpans(server, turnSpans(markup, { user: markup, reply: markup, model: markup, tool }), markup);
  async function expectOnlyText(where) {
    await expect(where).toContainText(markup);
    await expect(page.locator('.planted')).toHaveCount(0);
  }

  await page.goto(`${server.url}/overview?q=planted`);
  await expectOnlyText(page.getByRole('table', { name: 'By model' }));
  await expect(page.locator('mark').first()).toHaveText('planted');
  await page.getByRole('link', { name: markup }).click();
  await expectOnlyText(turn(page, 1).locator('.markdown'));
  await page.getByRole('link', { name: 'Trace', exact: true }).click();
  await page.getByRole('treeitem', { name: /execute_tool/ }).click();
  await page.getByRole('tab', { name: /Attributes/ }).click();
  await expectOnlyText(page.getByRole('tabpanel'));
});

test('a guest can only read; deleting names the runs with a copy, and can take them too', async ({
  page,
  server,
  browser,
}) => {
  await postSpans(server, turnSpans('shared', { user: 'Look at this' }));
  await page.goto(`${server.url}/session?id=shared`);
  await page.getByRole('button', { name: 'Open as a room' }).click();
  await page.waitForURL(/\/runs\/./);
  const run = `/api/comparison-run/${new URL(page.url()).pathname.split('/').pop()}`;

  const guest = await newPerson(browser);
  const { token } = await server.api.post(`${run}/links`, { role: 'viewer' });
  await guest.request.post(`${server.url}/api/join`, {
    data: { token, name: 'Guest' },
    headers: { origin: server.url },
  });
  const refused: string[] = [];
  guest.on('response', (response) => response.status() >= 400 && refused.push(response.url()));
  await guest.goto(`${server.url}/session?id=shared`);
  await expect(turn(guest, 1)).toContainText('Look at this');
  await expect(guest.getByRole('main').getByRole('link')).toHaveText(['Trace']);
  await expect(guest.getByRole('button', { name: /More actions|Open as a room/ })).toHaveCount(0);
  await guest.goto(`${server.url}/runs`);
  await expect(guest.getByText('This page is for members')).toBeVisible();
  expect(refused).toEqual([]);
  await guest.context().close();

  await page.goto(`${server.url}/session?id=shared`);
  await page.getByRole('button', { name: 'More actions' }).click();
  await page.getByRole('menuitem', { name: 'Delete session' }).click();
  const dialog = page.getByRole('dialog');
  await expect(dialog.getByRole('link')).toContainText('Review room');
  await expect(dialog.getByRole('status')).toHaveText('1 copy will stay.');
  await dialog.getByRole('checkbox').check();
  await expect(dialog.getByRole('status')).toHaveText('None of these will stay.');
  await dialog.getByRole('button', { name: 'Delete' }).click();
  await expect(page.getByText('No sessions yet')).toBeVisible();
  expect((await server.api.request('GET', run)).status).toBe(404);
});

test('every turn stays in the page up to 30 turns, and not past that', async ({ page, server }) => {
  await postSpans(server, [...longSession('thirty', 30), ...longSession('more', 31)]);
  await page.goto(`${server.url}/session?id=thirty`);
  await expect(page.locator('article')).toHaveCount(30);
  await page.goto(`${server.url}/session?id=more`);
  await expect(turn(page, 1)).toBeVisible();
  await expect.poll(() => page.locator('article').count()).toBeLessThan(30);
});

test('a 500-turn session keeps few elements, and any turn can be linked to and found', async ({
  page,
  server,
}) => {
  await postSpans(server, longSession('long', 500));
  await page.goto(`${server.url}/session?id=long`);
  await turn(page, 1)
    .getByRole('button', { name: /get_order/ })
    .click();
  expect(await mostElementsWhileScrolling(page, '[aria-label=Conversation]')).toBeLessThan(2000);
  await expect(turn(page, 500)).toBeInViewport();
  await expect(page).toHaveURL(/turn=49\d$/);
  await page.keyboard.press('Home');
  await expect(turn(page, 1)).toContainText('parcel-1-shipped');

  await page.goto(`${server.url}/session?id=long&turn=249`);
  await expect(turn(page, 250)).toBeInViewport();
  await page.keyboard.press('j');
  await expect(page).toHaveURL(/turn=250$/);

  await turn(page, 251).getByRole('link', { name: 'Trace', exact: true }).click();
  await page.getByRole('link', { name: 'Session', exact: true }).click();
  await expect(turn(page, 251)).toBeInViewport();

  await page.getByRole('searchbox').fill('parcel-417-shipped');
  await expect(turn(page, 417).getByText('parcel-417-shipped')).toBeInViewport();
});

test('a large value is shortened, can be found, and is loaded on demand', async ({ page, server }) => {
  await postLargeResults(server, 'large', 3, 300_000);
  await page.goto(`${server.url}/session?id=large&find=export-2-done`);
  const second = turn(page, 2);
  await expect(page).toHaveURL(/turn=1$/);
  await expect(second).toContainText('Only the start of the output is shown.');
  await expect(second).toContainText('finished export-2-done…');
  await expectAccessibleInBothThemes(page);

  await page.getByRole('searchbox').fill('');
  await expect(second).not.toContainText('Only the start');
  await second.getByRole('button', { name: /export_stock/ }).click();
  await second.getByRole('button', { name: 'Load all 300,000 characters' }).click();
  await expect(second).not.toContainText('Only the start');
  await postSpans(
    server,
    turnSpans('large', { user: 'One more', at: Date.now() + 5000, reply: '&copy; &notit; &semi; &amp;lt;' }),
  );
  await expect(turn(page, 4)).toContainText('© &notit; ; &lt;');
  // A click counts even if the list is still coming to rest.
  await second.getByRole('button', { name: 'Show 299,400 more characters' }).hover();
  await page.mouse.down();
  await page.locator('[aria-label=Conversation]').evaluate(async (list) => {
    list.scrollTop -= 1;
    await new Promise((resolve) => list.addEventListener('scroll', resolve, { once: true }));
  });
  await page.mouse.up();
  await expect(second).toContainText('finished export-2-done');
  expect(await second.locator('.tree .plain-text').last().textContent()).toMatch(/^row 0 in stock/);

  await second.getByRole('link', { name: 'Show in the trace' }).click();
  await page.getByRole('tab', { name: /Attributes/ }).click();
  await page.getByRole('button', { name: 'Load all 300,000 characters' }).click();
  await expect(page.getByRole('button', { name: 'Show 299,400 more characters' })).toBeVisible();
});

test('turns that cannot be loaded say so, and can be tried again', async ({ page, server }) => {
  await postSpans(server, longSession('long', 100));
  await page.goto(`${server.url}/session?id=long`);
  await expect(turn(page, 1)).toContainText('Question 1.');
  let answer = (route) => route.abort();
  await page.route('**/api/session-turns?*', (route) => answer(route));
  await page.keyboard.press('End');
  await expect(turn(page, 100)).toContainText('This turn could not be loaded');

  // The network comes back while a request that will fail is still under way. The second click must count.
  const retry = turn(page, 100).getByRole('button', { name: 'Try again' });
  const held = new Promise<Route>((resolve) => (answer = resolve));
  await retry.click();
  const failing = await held;
  answer = (route) => route.continue();
  await retry.click();
  await failing.abort();
  await expect(turn(page, 100).getByText('Question 100.')).toBeInViewport();
});
