import { expect, type Page } from '@playwright/test';
import { logIn, newPerson } from '../support/browser.js';
import { expectAccessibleInBothThemes, test } from '../support/explorer-test.js';
import { addMember } from '../support/members.js';
import { sendSpans, sessionsWith, turnIds, turnSpan } from '../support/scores.js';
import type { TestServer } from '../support/server.js';

const IDS = ['s0', 's1', 's2', 's3', 's4', 's5'];
const MARKUP = '<img src=x onerror=alert(1)> It never refunded me';

async function record(server: TestServer) {
  await sendSpans(server, ...IDS.flatMap((id, day) => [0, 1].map((turn) => turnSpan(id, turn, { day }))));
  const scores = [
    ...IDS.slice(0, 5).map((sessionId, at) => ({ sessionId, name: 'reward', value: at / 4 })),
    { ...turnIds('s1', 1), name: 'feedback', value: 'down', comment: MARKUP },
    { ...turnIds('s4'), name: 'feedback', value: 'up' },
  ];
  await server.api.post('/api/scores/batch', { scores });
}

const titles = (page: Page) => page.getByRole('table', { name: 'Sessions' }).getByRole('link');
const button = (within: Pick<Page, 'getByRole'>, name: string) =>
  within.getByRole('button', { name, exact: true });

test('scores are columns, filters and charts, and many sessions are labelled at once', async ({
  page,
  server,
}) => {
  await record(server);
  await page.goto(server.url);
  await button(page, 'reward').click();
  await expect(titles(page)).toHaveText(IDS.map((id) => `Question 1 of ${id}`));
  await expect(page.getByRole('row', { name: /of s1/ })).toContainText(/down\s*0.25/);

  await button(page, 'Score').click();
  await button(page, 'below…').click();
  await page.keyboard.type('1');
  await page.keyboard.press('Enter');
  await expect(titles(page)).toHaveCount(4);
  await server.api.post('/api/scores', { sessionId: 's5', name: 'reward', value: 0 });
  await expect(page.getByText('5 matching')).toBeVisible();
  await expect(titles(page)).toHaveCount(5);

  await page.getByLabel('Select this page').check();
  await button(page, 'Label').click();
  await button(page, 'wrong tool').click();
  await expect(page.getByText('Gave “wrong tool” to 5 sessions')).toBeVisible();
  await expectAccessibleInBothThemes(page);
  await page.keyboard.press('Escape');
  await expect(page.getByRole('cell', { name: 'wrong tool' })).toHaveCount(5);
  await button(page, 'Choose score columns').click();
  await page.getByRole('checkbox', { name: 'label', exact: true }).uncheck();
  await expect(page.getByRole('cell', { name: 'wrong tool' })).toHaveCount(0);
  await page.keyboard.press('Escape');

  await page.getByRole('link', { name: 'Charts' }).click();
  await expect(page.getByRole('region', { name: 'Score: reward' })).toContainText(/0.3\s*mean, of 5 scores/);
  await expect(page.getByRole('region', { name: 'Score: feedback' })).toContainText(/100%\s*down/);
  await server.api.post('/api/scores', { sessionId: 's0', name: 'feedback', value: 'up' });
  await expect(page.getByRole('region', { name: 'Score: feedback' })).toContainText('50%');
  await button(page, 'Score').click();
  await page.getByRole('button', { name: /^down/ }).click();
  await expect(titles(page)).toHaveText(['Question 1 of s1']);
});

test('two people label turns and work through a queue, and see each other do it', async ({
  page,
  browser,
  server,
}) => {
  await record(server);
  const ana = await newPerson(browser);
  await logIn(ana, await addMember(server, 'member', 'Ana'));
  for (const each of [page, ana]) await each.goto(`${server.url}/session?id=s1`);
  const onTurns = page.getByRole('list', { name: 'Scores of this turn' });
  await expect(onTurns).toContainText(MARKUP);

  const firstTurn = ana.getByRole('group', { name: 'Label this turn' }).first();
  await button(firstTurn, 'Thumbs up').dblclick();
  await expect(onTurns.first()).toContainText('feedback: up');
  await button(firstTurn, 'Label').click();
  await ana.getByLabel('Label or value').fill('2');
  await ana.getByLabel('Score’s name').fill('tone');
  await ana.getByLabel('Note').fill('Curt');
  await ana.reload();
  await button(firstTurn, 'Label').click();
  await expect(ana.getByLabel('Note')).toHaveValue('Curt');
  await button(ana, 'Save the label').click();
  await expect(onTurns.first()).toContainText(/feedback: up.*tone: 2\s*Curt/);
  await page.keyboard.press('-');
  await expect(ana.getByRole('list', { name: 'Scores of the session' })).toContainText('feedback: down');
  await expectAccessibleInBothThemes(page);

  await button(page, 'Open as a room').click();
  await expect(page.getByRole('list', { name: 'Scores of the recorded turn' }).last()).toContainText(MARKUP);

  await page.goto(`${server.url}/?score=reward<0.75`);
  await page.getByLabel('Select this page').check();
  await button(page, 'Label').click();
  await button(page, 'Review one by one, with a rubric').click();
  await page.getByLabel('Name of the queue').fill('Low rewards');
  await button(page, 'Add a question').click();
  const second = page.getByRole('group', { name: 'Question 2' });
  await second.getByLabel('Score’s name').fill('tone');
  await second.getByLabel('Choices').fill('1');
  await second.getByLabel('Asked of').selectOption('turn');
  await button(page, 'Make the queue').click();
  await expect(page.getByRole('alert')).toContainText('Give at least two choices');
  await second.getByLabel('Choices').fill('1, 2, 3');
  await button(page, 'Make the queue').click();
  await page.waitForURL(/\/queues\//);
  const queueUrl = page.url();
  await button(page, 'Start reviewing').click();
  await page.waitForURL(/id=s2/);

  await ana.goto(queueUrl);
  await expect(ana.getByRole('row', { name: /of s2/ })).toContainText('has it open');
  await button(ana, 'Start reviewing').click();
  await ana.waitForURL(/id=s1/);
  const bar = page.getByRole('region', { name: 'Review queue' });
  await expect(bar).toContainText('Ana is on another session');
  await page.keyboard.press('d');
  await expect(bar).toContainText('Answer “resolved” first.');
  await button(page.getByRole('group', { name: 'tone' }).last(), '3').click();
  await expectAccessibleInBothThemes(page);
  await page.keyboard.type('2d');
  await page.waitForURL(/id=s0/);

  await ana.setViewportSize({ width: 390, height: 800 });
  await expect(ana.getByText('1 of 3 done')).toBeVisible();
  await button(ana, 'yes').click();
  await button(ana, 'Done, next').click();
  await ana.waitForURL(queueUrl);
  await expect(ana.getByText('2 of 3 done')).toBeVisible();
  expect(await ana.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  await expectAccessibleInBothThemes(ana);
  await page.goto(queueUrl);
  await expect(page.getByRole('row', { name: /of s2/ })).toContainText('resolved: no');
  await expect(ana.getByText('has it open')).toHaveCount(0);
  expect(await sessionsWith(server.api, 'resolved=false', 'tone=3')).toEqual(['s2']);
  await ana.context().close();
});
