import { expect, test, type Browser, type Page } from '@playwright/test';
import { logIn, newPerson } from '../support/browser.js';
import { startCluster, type Cluster } from '../support/cluster.js';
import { BUILT } from '../support/process.js';
import { recordRun } from '../support/recording.js';
import { expectAccessibleInBothThemes, runPageOn } from '../support/run-page.js';
import { gate, startTownAgent, type TownAgent } from '../support/town-agent.js';

const FILLER = 'The parcel left the warehouse on Monday and should arrive before the weekend. '.repeat(6);

let cluster: Cluster;
let agent: TownAgent;
const errors: string[] = [];

test.beforeAll(async () => {
  agent = await startTownAgent();
  cluster = await startCluster({ args: ['--agent-url', agent.url], entry: BUILT });
});
test.afterAll(() => Promise.all([cluster?.dispose(), agent.stop()]));

async function person(browser: Browser) {
  const page = await newPerson(browser, { reducedMotion: 'reduce' });
  page.on('pageerror', (error) => errors.push(error.stack ?? error.message));
  return runPageOn(page);
}

/** A guest whose browser talks to one node only. */
async function guestOn(browser: Browser, node: { url: string }, path: string, role: string, name: string) {
  const link = await cluster.api.post(`${path}/links`, { role });
  const guest = await person(browser);
  await guest.page.goto(link.url.replace(cluster.url, node.url));
  await guest.page.getByLabel('Your name').fill(name);
  await guest.page.keyboard.press('Enter');
  await guest.page.waitForURL(/\/runs\//);
  return { ...guest, link };
}

const presentation = (page: Page) => page.getByRole('status', { name: 'Presentation' });
const delayed = (page: Page) => page.getByRole('status', { name: 'Live updates' });
const decision = (page: Page) => page.getByRole('textbox', { name: 'Decision' });
const picture = (page: Page, name: string) =>
  page.screenshot({ path: test.info().outputPath(`${name}.png`) });

async function write(page: Page, text: string) {
  await decision(page).press('Control+End');
  await page.keyboard.insertText(text);
}

async function comment({ page, cell, button }: ReturnType<typeof runPageOn>, turn: number, text: string) {
  await cell('Variant', turn)
    .getByRole('button', { name: /^lookup/ })
    .hover();
  await button(`Comment on the variant’s tool call 1 in turn ${turn}`).click();
  await page.keyboard.insertText(text);
  await page.keyboard.press('Control+Enter');
}

test('people on different nodes review a run together, through an outage of Redis', async ({ browser }) => {
  test.slow();
  const halfway = gate();
  agent.script = async (turn) => {
    turn.tool('lookup', { order: 7 }, 'shipped');
    turn.say(turn.session.overrides.model ? 'A full refund is on its way. ' : 'Please wait. ');
    await turn.hold(halfway);
    turn.say(FILLER);
  };
  const config = { dimensions: ['model'], variantModel: 'new-model' };
  const { runId } = await recordRun(cluster.nodes[0], ['Question 1', 'Question 2', 'Question 3'], config);
  const path = `/api/comparison-run/${runId}`;

  // The owner goes through the balancer, which gives each request and socket to the next node.
  const owner = await person(browser);
  await logIn(owner.page, cluster);
  await owner.page.goto(`${cluster.url}/runs/${runId}`);
  const ada = await guestOn(browser, cluster.nodes[0], path, 'reviewer', 'Ada');
  const ben = await guestOn(browser, cluster.nodes[1], path, 'reviewer', 'Ben');
  const everyone = [owner, ada, ben];

  await test.step('all see each other, and the arms as they stream', async () => {
    for (const who of everyone) await expect(who.button('3 people here')).toBeVisible();
    await owner.start({ auto: true });
    for (const who of everyone) {
      await expect(who.cell('Variant', 1)).toContainText('A full refund is on its way.');
      await expect(who.cell('Variant', 1)).not.toContainText('warehouse');
    }
    halfway.open();
    for (const who of everyone) await expect(who.progress).toContainText('Complete');
  });

  await test.step('Ben follows Ada, and takes over', async () => {
    await ada.page.goto(ada.page.url().split('?')[0]);
    await ada.button('Present').click();
    await expect(presentation(ben.page)).toContainText('Following Ada');
    await expect(presentation(ada.page)).toContainText('2 following');
    await ada.page.keyboard.press('j');
    await expect(ben.page).toHaveURL(/turn=1/);
    await ada.cell('Variant', 2).hover();
    await expect(ben.page.locator('[data-pointer="Ada"]')).toBeVisible();
    await picture(ben.page, 'following');
    await ben.button('Ask for control').click();
    await ada.button('Hand over').click();
    await expect(presentation(ada.page)).toContainText('Following Ben');
    await ben.button('Stop presenting').click();
    await expect(ada.button('Present')).toBeVisible();
  });

  await test.step('a comment and the decision', async () => {
    await comment(ada, 2, 'Wrong order');
    await ben.button('1 comment on the variant’s tool call 1 in turn 2').click();
    await expect(ben.page.getByRole('article', { name: 'Thread on turn 2' })).toContainText('Wrong order');
    for (const { page } of everyone) await page.getByRole('tab', { name: 'Decision' }).click();
    await write(ada.page, 'Ship it.');
    await expect(decision(ben.page)).toContainText('Ship it.');
    await expect(decision(ben.page).locator('.cm-ySelectionInfo')).toHaveText('Ada');
  });

  await test.step('without Redis the pages say so and lose nothing, and then resync', async () => {
    await cluster.redis.stop();
    for (const { page } of everyone) await expect(delayed(page)).toContainText('cannot reach Redis');
    await write(ben.page, ' Then watch costs.');
    await comment(ada, 3, 'Written meanwhile');
    await expect(ben.button('3 people here')).toBeHidden();
    await picture(ben.page, 'redis-away');
    await expectAccessibleInBothThemes(ben.page);
    await owner.page.setViewportSize({ width: 390, height: 800 });
    await picture(owner.page, 'redis-away-phone');
    await owner.page.setViewportSize({ width: 1440, height: 900 });

    await cluster.redis.start();
    for (const who of everyone) {
      await expect(delayed(who.page)).toBeHidden();
      await expect(who.button('3 people here')).toBeVisible();
      await expect(who.button('1 comment on the variant’s tool call 1 in turn 3')).toBeVisible();
      await who.page.getByRole('tab', { name: 'Decision' }).click();
      await expect(decision(who.page)).toContainText('Then watch costs.');
    }
    expect((await cluster.api.get(`${path}/report?format=json`)).decision).toBe('Ship it. Then watch costs.');
  });

  await test.step('vote and reveal', async () => {
    for (const { page } of everyone) await page.getByRole('link', { name: 'Vote', exact: true }).click();
    for (const { page } of [ada, ben]) {
      for (const turn of [1, 2, 3]) {
        await expect(page.getByRole('heading', { name: `Turn ${turn}:` })).toBeVisible();
        const left = await page.getByRole('region', { name: 'Left answer' }).innerText();
        await page.keyboard.press(left.includes('full refund') ? 'ArrowLeft' : 'ArrowRight');
      }
    }
    await expect(owner.page.getByText('6 votes from 2 people')).toBeVisible();
    await owner.button('Reveal votes').click();
    await owner.button('Reveal').click();
    for (const { page } of everyone)
      await expect(page.getByRole('heading', { name: 'Variant preferred, 6 to 0' })).toBeVisible();
  });

  await test.step("a link that is revoked on one node ends its guest's visit on the other", async () => {
    for (const { page } of [ada, ben]) await page.getByRole('link', { name: 'Open the run' }).click();
    await expect(ada.page.getByRole('img', { name: 'Ben' }).first()).toBeVisible();
    await cluster.nodes[0].api.delete(`/api/links/${ben.link.id}`);
    await expect(ben.page.getByRole('status', { name: 'Connection' })).toContainText(
      /no longer|ended|revoked/,
    );
    await expect(
      ada.page.getByRole('group', { name: /^On turn/ }).getByRole('img', { name: 'Ben' }),
    ).toHaveCount(0);
    await picture(ben.page, 'revoked');
  });
  expect(errors).toEqual([]);
});
