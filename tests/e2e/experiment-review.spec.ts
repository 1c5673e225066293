import { expect, type Page } from '@playwright/test';
import { expectAccessible, newPerson } from '../support/browser.js';
import { startExperiment } from '../support/experiment-review.js';
import { expectAccessibleInBothThemes, test } from '../support/run-page.js';

const PHONE = { viewport: { width: 390, height: 760 }, hasTouch: true, isMobile: true };

/** The side of the ballot on which `word` is. */
async function sideWith(page: Page, word: string) {
  const left = await page.getByRole('region', { name: /Left/ }).innerText();
  return left.includes(word) ? 'Left' : 'Right';
}

test('a blind guest on a phone and the owner work through the queue, and then see the verdicts', async ({
  stack,
  page,
  browser,
}) => {
  test.slow();
  stack.agent.script = (turn) => {
    const isVariant = turn.model === 'canary-model';
    if (turn.text.startsWith('Refund')) turn.tool('refund', { amount: isVariant ? 5 : 50 }, 'done');
    turn.say(
      turn.text.startsWith('Refund')
        ? 'Refunded.'
        : `A ${isVariant ? 'fancy' : 'plain'} answer about ${turn.text}`,
    );
  };
  const sessions = [...Array.from({ length: 7 }, (_, index) => [`order ${index}`]), ['Refund me']];
  const config = {
    hypothesis: 'canary-hypothesis',
    variants: [{ label: 'canary-label', model: 'canary-model' }],
  };
  const experiment = await startExperiment(stack.server, sessions, config, {
    checks: [{ type: 'contains', text: 'fancy' }],
  });
  await experiment.finished();
  const votes = async () => (await stack.server.api.get(`${experiment.path}/votes`)).count;

  await page.goto(`${stack.server.url}/experiments/${experiment.id}`);
  const panel = page.getByRole('region', { name: 'People’s review' });
  await expect(panel).toContainText('On 1 turn the arms differ only in their tool calls');
  await page.getByRole('button', { name: 'Share', exact: true }).click();
  await page.getByRole('radio', { name: /Blind voter/ }).check();
  await page.getByRole('button', { name: 'Create link' }).click();
  const link = await page.getByLabel('Blind voter link').inputValue();
  await page.keyboard.press('Escape');

  // Everything that the guest's browser receives is searched for the canaries, as well as what it shows.
  const phone = await newPerson(browser, { ...PHONE, reducedMotion: 'reduce' });
  const received: Promise<string>[] = [];
  const errors: Error[] = [];
  phone.on('pageerror', (error) => errors.push(error));
  phone.on('response', (response) => void received.push(response.text().catch(() => '')));
  phone.on('websocket', (socket) =>
    socket.on('framereceived', ({ payload }) => received.push(Promise.resolve(`${payload}`))),
  );
  await phone.goto(link);
  await phone.getByLabel('Your name').fill('Ann');
  await phone.getByRole('button', { name: 'Join' }).tap();
  const queue = phone.getByRole('region', { name: 'Your queue' });
  await expect(queue).toContainText('1 of 8');

  await panel.getByLabel('Votes for each turn').selectOption('1');
  await panel.getByRole('switch', { name: 'Show tool calls' }).click();
  await panel.getByRole('button', { name: 'Assign turns…' }).click();
  const dialog = page.getByRole('dialog', { name: 'Assign turns' });
  await dialog.getByRole('checkbox', { name: 'Ann' }).check();
  await dialog.getByRole('checkbox', { name: 'Refund me' }).check();
  await dialog.getByRole('button', { name: 'Assign the chosen runs' }).click();
  await expect(dialog.getByRole('row', { name: /Refund me/ })).toContainText('Ann');
  await dialog.getByRole('checkbox', { name: 'Owner' }).check();
  await dialog.getByRole('button', { name: 'Spread evenly' }).click();
  await expect(dialog).toContainText('Made 7 assignments.');
  await expectAccessible(page);
  await page.keyboard.press('Escape');
  await expect(phone.getByRole('group', { name: 'Everyone’s progress' })).toContainText(
    /Owner\s+0 of 4 assigned/,
  );

  // The results are not hers to see, so their address leads back to her queue.
  await phone.goto(`${stack.server.url}/experiments/${experiment.id}`);
  await expect(queue).toContainText('1 of 4');
  await expectAccessible(phone);
  for (let voted = 0; voted < 4; voted++) {
    await expect(queue).toContainText(`${voted + 1} of 4`);
    await expect(queue.locator('[aria-busy=true]')).toBeHidden();
    const isAction = (await queue.innerText()).includes('Refunded.');
    if (isAction) await expect(queue).toContainText('50');
    const name = isAction ? 'Tie' : `${await sideWith(phone, 'fancy')} is better`;
    const button = queue.getByRole('button', { name, exact: true });
    await button.tap({ trial: true });
    const { x, y } = (await button.boundingBox())!;
    await Promise.all([phone.touchscreen.tap(x + 9, y + 9), phone.touchscreen.tap(x + 9, y + 9)]);
    await expect(panel).toContainText(new RegExp(`Ann\\s+${voted + 1} of 4 assigned`));
    expect(await votes()).toBe(voted + 1);
  }
  await expect(queue).toContainText('Your votes are in');
  expect((await Promise.all(received)).join() + (await phone.content())).not.toContain('canary');

  await page.keyboard.press('v');
  const own = page.getByRole('region', { name: 'Your queue' });
  for (let voted = 0; voted < 4; voted++) {
    await expect(own).toContainText(`${voted + 1} of 4`);
    await expect(own.locator('[aria-busy=true]')).toBeHidden();
    await page.keyboard.press(`Arrow${await sideWith(page, voted === 3 ? 'plain' : 'fancy')}`);
  }
  await expect(own).toContainText('Your votes are in');
  await page.keyboard.press('k');
  await expect(own).toContainText('3 of 4');
  await expect(page).toHaveURL(
    new RegExp(`run=${(await stack.server.api.get(`${experiment.path}/queue`)).items[2].runId}`),
  );
  stack.server = await stack.server.restart();
  await page.reload();
  await expect(own).toContainText('3 of 4');
  await expect(own.getByRole('button', { pressed: true })).toBeVisible();
  await expectAccessibleInBothThemes(page);

  await page.getByRole('button', { name: 'Reveal votes' }).click();
  await page.getByRole('button', { name: 'Reveal', exact: true }).click();
  for (const each of [page, phone]) await each.getByRole('link', { name: 'See the verdicts' }).click();
  await expect(panel.getByRole('group', { name: 'People', exact: true })).toContainText(
    'won 6, tied 1 and lost 1 of 8 sessions',
  );
  await expect(panel).toContainText('People and the checks agree on 7 of 8 sessions');
  await page.getByRole('textbox', { name: 'Decision' }).fill('Ship it, after one more look.');
  await expect(phone.getByRole('region', { name: 'Decision' })).toContainText(
    'Ship it, after one more look.',
  );
  await expect(phone.getByRole('button', { name: 'Share', exact: true })).toBeHidden();
  await expectAccessibleInBothThemes(page);

  await phone.getByRole('table', { name: 'Where they differ' }).getByRole('link').tap();
  await expect(phone).toHaveURL(/\/runs\//);
  await phone.getByRole('link', { name: 'Experiment', exact: true }).tap();
  await expect(phone.getByRole('heading', { name: 'canary-hypothesis' })).toBeVisible();
  await phone.context().close();
  expect(errors).toEqual([]);
});
