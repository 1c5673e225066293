import { readFileSync } from 'node:fs';
import { expect, type Browser, type Locator, type Page } from '@playwright/test';
import { newPerson } from '../support/browser.js';
import { gate } from '../support/loopback.js';
import { recordSession } from '../support/recording.js';
import { expectAccessibleInBothThemes, runPageOn, test } from '../support/run-page.js';

const MARKUP = '<img src=x onerror="document.title=1">';
const FILLER = 'The parcel left the warehouse on Monday and should arrive before the weekend. '.repeat(6);

test.afterEach(async ({ browser, context }) => {
  await Promise.all(browser.contexts().map((other) => other !== context && other.close()));
});

async function playedRun(stack, turns: number, config?: object) {
  stack.agent.script = (turn) => {
    const isVariant = Boolean(turn.session.overrides.model);
    turn.tool('lookup', { order: 7 }, 'shipped');
    turn.say(`${isVariant ? 'A **full refund** is on its way.' : 'Please wait.'} ${MARKUP}\n\n${FILLER}`);
    turn.usage(10, 5);
  };
  const owner = await stack.open(
    Array.from({ length: turns }, (_, index) => `Question ${index + 1}`),
    config,
  );
  await stack.server.api.post(`${owner.api}/start`, { autoRun: true });
  await expect(owner.progress).toContainText('Complete');
  await owner.page.goto(owner.page.url().split('?')[0]);
  return owner;
}

async function makeLink(page: Page, role: string) {
  await page.getByRole('button', { name: 'Share' }).click();
  await page.getByRole('radio', { name: new RegExp(`^${role}`) }).check();
  await page.getByRole('button', { name: 'Create link' }).click();
  const url = await page.getByRole('textbox', { name: `${role} link` }).inputValue();
  await page.keyboard.press('Escape');
  return url;
}

async function join(browser: Browser, url: string, name: string, prepare?: (page: Page) => unknown) {
  const page = await newPerson(browser);
  await prepare?.(page);
  await page.goto(url);
  await page.getByLabel('Your name').fill(name);
  await page.keyboard.press('Enter');
  await page.waitForURL(/\/runs\//);
  return runPageOn(page);
}

/** Drags the mouse from the start of `first` to the end of `last`. */
async function select(within: Locator, first: string, last: string) {
  await within.scrollIntoViewIfNeeded();
  const [from, to] = await within.evaluate(
    (element, words) =>
      words.map((word) => {
        const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
        while (walker.nextNode() && !walker.currentNode.textContent!.includes(word));
        const [range, at] = [new Range(), walker.currentNode.textContent!.indexOf(word)];
        range.setStart(walker.currentNode, at);
        range.setEnd(walker.currentNode, at + word.length);
        return range.getBoundingClientRect().toJSON();
      }),
    [first, last],
  );
  const { mouse } = within.page();
  await mouse.move(from.left + 1, from.y + from.height / 2);
  await mouse.down();
  await mouse.move(to.right - 1, to.y + to.height / 2, { steps: 2 });
  await mouse.up();
}

async function voteByKey(page: Page, turn: number, preferred: string) {
  await expect(page.getByRole('heading', { name: `Turn ${turn}:` })).toBeVisible();
  const left = await page.getByRole('region', { name: 'Left answer' }).innerText();
  await page.keyboard.press(left.includes(preferred) ? 'ArrowLeft' : 'ArrowRight');
}

const highlighted = (page: Page) =>
  page.evaluate(() => [...(CSS.highlights.get('comment') ?? [])].map(String));
const presentation = (page: Page) => page.getByRole('status', { name: 'Presentation' });
const thread = (page: Page, turn: number) => page.getByRole('article', { name: `Thread on turn ${turn}` });

test('three people take a run from a shared link to an exported decision', async ({
  stack,
  page,
  browser,
}) => {
  test.slow();
  const config = {
    dimensions: ['model', 'system_prompt'],
    variantModel: 'canary-model',
    variantSystemPrompt: 'canary',
  };
  const owner = await playedRun(stack, 3, config);
  const blindBytes: Promise<string>[] = [];
  const ada = await join(browser, await makeLink(page, 'Reviewer'), 'Ada <b>L</b>');
  const ben = await join(browser, await makeLink(page, 'Blind voter'), 'Ben', async (blind) => {
    await blind.route('**/api/**', async (route) => {
      const response = await route.fetch();
      blindBytes.push(response.text());
      await route.fulfill({ response });
    });
    blind.on('websocket', (socket) =>
      socket.on('framereceived', ({ payload }) => blindBytes.push(Promise.resolve(payload.toString()))),
    );
  });

  await test.step('follow, leave, rejoin and hand over', async () => {
    await owner.button('Present').click();
    await expect(presentation(ada.page)).toContainText('Following Owner');
    await page.keyboard.press('j');
    await expect(ada.page).toHaveURL(/turn=1/);
    await ada.scroller.hover();
    await ada.page.mouse.wheel(0, -10_000);
    await expect(presentation(ada.page)).toContainText('Owner is presenting');
    await expect(ada.row(1).getByText('Question 1', { exact: true })).toBeInViewport();
    await ada.button('Rejoin').click();
    await expect(ada.row(1).getByText('Question 1', { exact: true })).not.toBeInViewport();
    await ada.button('Ask for control').click();
    await owner.button('Hand over').click();
    await expect(presentation(page)).toContainText('Following Ada <b>L</b>');
    await ada.button('Stop presenting').click();
  });

  await test.step('comment on a range', async () => {
    await select(ada.cell('Variant', 2), 'full', 'its way');
    await ada.button('Comment on the selection').click();
    await ada.page.keyboard.type(`${MARKUP} @Ow`);
    await expect(page.getByText('Ada <b>L</b> is writing a comment')).toBeVisible();
    await ada.page.keyboard.press('Enter');
    await ada.button('made it up').click();
    await expectAccessibleInBothThemes(ada.page);
    await ada.button('Comment').click();

    await expect(page.getByText('mentioned you on turn 2')).toBeVisible();
    await expect.poll(() => highlighted(page)).toEqual(['full refund is on its way']);
    await page.setViewportSize({ width: 1100, height: 800 });
    await owner.cell('Variant', 2).getByText('full refund').click();
    await expect(thread(page, 2)).toContainText(`${MARKUP} @Owner`);
    await expect(thread(page, 2)).toContainText('made it up');
    expect(await highlighted(page)).toEqual(['full refund is on its way']);
    await expect(page.locator('img[src="x"]')).toHaveCount(0);
  });

  await test.step('write the decision with one browser offline', async () => {
    const decision = (who: Page) => who.getByRole('textbox', { name: 'Decision' });
    for (const who of [page, ada.page]) await who.getByRole('tab', { name: 'Decision' }).click();
    await decision(page).click();
    await page.keyboard.type('Ship it.');
    await expect(decision(ada.page)).toContainText('Ship it.');
    await ada.page.context().setOffline(true);
    await expect(ada.page.getByRole('status', { name: 'Connection' })).toContainText('Connection lost');
    await decision(ada.page).press('Control+Home');
    await ada.page.keyboard.type('Fix refunds first. ');
    await page.keyboard.type(' Then watch costs.');
    await expect(decision(page)).not.toContainText('Fix refunds');
    await ada.page.context().setOffline(false);
    await expect
      .poll(async () => (await stack.server.api.get(`${owner.api}/report?format=json`)).decision)
      .toBe('Fix refunds first. Ship it. Then watch costs.');
    await expect(decision(page)).toContainText('Fix refunds first.');
    await expect(decision(ada.page)).toContainText('Then watch costs.');
  });

  await test.step('vote by keyboard', async () => {
    await ben.page.goto(page.url());
    await expect(ben.page).toHaveURL(/\/vote$/);
    await expect(ben.page.getByRole('region', { name: 'Left answer' })).toContainText(MARKUP);
    await expectAccessibleInBothThemes(ben.page);
    await ben.page.keyboard.press('r');
    await ben.page.keyboard.type('It solves the problem\n');
    for (const turn of [1, 2, 3]) await voteByKey(ben.page, turn, 'full refund');
    await expect(ben.page.getByText('Your votes are in')).toBeVisible();

    await ada.page.getByRole('link', { name: 'Vote', exact: true }).click();
    await voteByKey(ada.page, 1, 'full refund');
    await voteByKey(ada.page, 2, 'Please wait');
    await ada.page.keyboard.press('t');
    await expect(ada.page.getByText('Your votes are in')).toBeVisible();

    const received = (await Promise.all(blindBytes)).join();
    expect(received).toContain('full refund');
    expect(received).not.toMatch(/canary|base-model|made it up|Ship it|lookup|Ada/);
  });

  await test.step('reveal', async () => {
    await page.getByRole('link', { name: 'Vote', exact: true }).click();
    await expect(page.getByText('6 votes from 2 people')).toBeVisible();
    await owner.button('Reveal votes').click();
    await owner.button('Reveal').click();
    for (const who of [page, ada.page, ben.page]) {
      await expect(who.getByRole('heading', { name: 'Variant preferred, 4 to 1' })).toBeVisible();
    }
    await expect(ben.page.getByRole('row', { name: 'Blind 0 0 3' })).toBeVisible();
    await expect(ben.page.getByRole('row', { name: 'Sighted 1 1 1' })).toBeVisible();
    await expectAccessibleInBothThemes(ben.page);
    await ben.page.getByRole('link', { name: 'Open the run' }).click();
    await ben.page.getByRole('button', { name: 'Votes on turn 1' }).click();
    await expect(ben.page.getByText('It solves the problem')).toBeVisible();
  });

  await test.step('export', async () => {
    await page.getByRole('link', { name: 'Open the run' }).click();
    await expect(owner.dock).toContainText(/Variant preferred, 4 to 1\s+Decision: Fix refunds first/);
    for (const format of ['Markdown', 'JSON', 'HTML']) {
      await owner.button('Report').click();
      const downloading = page.waitForEvent('download');
      await page.getByRole('menuitem', { name: `Download ${format}` }).click();
      const download = await downloading;
      await download.saveAs(test.info().outputPath(`report.${format.toLowerCase()}`));
      expect(readFileSync(await download.path(), 'utf8')).toContain(
        'Fix refunds first. Ship it. Then watch costs.',
      );
    }
    const requests: string[] = [];
    page.on('request', (request) => requests.push(request.url()));
    await page.goto(`file://${test.info().outputPath('report.html')}`);
    await expect(page.getByText(`${MARKUP} @Owner`)).toBeVisible();
    await expect(page.getByText('Variant preferred, 4 to 1')).toBeVisible();
    await expect(page.locator('img, script, b')).toHaveCount(0);
    expect(requests).toHaveLength(1);
    await expectAccessibleInBothThemes(page);
  });
});

test('someone who comes back later finds what is new, and can follow a link to it', async ({
  stack,
  page,
}) => {
  const owner = await playedRun(stack, 6);
  const ada = await stack.join(owner.api, 'reviewer', 'Ada');
  await ada
    .cell('Control', 1)
    .getByRole('button', { name: /^lookup/ })
    .hover();
  await ada.button('Comment on the control’s tool call 1 in turn 1').click();
  await ada.page.keyboard.type('Wrong odrer');
  await ada.page.keyboard.press('Control+Enter');

  await owner.button('1 comment on the control’s tool call 1 in turn 1').click();
  await thread(page, 1).getByRole('button', { name: 'Add a reaction' }).click();
  await owner.button('👍').click();
  await expect(ada.button('👍 1: Owner')).toBeVisible();
  await ada.button('Comment actions').click();
  await ada.page.getByRole('menuitem', { name: 'Edit' }).click();
  await ada.page.getByRole('textbox', { name: 'Edit comment' }).fill('Wrong order');
  await ada.button('Save').click();
  await expect(thread(page, 1)).toContainText(/edited[^]*Wrong order/);
  await expect.poll(async () => (await stack.server.api.get(`${owner.api}/visit`)).seenAt).not.toBeNull();
  await page.goto('about:blank');

  await select(ada.cell('Original', 6), 'About', 'About');
  await ada.page.keyboard.press('m');
  await ada.page.keyboard.type('Curt');
  await ada.page.keyboard.press('Control+Enter');
  await ada.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await thread(ada.page, 6).getByRole('button', { name: 'Comment actions' }).click();
  await ada.page.getByRole('menuitem', { name: 'Copy link' }).click();
  await expect(ada.page.getByText('Link copied')).toBeVisible();

  await page.goto(await ada.page.evaluate(() => navigator.clipboard.readText()));
  await expect(thread(page, 6)).toBeInViewport();
  await expect(owner.cell('Original', 6)).toBeInViewport();
  await page.getByRole('radio', { name: 'New 1' }).check();
  await expect(thread(page, 1)).toBeHidden();

  await owner.button('Reply…').click();
  await page.keyboard.type('Fixed in the prompt');
  await owner.button('Reply').click();
  await expect(thread(ada.page, 6)).toContainText('Fixed in the prompt');
  await owner.button('Resolve').click();
  await expect(thread(ada.page, 6)).toBeHidden();
  await expect.poll(() => highlighted(ada.page)).toEqual([]);
  await owner.button('Reopen').click();
  await expect.poll(() => highlighted(ada.page)).toEqual(['About']);

  await thread(ada.page, 1).getByRole('button', { name: 'Comment actions' }).click();
  await ada.page.getByRole('menuitem', { name: 'Delete' }).click();
  await ada.button('Delete').click();
  await expect(thread(ada.page, 1)).toBeHidden();
});

test('the Share dialog warns of loopback, lists who joined, and revokes', async ({
  stack,
  page,
  browser,
}) => {
  const owner = await playedRun(stack, 1);
  const [blindUrl, viewerUrl] = [await makeLink(page, 'Blind voter'), await makeLink(page, 'Viewer')];
  const guest = await join(browser, blindUrl, 'Ada');
  await guest.page.goto(viewerUrl);
  await expect(guest.cell('Variant', 1)).toBeVisible();
  await expect(guest.button('Share')).toBeHidden();
  await expect(guest.page.getByRole('button', { name: /^Comment on/ })).toHaveCount(0);
  await guest.page.getByRole('link', { name: 'Vote', exact: true }).click();

  await owner.button('Share').click();
  const dialog = page.getByRole('dialog');
  await expect(dialog).toContainText(/Colleagues cannot reach this server[^]*--host 0\.0\.0\.0/);
  await expect(dialog.getByRole('img', { name: 'Ada' })).toHaveCount(2);
  await expectAccessibleInBothThemes(page);
  for (const revoked of [1, 2]) {
    await owner.button('Revoke').first().click();
    await owner.button('Revoke for 1 person').click();
    await expect(dialog.getByText('Revoked')).toHaveCount(revoked);
  }
  await expect(guest.page.getByText('This ballot is not open to you')).toBeVisible();
  await guest.page.goto(viewerUrl);
  await expect(guest.page.getByText('This link was revoked')).toBeVisible();
  await expectAccessibleInBothThemes(guest.page);
});

test('a recorded session opens as a room to annotate and present, with nothing replayed', async ({
  stack,
  page,
}) => {
  await recordSession(stack.server, 'recorded', ['Where is my parcel?', 'Thanks']);
  await page.goto(`${stack.server.url}/session?id=recorded`);
  await page.getByRole('button', { name: 'Open as a room' }).click();
  await page.waitForURL(/\/runs\//);
  const owner = runPageOn(page);
  const guest = await stack.join(`/api/comparison-run/${page.url().split('/').pop()}`, 'reviewer', 'Ada');
  await guest.page.setViewportSize({ width: 390, height: 800 });
  await guest.page.reload();
  await expect(guest.row(1)).toBeVisible();

  await select(owner.cell('Original', 1), 'my parcel', 'my parcel');
  await page.keyboard.press('m');
  await page.keyboard.type('It only repeats the question');
  // The second thread is begun before the answer to the first has come.
  const answer = gate();
  await page.route('**/comments', async (route) => {
    const response = await route.fetch();
    await answer.opened;
    await route.fulfill({ response });
  });
  await page.keyboard.press('Control+Enter');
  await owner.button('Start another thread here').click();
  await owner.button('incomplete').click();
  answer.open();
  await expect(page.getByRole('textbox', { name: 'Comment', exact: true })).toHaveValue('');
  await owner.button('Comment').click();
  await expect(owner.button('2 comments on the original’s answer in turn 1')).toBeVisible();

  await guest.button('Side panel, with new comments').click();
  await thread(guest.page, 1).getByRole('button', { name: 'my parcel' }).click();
  await expect(guest.page.getByRole('complementary')).toBeHidden();
  await expect.poll(() => highlighted(guest.page)).toEqual(['my parcel']);

  await owner.button('Present').click();
  await page.keyboard.press('j');
  await expect(guest.page).toHaveURL(/turn=1/);
  await expect(owner.dock).toBeHidden();
  await expect(page.getByRole('link', { name: 'Vote' })).toBeHidden();
  expect(stack.agent.sessions).toEqual([]);
});
