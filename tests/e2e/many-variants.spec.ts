import { expect, type Page } from '@playwright/test';
import { recordSession } from '../support/recording.js';
import { expectAccessibleInBothThemes, runPageOn, test } from '../support/run-page.js';

const PHONE = { width: 390, height: 844 };
const PROMPTS = ['Be polite.', 'Be blunt.', 'Be brief.', 'Be slow.'];

const expectNoSidewaysScroll = async (page: Page) =>
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);

function answer(turn) {
  const prompt = turn.session.overrides.systemPrompt ?? '';
  const opening = prompt.includes('polite') ? 'Please wait' : prompt.includes('blunt') ? 'No' : 'Wait';
  turn.say(`${opening}${turn.model === 'new-model' ? ' a moment' : ''}: ${turn.text}`);
  turn.usage(10 + prompt.length, turn.model === 'new-model' ? 20 : 5);
}

async function buildGrid(page: Page) {
  for (const [index, prompt] of PROMPTS.entries()) {
    if (index > 0) await page.getByRole('button', { name: 'Add a prompt' }).click();
    const field = page.getByLabel('Variant’s system prompt');
    await field.fill(`${await field.inputValue()}\n\n${prompt}`);
  }
  await page.getByLabel('Name of Prompt A').fill('<b>Polite</b>');
  await page.getByRole('button', { name: 'Add a model' }).click();
  await page.getByLabel('Model 2', { exact: true }).fill('new-model');
  await expect(page.getByText('8 variants against the control.')).toBeVisible();
}

test('a grid of four prompts by two models is played, read, rated and revealed', async ({ stack, page }) => {
  stack.agent.script = answer;
  await recordSession(stack.server, 'one', ['first', 'second']);
  await page.goto(`${stack.server.url}/compare?session=one`);
  await buildGrid(page);
  await page.getByRole('button', { name: 'Add a prompt' }).click();
  await expect(page.getByText('at most 8 can share a control. Untick 2.')).toBeVisible();
  await expect(page.getByRole('button', { name: 'Create comparison' })).toBeDisabled();
  await page.getByRole('button', { name: 'Remove Prompt E' }).click();
  await page.reload();
  await page.getByRole('radio', { name: 'Prompt B' }).check();
  await expect(page.getByLabel('Variant’s system prompt')).toHaveValue(/Be blunt\.$/);
  await expectAccessibleInBothThemes(page);
  await page.getByRole('button', { name: 'Create comparison' }).click();

  const room = runPageOn(page);
  const cell = (title: string, on = page) => on.getByRole('group', { name: `${title}, turn 1`, exact: true });
  await room.start({ auto: false });
  await room.button('Send to all').click();
  await page.getByRole('switch', { name: 'Auto-run all arms' }).click();
  await expect(room.progress).toContainText('Complete');
  await expect(cell('Variant 2')).toContainText(/<b>Polite<\/b> · new-model.*Please wait a moment: first/s);
  await expect(cell('Variant 8')).toContainText('Wait a moment: first');
  await expect(room.dock).toContainText('6 of 8 variants differ from the control');
  await expectAccessibleInBothThemes(page);

  await room.row(1).getByRole('button', { name: 'Show variant 4 beside the control' }).click();
  await expect(page).toHaveURL(/arm=variant4/);
  await expect(cell('Variant 8')).toBeHidden();
  await page.getByRole('switch', { name: 'Word diff' }).click();
  await expect(cell('Variant 4').locator('ins').first()).toContainText('No');
  await page.keyboard.press('.');
  await expect(cell('Variant 5')).toBeVisible();

  const api = `/api/comparison-run/${new URL(page.url()).pathname.split('/').at(-1)}`;
  const { page: phone } = await stack.join(api, 'reviewer', 'Reviewer');
  await phone.setViewportSize(PHONE);
  await phone.reload();
  await expect(cell('Variant 1', phone)).toBeVisible();
  await phone.getByRole('radio', { name: /^Variant 8/ }).check();
  await expect(cell('Variant 8', phone)).toBeVisible();
  await expectNoSidewaysScroll(phone);

  await page.getByRole('link', { name: 'Vote on the answers' }).click();
  const answers = page.getByRole('region', { name: /^Answer [A-I]$/ });
  await expect(answers).toHaveCount(6);
  for (const text of await answers.allInnerTexts())
    await page.keyboard.press(text.includes('Please') ? '5' : text.includes('No') ? '1' : '3');
  await expectAccessibleInBothThemes(page);
  await page.keyboard.press('s');
  await expect(page.getByText('1 of 2 voted')).toBeVisible();
  await page.getByRole('button', { name: 'Reveal votes' }).click();
  await page.getByRole('button', { name: 'Reveal', exact: true }).click();
  await expect(page.getByText('2 of 8 variants rated above the control, 2 below')).toBeVisible();
  await page.getByRole('button', { name: /^Variant 3/ }).click();
  await expect(page.getByRole('region', { name: 'Tally' })).toContainText('Control preferred, 1 to 0');
  await expectAccessibleInBothThemes(page);
});

test('an experiment ranks eight variants, and shows any one against the control', async ({ stack, page }) => {
  stack.agent.script = answer;
  const sessions = [...'abcdefghij'];
  for (const id of sessions) await recordSession(stack.server, id, [`Order ${id}`]);
  await page.goto(`${stack.server.url}/experiments/new?${sessions.map((id) => `session=${id}`).join('&')}`);
  await buildGrid(page);
  await page.getByRole('button', { name: 'Add a check' }).click();
  await page.getByRole('menuitem', { name: 'Says', exact: true }).click();
  await page.getByLabel('Says').fill('please');
  await page.getByLabel('Repeats of each session').fill('1');
  await page.getByRole('button', { name: 'Start the experiment' }).click();

  await expect(page.getByRole('button', { name: 'Report' })).toBeVisible();
  await expect(page.getByRole('region', { name: 'Conclusion' })).toContainText(
    'Variants 1 and 2 are better than the control.',
  );
  const ranking = page.getByRole('region', { name: 'Ranking' });
  await expect(ranking.locator('tbody tr')).toHaveCount(9);
  await expect(ranking.locator('tbody tr').first()).toContainText(/Polite.*100%.*Better/s);
  await expect(ranking.getByRole('figure', { name: 'Pass rate against cost' }).locator('circle')).toHaveCount(
    9,
  );
  await ranking.getByRole('button', { name: /^Variant 4/ }).click();
  await expect(page.getByRole('region', { name: 'This variant' })).toContainText('variant 4 won 0, tied 10');
  await expect(page.getByRole('region', { name: 'What the variant changes' })).toContainText('Be blunt.');
  await expectAccessibleInBothThemes(page);
  await page.setViewportSize(PHONE);
  await expectNoSidewaysScroll(page);

  await page.getByRole('link', { name: 'Run again…' }).click();
  await expect(page.getByText('8 variants against the control.')).toBeVisible();
  await expect(page.getByLabel('Name of Prompt A')).toHaveValue('<b>Polite</b>');
  await expectNoSidewaysScroll(page);
});

test('a room goes on without a failed variant, and an experiment plays the control alone', async ({
  stack,
  page,
}) => {
  stack.agent.script = (turn) => {
    if (turn.model === 'broken') throw new Error('It threw.');
    answer(turn);
  };
  const room = await stack.open(['first', 'second'], {
    dimensions: undefined,
    variants: [{ model: 'new-model' }, { model: 'broken' }],
  });
  await room.start({ auto: true });
  await room.button('Go on without variant 2').click();
  await expect(room.dock).toContainText('1 variant stopped early');
  await expect(page.getByRole('table', { name: 'Totals' })).toContainText(/Variant 2\s*Stopped early/);

  for (const id of ['kept', 'lost']) await recordSession(stack.server, id, [id]);
  await page.goto(`${stack.server.url}/experiments/new?session=kept&session=lost`);
  await page.getByRole('switch', { name: 'Play the control alone' }).click();
  await page.getByRole('button', { name: 'Add a check' }).click();
  await page.getByRole('menuitem', { name: 'Says', exact: true }).click();
  await page.getByLabel('Says').fill('kept');
  await page.getByRole('button', { name: 'Start the experiment' }).click();
  await expect(page.getByRole('region', { name: 'Conclusion' })).toContainText(
    'passed all its checks in 2 of 4 runs',
  );
  await expect(page.getByRole('region', { name: 'Sessions' }).locator('tbody tr')).toContainText([
    /lost.*Failed/s,
    /kept.*Passed/s,
  ]);
});
