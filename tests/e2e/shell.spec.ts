import { expect } from '@playwright/test';
import { newPerson } from '../support/browser.js';
import { expectAccessibleInBothThemes, test } from '../support/explorer-test.js';

test('the login link leaves no token in the address, and leads only to this site', async ({
  page,
  server,
}) => {
  await page.goto(`${server.url}/login?next=/overview#token=${server.token}`);
  await expect(page).toHaveURL(`${server.url}/overview`);
  await page.goto(`${server.url}/login?next=${server.otlpUrl}/#token=${server.token}`);
  await expect(page).toHaveURL(`${server.url}/`);

  await page.goto(`${server.url}/login#token=wrong`);
  await expect(page.getByRole('alert')).toBeVisible();
  expect(page.url()).toBe(`${server.url}/login`);
});

test('a page opened without a login asks for the token, then shows itself', async ({ browser, server }) => {
  const page = await newPerson(browser);
  await page.goto(`${server.url}/overview`);
  await page.getByLabel('Token or login link').fill(server.loginUrl);
  await expectAccessibleInBothThemes(page);
  await page.getByRole('button', { name: 'Log in' }).click();
  await expect(page.getByRole('heading', { name: 'Overview' })).toBeVisible();

  await page.getByRole('button', { name: /^Account/ }).click();
  await page.getByRole('button', { name: 'Log out' }).click();
  await expect(page.getByRole('heading', { name: 'Log in' })).toBeVisible();
  await page.context().close();
});

test('the theme is remembered, keys are listed and work, and a wrong address says so', async ({
  page,
  server,
}) => {
  await page.getByRole('button', { name: 'Theme' }).click();
  await page.getByRole('menuitemradio', { name: 'Dark' }).click();
  await page.goto(`${server.url}/nowhere`);
  await expect(page.getByText('There is no page here')).toBeVisible();
  await expect(page.locator('body')).toHaveCSS('background-color', 'rgb(14, 15, 18)');

  await page.keyboard.press('?');
  await expect(page.getByRole('dialog')).toContainText('Go to Overview');
  await page.keyboard.press('Escape');
  await page.keyboard.type('go');
  await expect(page).toHaveURL(`${server.url}/overview`);

  await page.setViewportSize({ width: 390, height: 800 });
  await page.getByRole('button', { name: 'Menu' }).click();
  await page.getByRole('menuitem', { name: 'Sessions' }).click();
  await expect(page).toHaveURL(`${server.url}/`);
});
