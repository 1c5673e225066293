import { expect } from '@playwright/test';
import { postSpans, turnSpans } from '../support/explorer-data.js';
import { expectAccessibleInBothThemes, test } from '../support/explorer-test.js';

const HOUR = 3_600_000;
const titles = (page) => page.getByRole('table', { name: 'Sessions' }).getByRole('link');

async function recordThree(server) {
  const now = Date.now();
  const refund = { name: 'issue_refund', error: 'The card was declined' };
  const parcel = { name: 'track', output: { city: '東京都港区' } };
  await postSpans(server, [
    ...turnSpans('refund', {
      user: 'Refund me',
      at: now - 50 * HOUR,
      tool: refund,
      tokens: [5000, 20],
      attributes: { 'user.id': 'u-7' },
    }),
    ...turnSpans('parcel', {
      user: 'Find my parcel',
      at: now - 20 * HOUR,
      tool: parcel,
      attributes: { region: 'eu=west' },
    }),
  ]);
  await postSpans(server, turnSpans('hello', { user: 'Hello', model: 'simulated-small' }), 'greeter');
}

test('an empty list leads to Connect, and fills as sessions arrive', async ({ page, server }) => {
  await expect(page.getByRole('link', { name: 'Connect an agent' })).toHaveAttribute('href', '/connect');
  await recordThree(server);
  await expect(titles(page)).toHaveText(['Hello', 'Find my parcel', 'Refund me']);
  await expect(page.getByRole('row', { name: /Hello/ })).toContainText('simulated');

  await postSpans(server, turnSpans('hello', { user: 'Again', tokens: null }));
  await expect(page.getByRole('row', { name: /Hello/ })).toContainText(/partial.*≥ 120/s);
  await expectAccessibleInBothThemes(page);
});

test('search, every filter and the order live in the address', async ({ page, server }) => {
  await recordThree(server);
  const press = (name: string | RegExp) => page.getByRole('button', { name, exact: true }).click();
  async function expectOnly(...expected: string[]) {
    await expect(titles(page)).toHaveText(expected);
    await page.reload();
    await expect(titles(page)).toHaveText(expected);
    await press('Clear');
    await expect(titles(page)).toHaveCount(3);
  }

  await page.getByRole('searchbox').fill('東京');
  await expect(page.locator('mark')).toHaveText('東京');
  await titles(page).click();
  await expect(page.getByRole('article').getByText('東京都港区')).toBeVisible();
  await page.getByRole('main').getByRole('link', { name: 'Sessions' }).click();
  await expect(titles(page)).toBeFocused();
  await expectOnly('Find my parcel');
  await expect(page.getByRole('searchbox')).toHaveValue('');

  for (const [filter, choice, ...expected] of [
    ['Service', 'greeter', 'Hello'],
    ['User', 'u-7', 'Refund me'],
    ['Model', 'simulated-small', 'Hello'],
    ['Tool', 'track', 'Find my parcel'],
    ['Time', 'Last 24 hours', 'Hello', 'Find my parcel'],
  ]) {
    await press(filter);
    await press(new RegExp(`^${choice}`));
    await expectOnly(...expected);
  }

  await page.getByRole('switch', { name: 'With errors' }).click();
  await expectOnly('Refund me');

  await page.getByRole('search').getByRole('button', { name: 'Cost' }).click();
  await page.getByLabel('At least').fill('1');
  await press('Apply');
  await expectOnly('Refund me');

  await press('Attribute');
  await page.getByLabel('Key', { exact: true }).fill('region');
  await page.getByLabel('Value').fill('eu=west');
  await press('Apply');
  await expectOnly('Find my parcel');

  await press('Tokens');
  await expect(titles(page)).toHaveText(['Refund me', 'Find my parcel', 'Hello']);
  await page.goBack();
  await expect(titles(page)).toHaveText(['Hello', 'Find my parcel', 'Refund me']);

  await page.goto(`${server.url}/?minCost=plenty`);
  await expect(page.getByRole('alert')).toContainText('minCost');
});

test('the keyboard selects sessions, to add to a dataset or to view side by side', async ({
  page,
  server,
}) => {
  await recordThree(server);
  await expect(titles(page)).toHaveCount(3);
  await page.keyboard.type('jxjjx');
  await page.getByRole('button', { name: 'Add to dataset' }).click();
  await page.getByLabel('Name', { exact: true }).fill('Two <b>cases</b>');
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Done' }).click();
  await page.getByRole('button', { name: 'Dataset', exact: true }).click();
  await page.getByRole('button', { name: 'Two <b>cases</b>' }).click();
  await expect(titles(page)).toHaveText(['Hello', 'Refund me']);

  await page.keyboard.press('a');
  await page.getByRole('link', { name: 'Side by side' }).click();
  const turn = page.getByRole('article', { name: 'Turn 1' });
  await expect(turn.getByRole('group', { name: 'Left' })).toContainText('Hello');
  await expect(turn.getByRole('group', { name: 'Right' })).toContainText('issue_refund');
  await expect(page.getByRole('region', { name: 'Right session' })).toContainText('+9,920');
  await expectAccessibleInBothThemes(page);

  await page.getByRole('button', { name: 'Change' }).first().click();
  await page.getByRole('button', { name: /Find my parcel/ }).click();
  await expect(turn.getByRole('group', { name: 'Left' })).toContainText('Find my parcel');
});

test('the 51st session starts a second page, and all can be selected at once', async ({ page, server }) => {
  const session = (index: number) =>
    turnSpans(`s${index}`, { user: `Number ${index}`, at: Date.now() - index * HOUR });
  await postSpans(server, Array.from({ length: 50 }, (_, index) => session(index)).flat());
  await expect(titles(page)).toHaveCount(50);
  await expect(page.getByRole('button', { name: 'Next page' })).toBeHidden();

  await postSpans(server, session(50));
  await page.getByRole('button', { name: 'Next page' }).click();
  await expect(titles(page)).toHaveText(['Number 50']);
  await page.getByLabel('Select Number 50').check();
  await page.getByRole('button', { name: 'Select all 51' }).click();
  await expect(page.getByText('51 selected')).toBeVisible();
});

test('dragging over a chart of the overview filters the list', async ({ page, server }) => {
  await recordThree(server);
  await page.getByRole('link', { name: 'Overview' }).click();
  await expect(page.locator('canvas')).toHaveCount(6);
  await expect(page.getByRole('region', { name: 'Tokens' })).toContainText('10,400');
  await expect(
    page.getByRole('table', { name: 'By model' }).getByRole('row', { name: /base-model/ }),
  ).toContainText('$10.28');
  await expectAccessibleInBothThemes(page);

  const plot = (await page.locator('.u-over').first().boundingBox())!;
  await page.mouse.move(plot.x + plot.width * 0.35, plot.y + 40);
  await page.mouse.down();
  await page.mouse.move(plot.x + plot.width * 0.8, plot.y + 40, { steps: 4 });
  await page.mouse.up();
  await expect(page).toHaveURL(/from=\d+&to=\d+/);
  await expect(titles(page)).toHaveText(['Find my parcel']);
});
