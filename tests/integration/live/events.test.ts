import { expect, test } from 'vitest';
import { recordSession } from '../../support/recording.js';
import { useLiveServer } from './setup.js';

const live = useLiveServer();
const OK = { success: true };
const VIEW = {
  turn: 1,
  scroll: { anchor: '1', y: 0.25, at: 0 },
  diff: true,
  openTools: ['1:control:tool:0'],
  openTurns: [],
  trace: null,
};

async function enter(run, role: string, name = role) {
  const guest = await live.invite(run, role, { name });
  const client = await live.socket(guest.token);
  const send = (event: string, payload = {}) => client.send(event, { runId: run.id, ...payload });
  expect(await send('room:join')).toEqual(OK);
  return { ...guest, ...client, send };
}

const namesSeenBy = ({ room }) => [...room.members.values()].map(({ person }) => person.name);
const presenterSeenBy = ({ room }) => room.members.get(room.presentation?.presenterId)?.person.name;

test('a guest is told only of their own run and sessions, and a blind voter only of the ballot', async () => {
  const [run, other] = [await live.newRun(['one']), await live.newRun(['one'])];
  const owner = await live.socket(live.server.token, { transports: ['polling', 'websocket'] });
  const viewer = await live.socket((await live.invite(run, 'viewer')).token);
  const blind = await live.socket((await live.invite(run, 'blind')).token);

  await recordSession(live.server, 'private-session', ['secret']);
  await live.invite(other, 'viewer');
  for (const played of [other, run]) {
    await played.post('start', { autoRun: true });
    await played.reaches({ status: 'completed' });
  }
  const { controlSessionId } = await run.get();
  await recordSession(live.server, controlSessionId, ['late telemetry']);

  await expect
    .poll(() => viewer.notices)
    .toContainEqual({ topic: 'sessions', sessionIds: [controlSessionId], traceIds: [] });
  await expect.poll(() => blind.notices).toContainEqual({ topic: 'ballot', runId: run.id });
  expect(viewer.notices).toContainEqual({ topic: 'runs', runId: run.id });
  expect(blind.notices.filter(({ topic }) => topic !== 'ballot' && topic !== 'access')).toEqual([]);
  const secrets = new RegExp(`${other.id}|private-session|"links"|[0-9a-f]{32}`);
  expect(JSON.stringify([viewer.received, blind.received])).not.toMatch(secrets);
  await expect.poll(() => JSON.stringify(owner.notices)).toMatch(new RegExp(`private-session.*${other.id}`));
});

test('a blind voter is let into the room by the reveal, on the socket that they already have', async () => {
  const run = await live.newRun(['one']);
  const blind = await live.socket((await live.invite(run, 'blind')).token);
  expect(await blind.send('room:join', { runId: run.id })).toMatchObject({ status: 403 });
  await run.post('reveal');
  await expect.poll(() => blind.notices).toContainEqual({ topic: 'access', runId: run.id });
  expect(await blind.send('room:join', { runId: run.id })).toEqual(OK);
});

test('the handshake wants a token and our own origin, and refuses JSONP', async () => {
  await expect(live.socket('wrong')).rejects.toThrow();
  const handshake = (query = '', headers = {}) =>
    fetch(`${live.server.url}/socket.io/?EIO=4&transport=polling${query}`, {
      headers: { authorization: `Bearer ${live.server.token}`, ...headers },
    }).then(({ status }) => status);
  expect(await handshake()).toBe(200);
  expect(await handshake('', { origin: 'http://127.0.0.1:1' })).toBe(403);
  expect([400, 403]).toContain(await handshake('&j=0'));
});

test('people see who is there and what they do, under the names that the server knows', async () => {
  const [run, other] = [await live.newRun(), await live.newRun()];
  const [ada, ben, stranger] = [
    await enter(run, 'reviewer', 'Ada'),
    await enter(run, 'viewer', 'Ben'),
    await enter(other, 'viewer'),
  ];
  const activity = {
    turn: 1,
    pointer: { anchor: '1:control', x: 0.5, y: 0.5 },
    typing: { kind: 'note', turn: 1 },
  };
  await ben.send('presence:update', { ...activity, id: ada.id, person: { name: 'Ada' }, mayPresent: true });
  await expect
    .poll(() => ada.room.members.get(ben.id))
    .toMatchObject({ ...activity, person: { name: 'Ben' }, mayPresent: false });
  expect((await enter(run, 'viewer', 'Cy')).room.members.get(ben.id)).toMatchObject(activity);

  await ada.api.patch('/api/me', { name: 'Ada L' });
  ben.close();
  await expect.poll(() => namesSeenBy(ada)).toEqual(['Ada L', 'Cy']);
  expect(namesSeenBy(stranger)).toEqual(['viewer']);
});

test('pointer moves go out together on a tick, ending at the last place', async () => {
  const run = await live.newRun();
  const [mover, watcher] = [await enter(run, 'viewer'), await enter(run, 'viewer')];
  const moves = Array.from({ length: 200 }, (_, i) => ({ pointer: { anchor: '0', x: i / 200, y: 0 } }));
  await Promise.all(moves.map((move) => mover.send('presence:update', move)));
  await expect.poll(() => watcher.room.members.get(mover.id)).toMatchObject(moves.at(-1)!);
  expect(watcher.received.filter(([name]) => name === 'presence').length).toBeLessThan(50);
});

test('bad events are answered with their cause, and change nothing', async () => {
  const run = await live.newRun();
  const owner = await live.socket();
  const runId = run.id;
  expect(await owner.send('no:such', { runId })).toMatchObject({ status: 404 });
  expect(await owner.send('room:join', null)).toMatchObject({ status: 400 });
  expect(await owner.send('room:join', { runId: 'unknown' })).toMatchObject({ status: 404 });
  expect(await owner.send('presenter:start', { runId })).toEqual({
    status: 409,
    error: 'Join the room first.',
  });
  await owner.send('room:join', { runId });
  const answer = await owner.send('presence:update', { runId, turn: -1 });
  expect(answer).toEqual({ status: 400, error: expect.stringContaining('turn') });
  expect(owner.room.members.get(owner.id).turn).toBeNull();
});

test('one person presents, a late joiner gets their view, and control is asked for and handed over', async () => {
  const run = await live.newRun();
  const [ada, ben] = [await enter(run, 'reviewer', 'Ada'), await enter(run, 'reviewer', 'Ben')];
  expect(await ben.send('presenter:ask')).toMatchObject({ status: 409 });
  expect(await ada.send('presenter:start')).toEqual(OK);
  expect(await ben.send('presenter:start')).toEqual({ status: 409, error: expect.stringContaining('Ada') });
  expect(await ben.send('presenter:view', { view: VIEW })).toMatchObject({ status: 409 });
  expect(await ben.send('presenter:give', { memberId: ben.id })).toMatchObject({ status: 409 });
  await ada.send('presenter:view', { view: VIEW });
  await expect.poll(() => ben.room.view).toEqual(VIEW);

  const late = await enter(run, 'viewer');
  expect([presenterSeenBy(late), late.room.view]).toEqual(['Ada', VIEW]);
  expect(await ada.send('presenter:give', { memberId: late.id })).toMatchObject({ status: 409 });

  await ben.send('presenter:ask');
  await expect.poll(() => ada.room.presentation.askingIds).toEqual([ben.id]);
  await ada.send('presenter:decline', { memberId: ben.id });
  await expect.poll(() => ben.room.presentation.askingIds).toEqual([]);

  const { id } = late.room.presentation;
  await ben.send('presenter:ask');
  await ada.send('presenter:give', { memberId: ben.id });
  await expect.poll(() => late.room.presentation).toEqual({ id, presenterId: ben.id, askingIds: [] });
  expect(await ada.send('presenter:stop')).toMatchObject({ status: 409 });

  expect(await ada.send('presenter:take')).toMatchObject({ status: 403 });
  await (await enter(run, 'driver', 'Dee')).send('presenter:take');
  await expect.poll(() => presenterSeenBy(late)).toBe('Dee');
});

test.each([
  ['stops', (presenter) => presenter.send('presenter:stop')],
  ['leaves', (presenter) => presenter.send('room:leave')],
  ['disconnects', (presenter) => presenter.close()],
  ['has their link revoked', (presenter) => presenter.revoke()],
  [
    'is left with only a viewer link',
    (presenter, run) => live.invite(run, 'viewer', { as: presenter }).then(presenter.revoke),
  ],
])('control is freed when the presenter %s', async (_how, go) => {
  const run = await live.newRun();
  const [presenter, next] = [await enter(run, 'reviewer', 'Ada'), await enter(run, 'reviewer', 'Ben')];
  await presenter.send('presenter:start');
  await presenter.send('presenter:view', { view: VIEW });
  await expect.poll(() => next.room.view).toEqual(VIEW);
  await go(presenter, run);
  await expect.poll(() => [next.room.presentation, next.room.view]).toEqual([null, null]);
  expect(await next.send('presenter:start')).toEqual(OK);
});
