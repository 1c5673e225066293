import { afterAll, beforeAll, expect, test } from 'vitest';
import { addMember, cookieClient } from '../support/members.js';
import { startOidcProvider } from '../support/oidc-provider.js';
import { invite } from '../support/review.js';
import { useReviewServer } from '../support/review-server.js';
import { apiClient } from '../support/server.js';

const verified = (email: string, name?: string) => ({ email, email_verified: true, name });
const accounts: Record<string, object> = {
  first: verified('First@Example.com', 'First Comer'),
  unnamed: verified('unnamed@example.com', 'two\nlines'),
  leaver: verified('leaver@example.com'),
  guest: verified('guest@example.com', 'Former Guest'),
  never: verified('never@example.com'),
  unverified: { email: 'unverified@example.com', email_verified: false },
  silent: { email: 'silent@example.com' },
  addressless: {},
  foreign: verified('someone@example.net'),
  lookalike: verified('someone@notexample.com'),
  subdomain: verified('someone@mail.example.com'),
};

const world = useReviewServer();
let provider: Awaited<ReturnType<typeof startOidcProvider>>;
const setting = () => {
  const { issuer, clientId, clientSecret } = provider;
  return { issuer, clientId, clientSecret, allowedDomains: ['example.com'], defaultRole: 'member' };
};

beforeAll(async () => {
  provider = await startOidcProvider(`${world.server.url}/login/oidc`, accounts);
  await world.server.api.put('/api/settings/oidc', setting());
});
afterAll(() => provider.stop());

interface Options {
  browser?: ReturnType<typeof cookieClient>;
  /** Changes the address that the browser goes to, or the one that it comes back to. */
  going?(url: URL): void;
  returning?(url: URL): void;
  invite?: string;
}

async function logIn(
  account: string,
  { browser = cookieClient(world.server.url), going, returning, invite }: Options = {},
) {
  const url = new URL((await browser.post('/api/oidc/start')).body.url);
  going?.(url);
  const back = await provider.signIn(url, account);
  returning?.(back);
  return {
    browser,
    url,
    query: back.search,
    ...(await browser.post('/api/oidc/finish', { query: back.search, invite })),
  };
}

const emails = async () => (await world.server.api.get('/api/members')).map(({ email }) => email);

test('a newcomer becomes a member in the default role, and is the same member next time', async () => {
  const { browser, url, body } = await logIn('first');
  expect(Object.fromEntries(url.searchParams)).toMatchObject({
    response_type: 'code',
    code_challenge_method: 'S256',
  });
  expect((await browser.get('/api/me')).body).toEqual({ kind: 'member', id: body.id, name: 'First Comer' });
  expect(await world.server.api.get('/api/members')).toMatchObject([
    { email: 'first@example.com', role: 'member', hasOidc: true, hasPassword: false },
  ]);

  await world.server.api.patch(`/api/members/${body.id}`, { role: 'reader' });
  accounts.first = verified('renamed@example.com');
  const again = await logIn('first');
  expect(again.body.id).toBe(body.id);
  expect((await again.browser.get('/api/me/access')).body.role).toBe('reader');
  expect((await logIn('unnamed')).body.name).toBe('unnamed');
});

test.each<[string, string, Options, number, RegExp]>([
  ['a wrong state', 'never', { returning: (url) => url.searchParams.set('state', 'other') }, 401, /"state"/],
  ['no state', 'never', { returning: (url) => url.searchParams.delete('state') }, 401, /"state"/],
  ['a wrong nonce', 'never', { going: (url) => url.searchParams.set('nonce', 'other') }, 401, /"nonce"/],
  [
    'a code for another PKCE challenge',
    'never',
    { going: (url) => url.searchParams.set('code_challenge', 'a'.repeat(43)) },
    401,
    /invalid_grant/,
  ],
  ["the provider's refusal", 'unknown', {}, 401, /access_denied/],
  ['an unverified address', 'unverified', {}, 403, /has not verified unverified@example.com/],
  ['an address not said to be verified', 'silent', {}, 403, /has not verified/],
  ['no address', 'addressless', {}, 403, /no email address/],
  ['a foreign domain', 'foreign', {}, 403, /at example.net may not/],
  ['a domain that only ends alike', 'lookalike', {}, 403, /at notexample.com may not/],
  ['a subdomain', 'subdomain', {}, 403, /at mail.example.com may not/],
])('%s is refused, and makes no member or login', async (_what, account, options, expected, reason) => {
  const before = await emails();
  const { status, body, browser } = await logIn(account, options);
  expect([status, body.error]).toEqual([expected, expect.stringMatching(reason)]);
  expect((await browser.get('/api/me')).status).toBe(401);
  expect(await emails()).toEqual(before);
});

test("the provider's answer works once, and only in the browser that asked", async () => {
  const [asking, other] = [cookieClient(world.server.url), cookieClient(world.server.url)];
  const { search: query } = await provider.signIn((await asking.post('/api/oidc/start')).body.url, 'unnamed');
  expect((await other.post('/api/oidc/finish', { query })).body.error).toMatch(/not started in this browser/);
  expect((await asking.post('/api/oidc/finish', { query })).status).toBe(200);
  expect((await asking.post('/api/oidc/finish', { query })).status).toBe(401);
});

test('a removed member stays out until they are invited, and then has the invited role', async () => {
  await world.server.api.delete(`/api/members/${(await logIn('leaver')).body.id}`);
  expect((await logIn('leaver')).body.error).toMatch(/You were removed/);
  const { token } = await world.server.api.post('/api/invites', { role: 'admin' });
  const { browser } = await logIn('leaver', { invite: token });
  expect((await browser.get('/api/me/access')).body.role).toBe('admin');
  expect(await world.server.api.get('/api/invites')).toEqual([]);
});

test('an account with a password is connected only by whoever is logged in to it', async () => {
  const member = await addMember(world.server);
  accounts.both = verified(member.email);
  expect(await logIn('both')).toMatchObject({
    status: 409,
    body: { error: expect.stringMatching(/already has an account/) },
  });
  const browser = cookieClient(world.server.url);
  await browser.post('/api/login', { email: member.email, password: member.password });
  expect((await logIn('both', { browser })).body.id).toBe(member.id);
  expect((await logIn('both')).body.id).toBe(member.id);
});

test('a guest who signs on keeps their comments', async () => {
  const run = await world.finishedRun();
  const guest = await invite(world.server, run.id, 'reviewer');
  await guest.post(`${run.path}/comments`, { turn: 0, body: 'As a guest' });
  const browser = cookieClient(world.server.url);
  await browser.post('/api/login', { token: guest.token });
  const { body } = await logIn('guest', { browser });
  expect(await world.server.api.get(`${run.path}/comments`)).toMatchObject([
    { author: { id: body.id, name: 'Former Guest' } },
  ]);
});

test('the secret is never shown or sent to another issuer, and a bad setting is not saved', async () => {
  const { api, url } = world.server;
  const { clientSecret, ...withoutSecret } = setting();
  const put = (changes: object) => api.request('PUT', '/api/settings/oidc', { ...withoutSecret, ...changes });
  for (const path of ['/api/settings', '/api/settings/oidc', '/api/login', '/api/audit'])
    expect((await api.request('GET', path)).text).not.toContain(clientSecret);

  expect((await put({ issuer: 'http://login.example.invalid' })).body.error).toMatch(/https/);
  expect((await put({ allowedDomains: [] })).body.error).toMatch(/at least one domain/);
  expect((await put({ issuer: `${provider.issuer}/nowhere` })).body.error).toMatch(
    /Cannot read the OpenID configuration/,
  );
  expect((await put({ allowedDomains: ['*'] })).body.oidc.hasSecret).toBe(true);
  expect((await logIn('foreign')).status).toBe(200);
  await put({});
  expect((await logIn('foreign')).status, 'the domain is checked at every login').toBe(403);

  const other = await startOidcProvider(`${url}/login/oidc`, {});
  expect((await put({ issuer: other.issuer })).body.oidc.hasSecret).toBe(false);
  await other.stop();
  await api.delete('/api/settings/oidc');
  expect((await apiClient(url).get('/api/login')).oidc).toBeNull();
  expect((await apiClient(url).request('POST', '/api/oidc/start')).status).toBe(409);
});
