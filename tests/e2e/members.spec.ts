import { expect, type Page } from '@playwright/test';
import { expectAccessible, logIn, newPerson } from '../support/browser.js';
import { addMember } from '../support/members.js';
import { startOidcProvider } from '../support/oidc-provider.js';
import { test } from '../support/run-page.js';

const PHONE = { viewport: { width: 390, height: 800 } };
const PASSWORD = 'a long pass phrase';

test.afterEach(async ({ browser, context }) => {
  await Promise.all(browser.contexts().map((other) => other !== context && other.close()));
});

const press = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true }).click();
const sections = (page: Page) => page.getByRole('navigation', { name: 'Main' }).getByRole('link');

async function logOut(page: Page) {
  await press(page, /^Account/);
  await press(page, 'Log out');
}

test('a colleague is invited, works under their name, is made a reader, resets their password and is removed', async ({
  page,
  browser,
  stack,
}) => {
  test.slow();
  const { server } = stack;
  const run = await stack.open(['Where is my order?']);
  const { sourceSessionId } = await server.api.get(run.api);
  const runUrl = page.url();
  await page.goto(`${server.url}/members`);
  await press(page, 'Invite someone');
  const colleague = await newPerson(browser);
  await colleague.goto(await page.getByLabel('Invitation link').inputValue());
  await expectAccessible(page);

  await colleague.getByLabel('Your name').fill('<b>Colleague</b>');
  await colleague.getByLabel('Email').fill('colleague@example.com');
  await colleague.getByLabel('Password').fill(PASSWORD);
  await expectAccessible(colleague);
  await colleague.keyboard.press('Enter');
  await expect(sections(colleague)).toHaveText([
    'Sessions',
    'Overview',
    'Runs',
    'Datasets',
    'Experiments',
    'Connect',
    'Members',
  ]);
  await expect(page.getByRole('list', { name: 'Members' })).toContainText('<b>Colleague</b>');
  await expect(page.getByLabel('Invitation link')).toBeHidden();

  await colleague.goto(`${server.url}/members?tab=keys`);
  await colleague.getByLabel('Name', { exact: true }).fill('CI');
  await press(colleague, 'Make key');
  await expect(colleague.getByLabel('The new key')).toHaveValue(/^lockstep_key_/);
  await expectAccessible(colleague);

  const session = `${server.url}/session?id=${sourceSessionId}`;
  await colleague.goto(session);
  await press(colleague, 'Open as a room');
  await expect(colleague.getByRole('button', { name: 'Share' })).toBeVisible();
  await page.goto(`${server.url}/runs`);
  await expect(page.getByText('by <b>Colleague</b>')).toBeVisible();
  await expectAccessible(page);

  await colleague.goto(runUrl);
  await expect(colleague.getByRole('button', { name: /^Start/ })).toBeVisible();
  await page.goto(`${server.url}/members`);
  await press(page, 'Member');
  await page.getByRole('dialog').getByLabel('Role').selectOption('reader');
  await expectAccessible(page);
  await press(page, 'Change role');
  await expect(colleague.getByRole('button', { name: /^(Start|Share)/ })).toHaveCount(0);
  await expect(sections(colleague)).not.toContainText(['Connect']);
  await expectAccessible(colleague);
  await colleague.goto(session);
  await expect(colleague.getByRole('button', { name: 'More actions' })).toBeVisible();
  await expect(colleague.getByText(/^\s*(Compare this session|Open as a room|Analyse)\s*$/)).toHaveCount(0);
  await colleague.goto(`${server.url}/settings`);
  await expect(colleague.getByText('Your role does not include this page')).toBeVisible();

  await press(page, /^More about/);
  await page.getByRole('menuitem', { name: 'Make a reset link' }).click();
  await colleague.goto(await page.getByRole('textbox', { name: 'Reset link' }).inputValue());
  await page.keyboard.press('Escape');
  await colleague.getByLabel('New password').fill('another pass phrase');
  await press(colleague, 'Set password');
  await expect(colleague.getByRole('heading', { name: 'Sessions' })).toBeVisible();
  await logOut(colleague);
  await colleague.getByLabel('Email').fill('colleague@example.com');
  await colleague.getByLabel('Password').fill(PASSWORD);
  await press(colleague, 'Log in');
  await expect(colleague.getByRole('alert')).toContainText('password is wrong');
  await expectAccessible(colleague);
  await colleague.getByLabel('Password').fill('another pass phrase');
  await press(colleague, 'Log in');
  await expect(colleague.getByRole('heading', { name: 'Sessions' })).toBeVisible();

  await press(page, /^More about/);
  await page.getByRole('menuitem', { name: 'Remove…' }).click();
  await press(page, 'Remove member');
  await expect(page.getByRole('list', { name: 'Members' })).not.toContainText('Colleague');
  await colleague.reload();
  await expect(colleague.getByRole('heading', { name: 'Log in' })).toBeVisible();
  await page.getByRole('tab', { name: 'Audit log' }).click();
  await expect(page.getByRole('list', { name: 'Audit log' }).getByRole('listitem').first()).toContainText(
    /Owner: Remove a member.*colleague@example.com/s,
  );
  await expectAccessible(page);
});

test('single sign-on is set up in the form, refuses a foreign domain, and returns to the page asked for', async ({
  page,
  browser,
  stack: { server },
}) => {
  const provider = await startOidcProvider(`${server.url}/login/oidc`, {
    inside: { email: 'inside@example.com', email_verified: true, name: 'Insider' },
    outside: { email: 'outside@example.net', email_verified: true },
  });
  await logIn(page, await addMember(server, 'admin'));
  await page.goto(`${server.url}/members?tab=oidc`);
  await page.getByLabel('Issuer').fill(provider.issuer);
  await page.getByLabel('Client id').fill(provider.clientId);
  await page.getByLabel('Client secret').fill(provider.clientSecret);
  await page.getByLabel('Allowed domains').fill('@example.com, example.org');
  await press(page, 'Check and save');
  await expect(page.getByText('One is saved')).toBeVisible();
  await expectAccessible(page);

  async function signOn(account: string) {
    const phone = await newPerson(browser, PHONE);
    await phone.goto(`${server.url}/members`);
    await press(phone, 'Continue with single sign-on');
    await phone.getByLabel('Account').fill(account);
    await press(phone, 'Sign in');
    return phone;
  }
  await expect(
    (await signOn('outside')).getByText('Addresses at example.net may not log in here'),
  ).toBeVisible();
  const phone = await signOn('inside');
  await expect(phone.getByRole('listitem').filter({ hasText: 'Insider' })).toContainText('Reader');
  await expect(phone.getByRole('tab')).toHaveText(['People', 'Keys', 'Your account']);
  await expectAccessible(phone);
  await page.setViewportSize(PHONE.viewport);
  await page.getByRole('tab', { name: 'People' }).click();
  await expectAccessible(page);
  await provider.stop();
});

test('a guest is warned before logging out, returns as themselves, and can be removed', async ({
  page,
  browser,
  stack,
}) => {
  const run = await stack.open(['Where is my order?']);
  const link = await stack.server.api.post(`${run.api}/links`, { role: 'reviewer' });
  const guest = await newPerson(browser, PHONE);
  await guest.goto(link.url);
  await guest.getByLabel('Your name').fill('Visitor');
  await press(guest, 'Join');
  await guest.waitForURL(/\/runs\//);
  await logOut(guest);
  await expect(guest.getByRole('dialog')).toContainText('you could be counted twice');
  const returnLink = await guest.getByLabel('Your return link').inputValue();
  await expectAccessible(guest);
  await press(guest, 'Log out anyway');
  await expect(guest.getByRole('heading', { name: 'Log in' })).toBeVisible();
  await logIn(guest, { loginUrl: returnLink });
  await guest.goto(link.url);
  await guest.waitForURL(/\/runs\//);

  await press(page, 'Share');
  await press(page, 'Remove Visitor');
  await expect(page.getByRole('dialog', { name: 'Remove Visitor?' })).toContainText(
    'votes that are not yet revealed are withdrawn',
  );
  await expectAccessible(page);
  await press(page, 'Remove guest');
  await expect(page.getByText('nobody has joined')).toBeVisible();
  await guest.reload();
  await expect(guest.getByRole('heading', { name: 'Log in' })).toBeVisible();
});
