import { request } from 'node:http';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { MAX_WRONG_TOKENS } from '../../server/access/login-rate-limit.js';
import { MAX_PEOPLE_PER_LINK } from '../../server/access/links.js';
import { MAX_NAME_LENGTH } from '../../src/lib/protocol/review-rules.js';
import { PERSON_COLORS, personColor } from '../../src/lib/domain/person-color.js';
import { storedText } from '../support/database.js';
import { openDocument, openSocket } from '../support/live.js';
import { invite } from '../support/review.js';
import { useReviewServer } from '../support/review-server.js';
import { apiClient, startTestServer } from '../support/server.js';

const world = useReviewServer();
const joinWith = (body: object) => apiClient(world.server.url).request('POST', '/api/join', body);

/** Unlike `fetch`, this sends exactly the headers that it is given. */
function statusWith(method: string, path: string, headers: Record<string, string>) {
  return new Promise((resolve, reject) =>
    request(world.server.url + path, { method, headers }, (response) => resolve(response.resume().statusCode))
      .on('error', reject)
      .end(),
  );
}

function moveClock(ms: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms });
  onTestFinished(() => void vi.useRealTimers());
}

describe('logging in', () => {
  test('trades the token for an HttpOnly cookie, which writes only from the right origin', async () => {
    const { url, token } = world.server;
    const login = await apiClient(url).request('POST', '/api/login', { token });
    const setCookie = login.headers.get('set-cookie')!;
    expect(login.body).toEqual({ kind: 'owner', id: 'owner', name: 'Owner' });
    expect(setCookie).toMatch(/HttpOnly; SameSite=Lax/);

    const cookie = setCookie.split(';')[0]!;
    const visit = `${(await world.pendingRun()).path}/visit`;
    expect(await statusWith('GET', '/api/me', { cookie })).toBe(200);
    expect(await statusWith('POST', visit, { cookie, origin: url })).toBe(200);
    expect(await statusWith('POST', visit, { cookie })).toBe(403);
    for (const origin of ['http://127.0.0.1:1', 'https://elsewhere.example', 'null']) {
      expect(await statusWith('POST', visit, { cookie, origin })).toBe(403);
    }
    const rebound = { host: 'elsewhere.example', origin: 'http://elsewhere.example' };
    expect(await statusWith('GET', '/healthz', rebound)).toBe(403);

    const logout = await apiClient(url).request('POST', '/api/logout');
    expect(logout.headers.get('set-cookie')).toMatch(/^lockstep_\d+=; Max-Age=0/);
  });

  test('is held up for a minute after too many wrong tokens', async () => {
    const server = await startTestServer({ agentUrl: world.agent.url });
    onTestFinished(() => server.dispose());
    const offer = async (path: string, token: string) =>
      (await apiClient(server.url).request('POST', path, { token, name: 'Guest' })).status;
    for (let tries = 1; tries < MAX_WRONG_TOKENS; tries++)
      expect(await offer('/api/join', 'wrong')).toBe(401);
    expect(await offer('/api/login', server.token)).toBe(200);
    expect(await offer('/api/login', 'wrong')).toBe(401);
    for (const path of ['/api/login', '/api/join', '/api/invitation'])
      expect(await offer(path, 'wrong')).toBe(429);
    expect(await server.api.get('/api/me')).toMatchObject({ kind: 'owner' });
    moveClock(60_000);
    expect(await offer('/api/login', server.token)).toBe(200);
  });
});

describe('a link', () => {
  test('carries its token in the fragment, is stored hashed, and lists who joined', async () => {
    const run = await world.pendingRun();
    const guest = await invite(world.server, run.id, 'reviewer', { name: ' Ana ' });
    expect(guest.link.url).toBe(`${world.server.url}/join#${guest.link.token}`);
    expect(await world.server.api.get(`${run.path}/links`)).toMatchObject({
      loopbackOnly: true,
      links: [{ id: guest.link.id, role: 'reviewer', status: 'active', people: [{ name: 'Ana' }] }],
    });

    const stored = await storedText(world.server.dataDir);
    expect(stored).toContain(guest.link.id);
    expect(stored).not.toContain(guest.link.token);
    expect(stored).not.toContain(guest.token);
    expect((await apiClient(world.server.url, guest.link.token).request('GET', run.path)).status).toBe(401);
  });

  test('is refused for an unknown run, role or time', async () => {
    const run = await world.pendingRun();
    const problem = async (body: object) => (await run.attempt('links', body)).body.error;
    expect(await problem({ role: 'owner' })).toMatch(/role/);
    expect(await problem({ role: 'viewer', expiresAt: 'tomorrow' })).toMatch(/expiresAt/);
    expect(await problem({ role: 'viewer', expiresAt: '2020-01-01T00:00:00+02:00' })).toMatch(/has passed/);
    const { request } = world.server.api;
    expect((await request('POST', '/api/comparison-run/none/links', { role: 'viewer' })).status).toBe(404);
    expect((await request('DELETE', '/api/links/none')).status).toBe(404);
  });

  test('needs a name of one line', async () => {
    const { token } = await (await world.pendingRun()).post('links', { role: 'viewer' });
    for (const name of [undefined, ' ', 'two\nlines', 'a\u202eb', 'x'.repeat(MAX_NAME_LENGTH + 1)]) {
      expect(await joinWith({ token, name })).toMatchObject({
        status: 400,
        text: expect.stringMatching(/name/),
      });
    }
    expect((await joinWith({ token, name: 'x'.repeat(MAX_NAME_LENGTH) })).status).toBe(200);
  });

  test(`admits ${MAX_PEOPLE_PER_LINK} people, who can still come back`, async () => {
    const { token } = await (await world.pendingRun()).post('links', { role: 'viewer' });
    let last;
    for (let count = 0; count < MAX_PEOPLE_PER_LINK; count++) last = await joinWith({ token, name: 'Guest' });
    expect(last!.status).toBe(200);
    expect((await joinWith({ token, name: 'Guest' })).status).toBe(409);
    await apiClient(world.server.url, last!.body.token).post('/api/join', { token });
  });
});

describe('a guest', () => {
  test('stays one person across links and restarts, and the highest grant wins', async () => {
    const [run, second] = [await world.pendingRun(), await world.pendingRun()];
    const guest = await invite(world.server, run.id, 'viewer', { name: 'Ana' });
    const me = await guest.get('/api/me');
    const driver = await invite(world.server, run.id, 'driver', { as: guest });
    expect(driver).toMatchObject({ token: guest.token, role: 'driver' });
    expect((await invite(world.server, run.id, 'reviewer', { as: guest })).role).toBe('driver');
    expect((await invite(world.server, second.id, 'blind', { as: guest })).role).toBe('blind');

    world.server = await world.server.restart();
    await world.server.api.delete(`/api/links/${driver.link.id}`);
    expect(await guest.get('/api/me')).toEqual(me);
    expect((await guest.get(`${run.path}/access`)).role).toBe('reviewer');
    expect((await guest.request('GET', second.path)).status).toBe(403);
  });

  test('is the same person again when a new link follows a revoked one', async () => {
    const run = await world.pendingRun();
    const guest = await invite(world.server, run.id, 'viewer');
    const me = await guest.get('/api/me');
    await world.server.api.delete(`/api/links/${guest.link.id}`);
    expect((await guest.request('GET', '/api/me')).status).toBe(401);
    expect((await joinWith({ token: guest.link.token, name: 'Ana' })).body.error).toMatch(/was revoked/);
    await invite(world.server, run.id, 'viewer', { as: guest });
    expect(await guest.get('/api/me')).toEqual(me);
  });

  test('gets a colour that nobody else in the run has, while any is free', async () => {
    const run = await world.pendingRun();
    for (const name of PERSON_COLORS) await invite(world.server, run.id, 'viewer', { name });
    const people = await world.server.api.get(`${run.path}/people`);
    const firstComers = people.filter(({ name }) => name !== PERSON_COLORS.at(-1));
    expect(firstComers.map(({ id }) => personColor(id)).sort()).toEqual(PERSON_COLORS.toSorted());
  });

  test('who is the owner stays the owner', async () => {
    const run = await world.pendingRun();
    const joined = await invite(world.server, run.id, 'blind', { as: world.server });
    expect(joined).toMatchObject({ role: 'owner', token: world.server.token });
    expect((await world.server.api.get(`${run.path}/links`)).links[0].people).toEqual([]);
  });

  test.each([
    ['revoked', (linkId: string) => world.server.api.delete(`/api/links/${linkId}`)],
    [
      'expired',
      // Making a link has the server read the clock, so the test need not wait out a real hour.
      async () => (moveClock(3_600_000), (await world.pendingRun()).post('links', { role: 'viewer' })),
    ],
  ])('loses every socket when their link is %s, and nobody else does', async (status, end) => {
    const { url } = world.server;
    const run = await world.pendingRun();
    const expiresAt = new Date(Date.now() + 3_600_000).toISOString();
    const guest = await invite(world.server, run.id, 'reviewer', { expiresAt });
    const bystander = await openSocket(url, (await invite(world.server, run.id, 'viewer')).token);
    const { room, notesRoom } = await run.get();
    const documents = [
      await openDocument(url, room, guest.token),
      await openDocument(url, notesRoom, guest.token),
    ];
    const socket = await openSocket(url, guest.token);

    await end(guest.link.id);
    expect(await Promise.all(documents.map(({ closed }) => closed))).toEqual([4403, 4403]);
    await socket.closed;
    expect((await guest.request('GET', run.path)).status).toBe(401);
    expect((await world.server.api.get(`${run.path}/links`)).links[1].status).toBe(status);
    // A Socket.IO client whose clock has jumped takes its connection for dead.
    vi.useRealTimers();
    expect(await bystander.send('room:join', { runId: run.id })).toEqual({ success: true });
    [bystander, ...documents].forEach((client) => client.close());
  });

  test('loses access with the run, whose review goes with it', async () => {
    const run = await world.finishedRun();
    const guest = await invite(world.server, run.id, 'reviewer');
    const { id } = await guest.post(`${run.path}/comments`, { turn: 0, body: 'Hm' });
    await guest.post(`${run.path}/comments`, { parentId: id, body: 'Yes' });
    await guest.post(`${run.path}/votes`, { turn: 0, choice: 'tie' });
    const socket = await openSocket(world.server.url, guest.token);
    await world.server.api.delete(run.path);
    await socket.closed;
    expect((await joinWith({ token: guest.link.token, name: 'Ana' })).status).toBe(401);
  });
});
