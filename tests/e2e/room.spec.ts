import { Session } from 'node:inspector/promises';
import { basename } from 'node:path';
import { expect, type Locator, type Page } from '@playwright/test';
import { logIn, newPerson } from '../support/browser.js';
import { addManyComments } from '../support/many-comments.js';
import { recordRun } from '../support/recording.js';
import { invite } from '../support/review.js';
import { expectAccessibleInBothThemes, test } from '../support/run-page.js';
import { gate } from '../support/town-agent.js';

const thread = (page: Page) => page.getByRole('article', { name: /^Thread on turn/ });
const box = (page: Page, name: string) => page.getByRole('textbox', { name, exact: true });
const openTab = (page: Page, name: string) => page.getByRole('tab', { name }).click();

async function centreOf(target: Locator): Promise<[number, number]> {
  await target.hover();
  const { x, y, width, height } = (await target.boundingBox())!;
  return [x + width / 2, y + height / 2];
}

test('words stay words, and stay, when a thread is resolved or deleted under the writer', async ({
  stack,
  page,
}) => {
  const { api } = await stack.open(['Hello', 'Goodbye']);
  const owner = stack.server.api;
  const root = await owner.post(`${api}/comments`, { turn: 0, body: 'Is this right?' });
  const dana = await stack.join(api, 'driver', 'Dana');
  const { keyboard } = dana.page;
  await openTab(dana.page, 'Comments');

  await dana.button('Reply…').click();
  await keyboard.type('It ');
  await owner.post(`${api}/comments/${root.id}/resolve`);
  await expect(thread(dana.page)).toContainText('Resolved by Owner');
  await keyboard.type('seems so');
  await expect(box(dana.page, 'Reply')).toHaveValue('It seems so');

  await owner.delete(`${api}/comments/${root.id}`);
  await expect(box(dana.page, 'Reply on turn 1: not sent')).toHaveValue('It seems so');
  await keyboard.type(', as far as');
  await expect(dana.page.getByText('Shortcuts are off')).toBeVisible();
  await expectAccessibleInBothThemes(dana.page);
  expect((await owner.get(api)).status).toBe('pending');
  await dana.button('Discard').click();

  await test.step('an edit outlives a resolve, and a draft a visit to a trace and a reload', async () => {
    await dana.button('Comment on turn 1').last().click();
    await keyboard.type('Frist');
    await keyboard.press('Control+Enter');
    await dana.button('Comment actions').click();
    await dana.page.getByRole('menuitem', { name: 'Edit' }).click();
    await box(dana.page, 'Edit comment').fill('First');
    const [{ id }] = await owner.get(`${api}/comments`);
    await owner.post(`${api}/comments/${id}/resolve`);
    await expect(thread(dana.page)).toContainText('Resolved by Owner');
    await dana.button('Start another thread here').click();
    await keyboard.type('Half a thought');
    await box(dana.page, 'Another label').first().fill('curt');

    await dana.button('Start').click();
    await dana.page.getByRole('link', { name: 'Open the original trace of turn 1' }).click();
    await dana.page.waitForURL(/\/traces\//);
    await dana.page.goBack();
    await expect(box(dana.page, 'Comment')).toHaveValue('Half a thought');
    await dana.page.reload();
    await expect(box(dana.page, 'Comment')).toHaveValue('Half a thought');
    await dana.button('Save').click();
    await expect.poll(async () => (await owner.get(`${api}/comments`))[0].body).toBe('First');
  });

  await test.step('a comment whose answer was lost is not posted twice', async () => {
    await dana.page.route('**/comments', (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await dana.button('Comment').click();
    await expect(dana.page.getByText('Lockstep cannot be reached')).toBeVisible();
    await dana.button('Comment').click();
    await expect(box(dana.page, 'Comment')).toBeHidden();
    expect((await owner.get(`${api}/comments`)).map(({ body, labels }) => [body, ...labels])).toEqual([
      ['First'],
      ['Half a thought', 'curt'],
    ]);
  });

  await test.step('the picker tells namesakes apart', async () => {
    const other = await invite(stack.server, basename(api), 'reviewer', { name: 'Dana' });
    await openTab(page, 'Comments');
    await page.getByRole('button', { name: 'Reply…' }).click();
    await page.keyboard.type('@Da');
    await expect(page.getByRole('option').first()).toContainText('here now · wrote “Half a thought”');
    await page.getByRole('option', { name: /^Dana, 2 of 2.*away$/ }).click();
    await page.keyboard.press('Control+Enter');
    const { id } = await other.get('/api/me');
    await expect
      .poll(async () => (await owner.get(`${api}/comments`)).at(-1).mentions)
      .toMatchObject([{ id }]);
  });
});

test('notes take every key while their editor loads, work offline, and outlast their link', async ({
  stack,
}) => {
  const { api } = await stack.open(['Hello']);
  const owner = stack.server.api;
  const written = async () => {
    const { notes, decision } = await owner.get(`${api}/report?format=json`);
    return [notes[0]?.text, decision];
  };
  const dana = await stack.join(api, 'driver', 'Dana');
  const { page } = dana;
  await dana.button('Start').waitFor();

  await test.step('a slow editor', async () => {
    await page.getByRole('button', { name: /Hello/ }).first().click();
    const loading = gate();
    await page.route('**/*.js', (route) => loading.opened.then(() => route.continue()));
    await dana.button('Add a note').click();
    await page.keyboard.type('starts as');
    await page.keyboard.press('Home');
    loading.open();
    await expect(page.locator('.cm-content')).toBeFocused();
    await page.keyboard.type('It ');
    await expect.poll(written).toEqual(['It starts as', '']);
    expect((await owner.get(api)).status).toBe('pending');
    await page.unrouteAll();
  });

  const ada = (await stack.join(api, 'reviewer', 'Ada')).page;
  await ada.getByRole('tab', { name: 'Decision' }).waitFor();
  await ada.waitForLoadState('networkidle');
  await ada.context().setOffline(true);
  await openTab(ada, 'Decision');
  await box(ada, 'Decision').click();
  await ada.keyboard.type('Ship it');
  await expect(ada.getByRole('region', { name: 'Decision' })).toContainText('Offline');

  const { links } = await owner.get(`${api}/links`);
  await owner.delete(`/api/links/${links.find(({ role }) => role === 'reviewer').id}`);
  await ada.context().setOffline(false);
  await expect(box(ada, 'Decision: not sent')).toHaveValue('Ship it');
  await ada.reload();
  await ada.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await ada.getByRole('button', { name: 'Copy' }).click();
  expect(await ada.evaluate(() => navigator.clipboard.readText())).toBe('Ship it');

  await ada.goto((await owner.post(`${api}/links`, { role: 'reviewer' })).url);
  await expect.poll(written).toEqual(['It starts as', 'Ship it']);
  await expect.poll(() => ada.evaluate(() => JSON.stringify(localStorage))).not.toContain('Ship it');

  await test.step('discarding leaves nothing in the browser', async () => {
    await openTab(ada, 'Decision');
    await ada.locator('.cm-content').click();
    await ada.context().setOffline(true);
    await expect(ada.getByRole('region', { name: 'Decision' })).toContainText('Offline');
    await ada.keyboard.type(', or not');
    await owner.delete(`/api/links/${(await owner.get(`${api}/links`)).links[0].id}`);
    await ada.context().setOffline(false);
    await ada.getByRole('button', { name: 'Discard' }).click();
    await expect.poll(() => ada.evaluate(() => indexedDB.databases())).toEqual([]);
  });
});

test('a double click acts once, a skip can be undone, and an edited message is never dropped', async ({
  stack,
  page,
}) => {
  const room = await stack.open(['One', 'Two', 'Three', 'Four']);
  const statuses = async () =>
    (await stack.server.api.get(room.api)).arms.control.turns.map(({ status }) => status);
  /** The second click comes once the page shows what the first one did. */
  async function doubleClick(button: Locator, changed: () => Promise<unknown>) {
    await centreOf(button);
    for (const clickCount of [1, 2]) {
      await page.mouse.down({ clickCount });
      await page.mouse.up({ clickCount });
      await changed();
    }
  }
  await room.start({ auto: false });

  await doubleClick(room.button('Skip this turn'), () =>
    expect(room.dock).toContainText('Turn 1 was skipped'),
  );
  await room.button('Undo the skip').click();
  await expect(room.dock).toContainText('Turn 1 · staged');
  expect(await statuses()).toEqual([]);

  const { script } = stack.agent;
  stack.agent.script = (turn) => turn.hold(gate());
  await room.button('Send to both').click();
  await doubleClick(room.button('Cancel'), () => expect(room.button('Skip this turn')).toBeVisible());
  await room.button('Skip this turn').hover();
  expect(await statuses()).toEqual(['cancelled']);
  stack.agent.script = script;
  await room.button('Skip this turn').click();
  await expect(room.dock).toContainText('Turn 2 · staged');

  await room.button('Edit the message').click();
  await box(page, 'Message for turn 2').fill('Two, reworded');
  await page.getByRole('switch', { name: 'Auto-run control' }).click();
  await expect(room.dock).toContainText('Save or discard your edit');
  await page.reload();
  await expect(box(page, 'Message for turn 2')).toBeFocused();
  await page.keyboard.press('End');

  await stack.server.api.post(`${room.api}/send`, { turn: 1 });
  await expect(room.dock).toContainText('The run went on before you saved');
  await page.keyboard.type(' as asked');
  await expectAccessibleInBothThemes(page);
  await room.button('Use for turn 3').click();
  await room.button('Save').click();
  await expect(room.dock.getByRole('textbox')).toBeHidden();
  expect((await stack.server.api.get(room.api)).userMessages[2]).toBe('Two, reworded as asked');
  expect(await statuses()).toEqual(['skipped', 'completed']);
});

test('on a phone a double tap is one vote, on tool calls, and it outlives a restart', async ({
  stack,
  page,
  browser,
}) => {
  stack.agent.script = (turn) => {
    turn.tool('refund', { amount: turn.session.overrides.model ? 500 : 50 }, 'ok');
    turn.say('Done.');
  };
  const room = await stack.open(['One', 'Two', 'Three']);
  await room.start({ auto: true });
  await page.getByRole('link', { name: 'Vote on the answers' }).click();
  const phone = await newPerson(browser, {
    viewport: { width: 390, height: 700 },
    hasTouch: true,
    isMobile: true,
  });
  await logIn(phone, stack.server);
  await phone.goto(page.url());
  await expect(phone.getByText('Tool calls are not on this ballot')).toBeVisible();
  await page.getByRole('switch', { name: 'Include tool calls' }).click();
  await expect(phone.getByText('The words are the same, but the tool calls differ')).toBeVisible();
  await expectAccessibleInBothThemes(phone);

  const left = await phone.getByRole('region', { name: 'Left answer' }).innerText();
  const better = phone.getByRole('button', { name: left.includes('500') ? 'Right is' : 'Left is' });
  const point = await centreOf(better);
  await Promise.all([phone.touchscreen.tap(...point), phone.touchscreen.tap(...point)]);
  await better.hover();
  await expect(phone.getByText('1 of 3 voted')).toBeVisible();
  await phone.context().close();

  await expect(page.getByText('1 vote from 1 person')).toBeVisible();
  await room.button('Reveal votes').click();
  await room.button('Reveal').click();
  await expect(page.getByRole('heading', { name: 'Control preferred, 1 to 0' })).toBeVisible();
  await stack.server.api.post(`${room.api}/restart`, { arm: 'variant' });
  await expect(page.getByText('An arm has played again')).toBeVisible();
  await expect(page.getByRole('heading', { name: 'Control preferred, 1 to 0' })).toBeVisible();
  await room.button('The answers that were voted on').click();
  await expectAccessibleInBothThemes(page);
  await page.getByRole('link', { name: 'Open the run' }).click();
  await expect(room.dock).toContainText('Control preferred, 1 to 0, on earlier answers');

  await page.getByRole('link', { name: 'See the votes' }).click();
  await room.button('Start a new round').click();
  await expect(page.getByText('0 of 3 voted')).toBeVisible();
  await page.keyboard.press('t');
  await expect(page.getByText('Round 2: 1 vote from 1 person')).toBeVisible();
});

test('a comment takes as much work at 2,000 comments as at 200, on the server and on the page', async ({
  stack,
  page,
}) => {
  const server = new Session();
  server.connect();
  const browser = await page.context().newCDPSession(page);
  const profilers = [
    (method, params?) => server.post(method, params),
    (method, params?) => browser.send(method, params),
  ];
  for (const ask of profilers) {
    await ask('Profiler.enable');
    await ask('Profiler.startPreciseCoverage', { callCount: true });
  }
  /** Function calls since it was last asked, as V8 counts them: in Lockstep's server, and in the whole page. */
  const calls = () =>
    Promise.all(
      profilers.map(async (ask) => {
        const { result } = (await ask('Profiler.takePreciseCoverage')) as any;
        return result
          .filter(({ url }) => /\/_app\/|^file:(?!.*node_modules).*\/server\//.test(url))
          .flatMap(({ functions }) => functions)
          .reduce((sum, { ranges }) => sum + ranges[0].count, 0);
      }),
    );

  async function workAt(count: number) {
    const { runId } = await recordRun(stack.server, ['a', 'b', 'c', 'd', 'e'], {
      dimensions: ['model'],
      variantModel: 'new-model',
    });
    const api = `/api/comparison-run/${runId}`;
    await stack.server.api.post(`${api}/start`, { autoRun: true });
    await expect.poll(async () => (await stack.server.api.get(api)).status).toBe('completed');
    await addManyComments(stack.server.dataDir, runId, count);
    await page.goto(`${stack.server.url}/runs/${runId}`);
    await openTab(page, 'Comments');
    const samples: number[][] = [];
    for (const added of [1, 2, 3, 4]) {
      await calls();
      await stack.server.api.post(`${api}/comments`, {
        turn: 4,
        arm: 'original',
        range: { start: 0, end: 5 },
        body: 'One more',
      });
      await expect(page.getByLabel(`Open ${count * 0.75 + added}`)).toBeAttached();
      await page.evaluate(() => new Promise(requestAnimationFrame));
      samples.push(await calls());
    }
    // The least of several leaves out work that only happened to run at the same time.
    return [0, 1].map((side) => Math.min(...samples.map((sample) => sample[side])));
  }

  const [few, many] = [await workAt(200), await workAt(1996)];
  server.disconnect();
  for (const side of [0, 1]) {
    expect(few[side]).toBeGreaterThan(20);
    expect(many[side], `${few} calls, then ${many}`).toBeLessThan(few[side] * 1.5);
  }
});
