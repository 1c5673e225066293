import { expect, type BrowserContextOptions, type Page } from '@playwright/test';
import { expectAccessible, logIn, newPerson } from '../support/browser.js';
import { startExperiment } from '../support/experiment-review.js';
import { gate } from '../support/loopback.js';
import { addMember } from '../support/members.js';
import { invite } from '../support/review.js';
import { expectAccessibleInBothThemes, runPageOn, test } from '../support/run-page.js';

const RUNS = 30;
const PHONE = { viewport: { width: 390, height: 760 }, hasTouch: true, isMobile: true };

const presentation = (page: Page) => page.getByRole('status', { name: 'Presentation' });
const heading = (page: Page) => page.getByRole('heading', { level: 1 });
const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const reasoningOn = (page: Page) =>
  runPageOn(page)
    .cell('Variant', 1)
    .getByRole('button', { name: /^Reasoning/ });

/** Votes for the fancy answer on each turn in the queue: by keyboard, or by touch on a phone. */
async function workThroughQueue(page: Page, count: number, byTouch: boolean) {
  const queue = page.getByRole('region', { name: 'Your queue' });
  for (let voted = 0; voted < count; voted++) {
    await expect(queue).toContainText(`${voted + 1} of ${count}`);
    await expect(queue.locator('[aria-busy=true]')).toBeHidden();
    const left = await page.getByRole('region', { name: 'Left answer' }).innerText();
    const side = left.includes('fancy') ? 'Left' : 'Right';
    await (byTouch ? button(page, `${side} is better`).tap() : page.keyboard.press(`Arrow${side}`));
  }
  await expect(queue).toContainText('Your votes are in');
}

test('two members and a guest on a phone review an experiment from one link, and follow a presenter', async ({
  stack,
  browser,
}) => {
  test.slow();
  const { server } = stack;
  stack.agent.script = (turn) => {
    const style = turn.model === 'new-model' ? 'fancy' : 'plain';
    turn.think(`The customer wants a ${style} reply.`);
    turn.say(`A ${style} answer about ${turn.text}`);
  };
  const sessions = Array.from({ length: RUNS }, (_, index) => [`order ${index + 101}`]);
  const config = { hypothesis: 'The new model is kinder', variants: [{ model: 'new-model' }] };
  const experiment = await startExperiment(server, sessions, config, {
    repeats: 1,
    checks: [{ type: 'contains', text: 'fancy' }],
  });
  const { runIds } = await experiment.finished(120_000);
  expect(runIds).toHaveLength(RUNS);

  const pages: Page[] = [];
  const errors: string[] = [];
  async function person(options: BrowserContextOptions = {}) {
    const page = await newPerson(browser, { reducedMotion: 'reduce', ...options });
    page.on('pageerror', (error) => errors.push(error.stack ?? error.message));
    pages.push(page);
    return page;
  }
  const [ann, ben, gus] = [await person(), await person(), await person(PHONE)];
  await logIn(ann, await addMember(server, 'member', 'Ann'));
  await logIn(ben, await addMember(server, 'member', 'Ben'));
  const review = ann.getByRole('region', { name: 'People’s review' });

  await test.step('one link lets everyone in', async () => {
    await ann.goto(`${server.url}/experiments/${experiment.id}`);
    await button(ann, 'Share').click();
    await ann.getByRole('radio', { name: /Reviewer/ }).check();
    await button(ann, 'Create link').click();
    const link = await ann.getByLabel('Reviewer link').inputValue();
    await ann.keyboard.press('Escape');
    await Promise.all([ben.goto(link), gus.goto(link)]);
    await gus.getByLabel('Your name').fill('Gus');
    await button(gus, 'Join').tap();
    await expect(button(ann, '3 people here')).toBeVisible();
    await expectAccessible(gus);
  });

  await test.step('the turns are assigned, found in the inbox, and voted on', async () => {
    await review.getByLabel('Votes for each turn').selectOption('1');
    await button(ann, 'Assign turns…').click();
    const dialog = ann.getByRole('dialog', { name: 'Assign turns' });
    for (const name of ['Ann', 'Ben', 'Gus']) await dialog.getByRole('checkbox', { name }).check();
    await button(ann, 'Spread evenly').click();
    await expect(dialog).toContainText(`Made ${RUNS} assignments`);
    await ann.keyboard.press('Escape');
    await review.getByRole('link', { name: 'Review the turns' }).click();

    for (const page of [ben, gus]) {
      await page.getByRole('link', { name: 'Inbox, 1 unread' }).click();
      const item = page.getByRole('link', { name: /Ann assigned you 10 turns/ });
      await expect(item).toContainText('The new model is kinder');
      await item.click();
      await expect(page.getByRole('link', { name: 'Inbox', exact: true })).toBeVisible();
      await expect(page.getByRole('region', { name: 'Left answer' })).toBeVisible();
    }
    await Promise.all([ann, ben, gus].map((page) => workThroughQueue(page, 10, page === gus)));

    await button(ann, 'Reveal votes').click();
    await button(ann, 'Reveal').click();
    for (const page of [ann, ben]) await page.getByRole('link', { name: 'See the verdicts' }).click();
    await expect(review.getByRole('group', { name: 'People', exact: true })).toContainText(
      `won ${RUNS}, tied 0 and lost 0`,
    );
  });

  const sessionList = (page: Page) => page.getByRole('region', { name: 'Sessions', exact: true });
  const followers = [ben, gus];
  const expectAll = (check: (page: Page) => Promise<void>) => Promise.all(followers.map(check));

  await test.step('a presentation starts, and pulls nobody out of the queue', async () => {
    await button(ann, 'Present').click();
    await expect(presentation(ben)).toContainText('Following Ann');
    await expect(presentation(gus)).toContainText('Ann is presenting');
    await expect(gus).toHaveURL(/\/review/);
    await button(gus, 'Rejoin').tap();
    await expect(presentation(ann)).toContainText('2 following');
    await sessionList(ann).evaluate((list) => list.scrollIntoView());
    await expectAll((page) => expect(sessionList(page).getByRole('heading')).toBeInViewport());
    await expectAccessibleInBothThemes(ben);
  });

  await test.step('they follow from run to run, with reasoning and tabs', async () => {
    const first = sessionList(ann)
      .getByRole('link', { name: /^order/ })
      .first();
    const title = await first.innerText();
    await first.click();
    await expectAll((page) => expect(heading(page)).toHaveText(title));
    await reasoningOn(ann).click();
    await expectAll((page) => expect(reasoningOn(page)).toHaveAttribute('aria-expanded', 'true'));
    await expect(reasoningOn(gus)).toBeInViewport({ ratio: 1 });
    await expectAccessible(gus);
    await ann.getByRole('tab', { name: 'Decision' }).click();
    await expectAll((page) =>
      expect(page.getByRole('tab', { name: 'Decision' })).toHaveAttribute('aria-selected', 'true'),
    );

    await ann.getByRole('link', { name: 'See the votes' }).click();
    await expect(presentation(ann)).toContainText('this page is yours alone');
    await ann.goBack();
    await expect(presentation(ann)).toHaveText(/2 following\s+Stop/);

    await button(ann, 'Next run').click();
    await expect(heading(ann)).not.toHaveText(title);
    const next = await heading(ann).innerText();
    await expectAll((page) => expect(heading(page)).toHaveText(next));
    await expectAll((page) => expect(reasoningOn(page)).toHaveAttribute('aria-expanded', 'false'));
  });

  const runUrl = ann.url();
  await test.step('into the session and its trace', async () => {
    await button(ann, 'More about this run').click();
    await ann.getByRole('menuitem', { name: 'Open the original session' }).click();
    await expectAll((page) => expect(page).toHaveURL(/\/session\?/));
    await ann.getByRole('switch', { name: 'Expand all' }).click();
    await expectAll((page) => expect(page.getByRole('switch', { name: 'Expand all' })).toBeChecked());
    await ann.getByRole('link', { name: 'Trace', exact: true }).click();
    await ann.getByRole('treeitem').last().click();
    await ann.getByRole('tab', { name: /^Attributes/ }).click();
    await expectAll((page) =>
      expect(page.getByRole('tab', { name: /^Attributes/ })).toHaveAttribute('aria-selected', 'true'),
    );
    await expectAccessible(gus);
    await ann.getByRole('link', { name: 'Back to the room' }).click();
    await expectAll((page) => expect(page).toHaveURL(runUrl));
  });

  await test.step('someone with a link to this run alone stays, is told, and follows again', async () => {
    const kim = await person();
    const { token } = await invite(server, new URL(runUrl).pathname.split('/').at(-1)!, 'viewer', {
      name: 'Kim',
    });
    await logIn(kim, { loginUrl: `${server.url}/login#token=${token}` });
    await expect(kim.getByRole('region', { name: 'Runs' }).getByRole('link')).toHaveCount(1);
    await kim.getByRole('region', { name: 'Runs' }).getByRole('link').click();
    await expect(presentation(kim)).toContainText('Following Ann');

    await ann.getByRole('link', { name: 'Experiment', exact: true }).click();
    await expectAll((page) => expect(heading(page)).toHaveText('The new model is kinder'));
    await expect(presentation(kim)).toContainText('Ann is presenting a page that your link does not open');
    await expect(presentation(ann)).toContainText('2 following · 1 may not see this page');
    await expect(kim).toHaveURL(runUrl);
    // Ben is still on his way to the run when the presentation ends.
    const arrival = gate();
    await ben.route('**/api/comparison-run/**', (route) => arrival.opened.then(() => route.continue()));
    await ann.goBack();
    await expectAll((page) => expect(page).toHaveURL(runUrl));
    await reasoningOn(ann).click();
    await expect(reasoningOn(kim)).toHaveAttribute('aria-expanded', 'true');
    await button(ann, 'Stop presenting').click();
    await expect(presentation(gus)).toContainText('Ann is no longer presenting');
    arrival.open();
    await expect(presentation(ben)).toContainText('Ann is no longer presenting');
  });

  await test.step('a mention finds the guest on their home page', async () => {
    await gus.getByRole('link', { name: 'Your reviews' }).tap();
    await expect(gus.getByRole('region', { name: 'Experiments' })).toContainText('The new model is kinder');
    await server.api.post(`/api/comparison-run/${runIds.at(-1)}/comments`, {
      turn: 0,
      body: '@Gus is <b>this</b> right?',
    });
    await gus.getByRole('link', { name: 'Inbox, 1 unread' }).tap();
    await expect(gus.getByRole('list', { name: 'Inbox' }).getByRole('listitem')).toHaveCount(2);
    await expectAccessibleInBothThemes(gus);
    await gus.getByRole('link', { name: /Owner mentioned you @Gus is <b>this<\/b> right/ }).tap();
    await expect(gus.getByRole('tabpanel')).toContainText('is <b>this</b> right?');
  });

  await Promise.all(pages.map((page) => page.context().close()));
  expect(errors).toEqual([]);
});
