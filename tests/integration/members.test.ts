import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { MAX_WRONG_TOKENS } from '../../server/access/login-rate-limit.js';
import { EXPIRY_CHECK_MS, MAX_LOGINS_PER_PERSON } from '../../server/access/logins.js';
import { CLOSE } from '../../src/lib/protocol/documents.js';
import { storedText } from '../support/database.js';
import { openDocument, openSocket } from '../support/live.js';
import { addKey, addMember, cookieClient } from '../support/members.js';
import { invite, voteFor } from '../support/review.js';
import { useReviewServer } from '../support/review-server.js';
import { apiClient, startTestServer } from '../support/server.js';

const DAY_MS = 86_400_000;
const PASSWORD = 'a long pass phrase';

const world = useReviewServer();
const as = (token?: string) => apiClient(world.server.url, token);
const statusOf = async (token: string, path = '/api/me') => (await as(token).request('GET', path)).status;
const logIn = ({ email, password }: { email: string; password: string }) =>
  as().request('POST', '/api/login', { email, password });
const signUp = (token: string, email: string, password = PASSWORD) =>
  as().request('POST', '/api/signup', { token, name: 'New', email, password });
const newInvite = (role = 'member') => world.server.api.post('/api/invites', { role });
const skipAhead = (ms: number) =>
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms, shouldAdvanceTime: true });

afterEach(() => void vi.useRealTimers());

/** Both kinds of socket on a run, opened with one token. */
async function socketsOf(token: string, run: { get(): Promise<any> }) {
  const events = await openSocket(world.server.url, token);
  const notes = await openDocument(world.server.url, (await run.get()).notesRoom, token);
  onTestFinished(() => [events, notes].forEach((each) => each.close()));
  return { events, notes, closed: Promise.all([notes.closed, events.closed]).then(([code]) => code) };
}

describe('an invitation', () => {
  test('lets in exactly one of those who use it at once, in its role', async () => {
    const { token, url } = await newInvite('reader');
    expect(url).toBe(`${world.server.url}/signup#${token}`);
    const answers = await Promise.all([1, 2, 3].map((n) => signUp(token, `racer${n}@example.com`)));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 401, 401]);
    const login = answers.find(({ status }) => status === 200)!.body.token;
    expect((await as(login).get('/api/me/access')).role).toBe('reader');
  });

  test('is not used up by a refused sign-up, and an address is one whatever its case', async () => {
    const { email } = await addMember(world.server);
    const { token } = await newInvite();
    expect((await signUp(token, ` ${email.toUpperCase()} `)).status).toBe(409);
    expect((await signUp(token, 'no address')).body.error).toMatch(/email: Must be an email address/);
    expect((await signUp(token, 'Café@Example.com', 'short')).body.error).toMatch(/at least 8 characters/);
    expect((await signUp(token, 'Café@Example.com', 'cr\u00e8me br\u00fbl\u00e9e')).status).toBe(200);
    expect(
      (await logIn({ email: 'café@example.com', password: 'cre\u0300me bru\u0302le\u0301e' })).status,
    ).toBe(200);
  });

  test('ends when it is withdrawn, and after a week', async () => {
    const [withdrawn, old] = [await newInvite(), await newInvite()];
    await world.server.api.delete(`/api/invites/${withdrawn.id}`);
    expect((await signUp(withdrawn.token, 'late@example.com')).status).toBe(401);
    expect(await world.server.api.get('/api/invites')).toMatchObject([{ id: old.id }]);
    skipAhead(7 * DAY_MS);
    expect((await signUp(old.token, 'late@example.com')).body.error).toMatch(/has expired/);
  });
});

describe('a login', () => {
  test('ends with its own sockets at logout, and leaves the other logins and keys', async () => {
    const [member, run] = [await addMember(world.server), await world.finishedRun()];
    const [second, key] = [(await logIn(member)).body.token, await addKey(member.api, 'read')];
    const [ending, staying] = [await socketsOf(member.token, run), await socketsOf(second, run)];
    await member.api.post('/api/logout');
    expect(await ending.closed).toBe(CLOSE.forbidden);
    expect(await statusOf(member.token)).toBe(401);
    expect(await staying.events.send('room:join', { runId: run.id })).toEqual({ success: true });
    expect(await staying.notes.saved()).toBe(true);

    for (const token of [key.token, world.server.token]) {
      await as(token).post('/api/logout');
      expect(await statusOf(token)).toBe(200);
    }
  });

  test("is all that the owner's cookie holds, and replaces the token in an earlier release's cookie", async () => {
    const { url, token, api } = world.server;
    const browser = cookieClient(url);
    await browser.post('/api/login', { token });
    const login = browser.token;
    expect(login).not.toBe(token);
    await browser.post('/api/login', { token });
    expect(browser.token, 'the link can be opened again').toBe(login);
    await browser.post('/api/logout');
    expect(await statusOf(login)).toBe(401);

    const link = await api.post(`${(await world.pendingRun()).path}/links`, { role: 'viewer' });
    expect(
      (await as(token).request('POST', '/api/join', { token: link.token })).headers.get('set-cookie'),
    ).not.toContain(token);

    browser.token = token;
    expect((await browser.get('/api/me')).body.kind).toBe('owner');
    expect(browser.token).not.toBe(token);
    expect((await browser.get('/api/settings')).status).toBe(200);
  });

  test("survives a restart, unless it was traded for an owner's token that has been replaced", async () => {
    const first = await startTestServer();
    const [member, browser] = [await addMember(first), cookieClient(first.url)];
    await browser.post('/api/login', { token: first.token });
    const statuses = (url: string) =>
      Promise.all(
        [member.token, browser.token].map(
          async (each) => (await apiClient(url, each).request('GET', '/api/me')).status,
        ),
      );
    await first.stop();
    const second = await startTestServer({ dataDir: first.dataDir });
    expect(await statuses(second.url)).toEqual([200, 200]);
    await second.stop();
    const third = await startTestServer({ dataDir: first.dataDir, token: 'another token for the owner' });
    onTestFinished(third.dispose);
    expect(await statuses(third.url)).toEqual([200, 401]);
  });

  test('expires after 30 days, with its sockets, and the oldest gives way to one too many', async () => {
    vi.useFakeTimers({ toFake: ['Date', 'setInterval', 'clearInterval'] });
    const server = await startTestServer();
    onTestFinished(server.dispose);
    const member = await addMember(server);
    const socket = await openSocket(server.url, member.token);
    vi.setSystemTime(Date.now() + 30 * DAY_MS - 1000);
    await member.api.get('/api/me');
    vi.setSystemTime(Date.now() + 1000);
    expect((await member.api.request('GET', '/api/me')).status).toBe(401);
    vi.advanceTimersByTime(EXPIRY_CHECK_MS);
    await socket.closed;

    const browsers = Array.from({ length: MAX_LOGINS_PER_PERSON + 1 }, () => cookieClient(server.url));
    for (const browser of browsers) await browser.post('/api/login', { token: server.token });
    expect([(await browsers[0]!.get('/api/me')).status, (await browsers[1]!.get('/api/me')).status]).toEqual([
      401, 200,
    ]);
  });

  test('cannot be guessed at quickly, even all at once, and does not tell who has an account', async () => {
    const server = await startTestServer({ publicUrl: 'http://127.0.0.1' });
    onTestFinished(server.dispose);
    const [member, colleague] = [await addMember(server), await addMember(server)];
    async function attempt(from: string, email: string, password: string) {
      const body = JSON.stringify({ email, password });
      const response = await fetch(`${server.url}/api/login`, {
        method: 'POST',
        body,
        headers: { 'x-forwarded-for': from },
      });
      return `${response.status} ${((await response.json()) as any).error}`;
    }
    const unknown = await attempt('127.0.0.2', 'nobody@example.com', 'wrong');
    const answers = await Promise.all(
      Array.from({ length: 40 }, () => attempt('127.0.0.3', member.email, 'wrong')),
    );
    // Two are checked at a time, so one more than the limit can be under way when it is reached.
    expect([MAX_WRONG_TOKENS, MAX_WRONG_TOKENS + 1]).toContain(
      answers.filter((each) => each === unknown).length,
    );
    expect(await attempt('127.0.0.3', colleague.email, colleague.password)).toMatch(
      /^429 Too many wrong passwords/,
    );
    expect(await attempt('127.0.0.4', member.email, member.password)).toMatch(/^429/);
    expect(await attempt('127.0.0.4', colleague.email, colleague.password)).toMatch(/^200/);
    skipAhead(61_000);
    expect(await attempt('127.0.0.3', member.email, member.password)).toMatch(/^200/);
  }, 60_000);
});

test('a reset link works once and for a day, and a new password ends the other logins', async () => {
  const member = await addMember(world.server);
  const newLink = () => world.server.api.post(`/api/members/${member.id}/reset-link`);
  const reset = ({ token }: { token: string }) =>
    as().request('POST', '/api/password-reset', { token, password: PASSWORD });
  const [replaced, link] = [await newLink(), await newLink()];
  const socket = await openSocket(world.server.url, member.token);
  expect((await reset(replaced)).status).toBe(401);
  const { token } = (await reset(link)).body;
  await socket.closed;
  expect([(await reset(link)).status, await statusOf(member.token), (await logIn(member)).status]).toEqual([
    401, 401, 401,
  ]);

  const other = (await logIn({ ...member, password: PASSWORD })).body.token;
  const change = (current: string) =>
    as(token).request('POST', '/api/me/password', { current, password: member.password });
  expect((await change('wrong')).body.error).toMatch(/current password is wrong/);
  await change(PASSWORD);
  expect([await statusOf(token), await statusOf(other), (await logIn(member)).status]).toEqual([
    200, 401, 200,
  ]);

  const late = await newLink();
  skipAhead(DAY_MS);
  expect((await reset(late)).status).toBe(401);
});

test('a lower role applies at once to sockets and keys, and ends what the old role gave out', async () => {
  const [admin, run] = [await addMember(world.server, 'admin'), await world.finishedRun()];
  const key = await addKey(admin.api, 'write');
  const wayBack = await admin.api.post('/api/invites', { role: 'admin' });
  const guest = await invite({ ...world.server, api: admin.api }, run.id, 'driver');
  const { events, notes } = await socketsOf(admin.token, run);
  await events.send('room:join', { runId: run.id });

  await world.server.api.patch(`/api/members/${admin.id}`, { role: 'member' });
  expect([(await signUp(wayBack.token, 'back@example.com')).status, await statusOf(guest.token)]).toEqual([
    401, 200,
  ]);

  await world.server.api.patch(`/api/members/${admin.id}`, { role: 'reader' });
  expect(await notes.closed).toBe(CLOSE.roleChanged);
  expect((await events.send('presenter:start', { runId: run.id })).status).toBe(403);
  expect(events.notices).toContainEqual({ topic: 'me' });
  expect(await statusOf(guest.token)).toBe(401);
  expect(await statusOf(key.token, run.path)).toBe(200);
  expect((await as(key.token).request('POST', `${run.path}/fork`, { turn: 0 })).status).toBe(403);
});

test("removal ends a member's every way in, and keeps what they wrote", async () => {
  const [member, run] = [await addMember(world.server, 'member', 'Leaver'), await world.finishedRun()];
  const { api } = world.server;
  const key = await addKey(member.api, 'read');
  const guest = await invite({ ...world.server, api: member.api }, run.id, 'driver');
  const reset = await api.post(`/api/members/${member.id}/reset-link`);
  await member.api.post(`${run.path}/comments`, { turn: 0, body: 'Before leaving' });
  const tokens = [member.token, key.token, guest.token];
  const sockets = await Promise.all(tokens.map((token) => socketsOf(token, run)));

  await api.delete(`/api/members/${member.id}`);
  expect(await Promise.all(sockets.map(({ closed }) => closed))).toEqual(tokens.map(() => CLOSE.forbidden));
  expect(await Promise.all(tokens.map((token) => statusOf(token)))).toEqual([401, 401, 401]);
  expect((await logIn(member)).status).toBe(401);
  expect(
    (await as().request('POST', '/api/password-reset', { token: reset.token, password: PASSWORD })).status,
  ).toBe(401);
  expect((await api.request('PATCH', `/api/members/${member.id}`, { role: 'admin' })).status).toBe(404);
  expect((await api.request('DELETE', '/api/members/owner')).status).toBe(404);
  expect(await api.get(`${run.path}/comments`)).toMatchObject([{ author: { name: 'Leaver' } }]);
  expect(await api.get(`${run.path}/people`)).not.toContainEqual(expect.objectContaining({ id: member.id }));
  expect((await signUp((await newInvite()).token, member.email)).status, 'they can be invited again').toBe(
    200,
  );
});

describe('a guest', () => {
  async function guestAtWork() {
    const run = await world.finishedRun();
    const guest = await invite(world.server, run.id, 'reviewer', { name: 'Visitor' });
    const comment = await guest.post(`${run.path}/comments`, { turn: 0, body: 'As a guest' });
    for (const turn of [0, 1]) await voteFor(guest, run.path, turn, 'fancy');
    const votesAfterReveal = async () => {
      const results = await run.post('reveal');
      return results.turns.flatMap(({ turn, votes }) =>
        votes.map(({ voter, choice }) => `${turn} ${voter.name} ${choice}`),
      );
    };
    return { run, guest, comment, votesAfterReveal, id: (await guest.get('/api/me')).id };
  }

  test('who signs up keeps their comments and votes, and their guest token gains nothing', async () => {
    const { run, guest, comment, votesAfterReveal } = await guestAtWork();
    const { closed } = await socketsOf(guest.token, run);
    const member = await addMember(world.server, 'admin', 'Colleague', guest);
    await closed;
    expect(await statusOf(guest.token)).toBe(401);
    await member.api.patch(`${run.path}/comments/${comment.id}`, { body: 'Still mine' });
    await voteFor(member.api, run.path, 0, 'plain');
    expect(await votesAfterReveal()).toEqual(['0 Colleague control', '1 Colleague variant']);
  });

  test('who has an account can bring their work along, and is then counted once', async () => {
    const { run, guest, comment, votesAfterReveal } = await guestAtWork();
    const { email, password, api, id } = await addMember(world.server, 'member', 'Colleague');
    await voteFor(api, run.path, 0, 'plain');
    await run.post('comments', { turn: 0, body: '@Visitor, look' });
    await guest.post('/api/login', { email, password });
    expect(await statusOf(guest.token), 'nothing moves unless they ask').toBe(200);

    await guest.post('/api/login', { email, password, adoptGuest: true });
    expect(await statusOf(guest.token)).toBe(401);
    expect(await api.get(`${run.path}/comments`)).toMatchObject([
      { id: comment.id, author: { id } },
      { mentions: [{ id }] },
    ]);
    expect((await api.get('/api/inbox')).items).toHaveLength(1);
    expect(await votesAfterReveal()).toEqual(['0 Colleague control', '1 Colleague variant']);
  });

  test('who logs out comes back as themselves by their return link', async () => {
    const { guest, id } = await guestAtWork();
    const { url } = await guest.post('/api/me/return-link');
    await guest.post('/api/logout');
    const browser = cookieClient(world.server.url);
    await browser.post('/api/login', { token: url.split('#token=')[1] });
    expect((await browser.get('/api/me')).body.id).toBe(id);
    expect((await world.server.api.request('POST', '/api/me/return-link')).status).toBe(409);
  });

  test('who came twice can be removed, with the votes that are not yet revealed', async () => {
    const { run, guest, id, votesAfterReveal } = await guestAtWork();
    const { api } = world.server;
    const again = as((await as().post('/api/join', { token: guest.link.token, name: 'Again' })).token);
    await voteFor(again, run.path, 0, 'fancy');
    const { closed } = await socketsOf(guest.token, run);

    await api.delete(`/api/guests/${id}`);
    expect([await closed, await statusOf(guest.token)]).toEqual([CLOSE.forbidden, 401]);
    expect((await api.get(`${run.path}/links`)).links).toMatchObject([{ people: [{ name: 'Again' }] }]);
    expect(await api.get(`${run.path}/comments`)).toHaveLength(1);
    expect(await votesAfterReveal()).toEqual(['0 Again variant']);

    await api.delete(`/api/guests/${(await again.get('/api/me')).id}`);
    expect(await votesAfterReveal(), 'a revealed result stays').toEqual(['0 Again variant']);
    for (const other of ['owner', (await addMember(world.server)).id])
      expect((await api.request('DELETE', `/api/guests/${other}`)).status).toBe(404);
  });
});

test('runs, forks, rooms and experiments name who made them, under their current name', async () => {
  const [member, { id: runId, sessionId, configId, path }] = [
    await addMember(world.server),
    await world.finishedRun(),
  ];
  const { api } = world.server;
  const byKey = as((await addKey(member.api, 'write')).token);
  const made = [
    await member.api.post('/api/run-comparison', { sessionId, configId }),
    await member.api.post(`${path}/fork`, { turn: 1 }),
    await byKey.post('/api/review-room', { sessionId }),
  ];
  const { id } = await byKey.post('/api/experiments', { sessionIds: [sessionId], configId });
  await expect.poll(() => api.get(`/api/experiments/${id}`)).toMatchObject({ status: 'completed' });
  const createdBy = await member.api.patch('/api/me', { name: 'Renamed' });

  expect(await api.get('/api/experiments')).toMatchObject([{ createdBy }]);
  const experiment = await api.get(`/api/experiments/${id}`);
  expect(experiment.createdBy).toEqual(createdBy);
  await api.delete(`/api/experiments/${id}`);
  const runs = await api.get(`/api/comparison-runs?sourceSessionId=${sessionId}`);
  expect(Object.fromEntries(runs.map((run) => [run.id, run.createdBy.name]))).toEqual({
    [runId]: 'Owner',
    ...Object.fromEntries(
      [...made.map((run) => run.runId), ...experiment.runIds].map((each) => [each, 'Renamed']),
    ),
  });
  expect((await api.get(`/api/comparison-run/${made[0].runId}`)).createdBy).toEqual(createdBy);
});

test('the audit log says who shared, deleted and changed settings, and no file holds a secret', async () => {
  const [admin, run] = [await addMember(world.server, 'admin', 'Auditee'), await world.finishedRun()];
  const { api, dataDir } = world.server;
  const key = await addKey(admin.api, 'write', 'Cleanup');
  const link = await admin.api.post(`${run.path}/links`, { role: 'viewer' });
  const invited = await admin.api.post('/api/invites', { role: 'reader' });
  const reset = await admin.api.post(`/api/members/${admin.id}/reset-link`);
  await admin.api.patch('/api/settings', { redact: { patterns: ['a-secret-pattern'] } });
  await admin.api.post(`${run.path}/comments`, { turn: 0, body: 'Not logged' });
  await admin.api.request('DELETE', '/api/comparison-run/unknown');
  await as(key.token).delete(run.path);
  await admin.api.delete(`/api/session?sessionId=${run.sessionId}`);

  const entries = await api.get('/api/audit?limit=8');
  expect(
    entries.map(({ actor, key, request, detail }) => [actor.name, key, request, detail]).reverse(),
  ).toEqual([
    ['Auditee', null, 'POST /api/signup', `${admin.email}, role: admin, invited by Owner`],
    ['Auditee', null, 'POST /api/keys', 'Cleanup, scope: write'],
    ['Auditee', null, `POST ${run.path}/links`, 'role: viewer'],
    ['Auditee', null, 'POST /api/invites', 'role: reader'],
    ['Auditee', null, `POST /api/members/${admin.id}/reset-link`, `Auditee (${admin.email})`],
    ['Auditee', null, 'PATCH /api/settings', 'redact'],
    ['Auditee', 'Cleanup', `DELETE ${run.path}`, ''],
    ['Auditee', null, 'DELETE /api/session', `sessionId: ${run.sessionId}`],
  ]);
  expect(await api.get(`/api/audit?before=${entries[2].id}&limit=2`)).toEqual(entries.slice(3, 5));

  const stored = await storedText(dataDir);
  expect(stored).toContain(admin.email);
  for (const secret of [
    admin.password,
    admin.token,
    key.token,
    link.token,
    invited.token,
    reset.token,
    'a-secret-pattern',
  ])
    expect(stored.includes(secret), secret).toBe(false);
});
