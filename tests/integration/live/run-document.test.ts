import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import * as Y from 'yjs';
import { syncReplyMessage, syncRequestMessage } from '../../../server/live/documents/messages.js';
import { LazyRoom } from '../../../server/live/documents/lazy-room.js';
import { LIMITS } from '../../../server/live/limits.js';
import { ON_POSTGRES } from '../../support/database.js';
import { connectDocument, openRawSocket } from '../../support/live.js';
import { gate } from '../../support/town-agent.js';
import { useLiveServer } from './setup.js';

const live = useLiveServer();
afterEach(() => void vi.useRealTimers());

const outputOf = (client, arm = 'control', turn = 0) => client.run().arms[arm].turns[turn]?.output;
const fakeTimeouts = () =>
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });

async function expectEqualToRun(client, run) {
  await vi.waitFor(
    async () => {
      const { status, queue, script, arms } = await run.get();
      const comments = await live.server.api.get(`${run.path}/comments`);
      expect(client.run()).toEqual({ status, queue, script, arms, comments });
    },
    { timeout: 30_000 },
  );
}

test('one Y.Text grows as the agent streams, and early, late and returning viewers all agree', async () => {
  const rest = gate();
  live.agent.script = async (turn) => {
    turn.think('Hmm.');
    turn.say('Half an emoji: \ud83d');
    await turn.hold(rest);
    turn.say('\ude00');
    turn.tool('lookup', { order: 7 }, { found: true });
    turn.say(' and the rest.');
  };
  const run = await live.newRun();
  const [early, returning] = [await live.document(run.room), await live.document(run.room)];
  await expectEqualToRun(early, run);

  await run.post('start', { autoRun: true });
  await expect.poll(() => outputOf(early)).toBe('Half an emoji: ');
  const arms = early.doc.getMap<any>('run').get('arms');
  const text = arms.get('control').get('turns').get(0).get('output');
  expect(text).toBeInstanceOf(Y.Text);
  const late = await live.document(run.room);
  expect(outputOf(late)).toBe('Half an emoji: ');

  returning.provider.disconnect();
  rest.open();
  await run.reaches({ status: 'completed' });
  returning.provider.connect();
  for (const client of [early, late, returning]) await expectEqualToRun(client, run);
  expect(text.toString()).toBe('Half an emoji: 😀 and the rest.');
});

test('a retry replaces the failed text, and comments come and go', async () => {
  live.agent.script = (turn) => {
    turn.say(`Attempt ${turn.index}`);
    if (turn.index === 0) throw new Error('Out of luck');
  };
  const run = await live.newRun();
  const viewer = await live.document(run.room);
  await run.post('start', { autoRun: false });
  await run.post('send', { turn: 0, arms: ['control'] });
  await run.reaches({ arms: { control: { status: 'failed' } } });
  await run.post('retry', { arm: 'control', turn: 0 });
  await expect.poll(() => outputOf(viewer)).toBe('Attempt 1');

  const first = await run.post('comments', { turn: 0, body: 'First' });
  await run.post('comments', { turn: 0, body: 'Second' });
  await expect.poll(() => viewer.run().comments.map(({ body }) => body)).toEqual(['First', 'Second']);
  await live.server.api.delete(`${run.path}/comments/${first.id}`);
  await expectEqualToRun(viewer, run);
});

test('a burst of tokens reaches viewers in few messages, the same bytes for each', async () => {
  live.agent.script = (turn) => {
    for (let i = 0; i < 1000; i++) turn.say('x');
  };
  const run = await live.newRun(['one']);
  const viewers = [await live.document(run.room), await live.document(run.room)];
  await run.post('start', { autoRun: true });
  await run.reaches({ status: 'completed' });
  for (const viewer of viewers) await expectEqualToRun(viewer, run);
  const [one, other] = viewers.map(({ received }) =>
    received.filter(([type, step]) => type === 0 && step === 2),
  );
  expect(outputOf(viewers[0])).toHaveLength(1000);
  expect(one.length).toBeLessThan(200);
  expect(one.slice(0, 2)).toEqual(other.slice(0, 2));
});

test("even the owner's writes are dropped, as updates and as sync replies", async () => {
  const run = await live.newRun();
  const writer = await live.document(run.room);
  writer.doc.getMap('run').set('status', 'forged');
  writer.provider.ws!.send(syncReplyMessage(Y.encodeStateAsUpdate(writer.doc)));
  writer.provider.awareness.setLocalState({ marker: 'after the writes' });
  await expect.poll(() => writer.received.some((bytes) => bytes.includes('after the writes'))).toBe(true);

  const reader = await live.document(run.room);
  expect(reader.run().status).toBe('pending');
  expect(reader.received.some((bytes) => bytes.includes('after the writes'))).toBe(false);
});

test('after a restart the old name is closed with 4409 before any state is sent, and the new one works', async () => {
  const run = await live.newRun();
  const old = await live.document(run.room);
  const refusal = new Promise((resolve) => old.provider.on('closed', resolve));
  const before = Y.encodeStateVector(old.doc);
  await live.restart();
  expect(await refusal).toMatchObject({ code: 4409 });
  expect(Y.encodeStateVector(old.doc)).toEqual(before);

  const { room, notesRoom } = await run.get();
  expect(room).not.toBe(run.room);
  expect(notesRoom).toBe(run.notesRoom);
  await expectEqualToRun(await live.document(room), run);
});

test('the handshake checks the token, the role, the run and the origin', async () => {
  const [run, other] = [await live.newRun(), await live.newRun()];
  const [viewer, blind] = [await live.invite(run, 'viewer'), await live.invite(run, 'blind')];
  const { url, token } = live.server;

  for (const kind of ['room', 'notesRoom']) {
    await expect(live.document(run[kind], 'wrong')).rejects.toThrow('401');
    await expect(live.document(run[kind], blind.token)).rejects.toThrow('403');
    await expect(live.document(other[kind], viewer.token)).rejects.toThrow('403');
    await live.document(run[kind], viewer.token);
  }
  await expect(live.document('nonsense')).rejects.toThrow('404');
  await expect(live.document('notes.no-such-run')).rejects.toThrow('4404');
  await expect(openRawSocket(url, '/elsewhere', token)).rejects.toThrow('404');

  const login = await live.server.api.request('POST', '/api/login', { token });
  const cookie = login.headers.get('set-cookie')!.split(';')[0];
  const withHeaders = (headers) => openRawSocket(url, `/yjs/${run.room}`, undefined, { cookie, ...headers });
  await expect(withHeaders({ origin: 'http://127.0.0.1:1' })).rejects.toThrow('403');
  await expect(withHeaders({ origin: 'http://rebound.test', host: 'rebound.test' })).rejects.toThrow('403');
  await expect(withHeaders({})).rejects.toThrow('403');
  const browser = await withHeaders({ origin: url });
  browser.socket.send(syncRequestMessage(Uint8Array.of(0)));
  await expect.poll(() => browser.received.length).toBe(1);
  browser.socket.close();
});

test("revocation and expiry close that link's sockets of both kinds, and nobody else's", async () => {
  const run = await live.newRun();
  const connect = async ({ token }) => ({
    documents: [await live.document(run.room, token), await live.document(run.notesRoom, token)],
    events: await live.socket(token),
  });
  const revoked = await live.invite(run, 'reviewer');
  const [first, kept] = [await connect(revoked), await connect(await live.invite(run, 'viewer'))];
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'], shouldAdvanceTime: true });
  const expiresAt = new Date(Date.now() + 15_000).toISOString();
  const second = await connect(await live.invite(run, 'viewer', { expiresAt }));

  const expectClosed = async ({ documents, events }) => {
    expect(await Promise.all(documents.map(({ closed }) => closed))).toEqual([4403, 4403]);
    await events.closed;
    expect(events.notices.at(-1)).toEqual({ topic: 'access', runId: run.id });
  };
  await revoked.revoke();
  // Moving the clock sooner would cut off sockets that are still saying why they close.
  await expectClosed(first);
  vi.advanceTimersByTime(15_000);
  await expectClosed(second);
  await expect(live.socket(revoked.token)).rejects.toThrow();
  expect(await kept.events.send('room:join', { runId: run.id })).toEqual({ success: true });
  expect(kept.documents.map(({ provider }) => provider.wsconnected)).toEqual([true, true]);
});

test('deleting a run closes its documents with 4404', async () => {
  const run = await live.newRun();
  const clients = [await live.document(run.room), await live.document(run.notesRoom)];
  await live.server.api.delete(run.path);
  expect(await Promise.all(clients.map(({ closed }) => closed))).toEqual([4404, 4404]);
});

// Nodes that share Redis go by the client's copy, and not by the name. `tests/cluster/nodes.test.ts` has that rule.
test.skipIf(ON_POSTGRES)('a name that nobody has used is good for five minutes, and no longer', async () => {
  fakeTimeouts();
  const [used, unused] = [await live.newRun(), await live.newRun()];
  vi.advanceTimersByTime(LIMITS.reservedMs - 20_000);
  await live.document(used.room);
  vi.advanceTimersByTime(20_000);
  expect(
    await live.closedLater(connectDocument(live.server.url, unused.room, live.server.token)).closed,
  ).toBe(4409);
});

test('rooms are freed once they have been idle, and come back under a new name', async () => {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  // A spy would itself keep hold of what it saw.
  const made: WeakRef<object>[] = [];
  const { enter } = LazyRoom.prototype;
  onTestFinished(() => void (LazyRoom.prototype.enter = enter));
  LazyRoom.prototype.enter = async function (peer) {
    const room = await enter.call(this, peer);
    made.push(...[this, peer, room!].map((part) => new WeakRef(part)));
    return room;
  };
  const aliveAfterIdling = () => {
    vi.advanceTimersByTime(LIMITS.idleMs);
    collectGarbage();
    return made.filter((part) => part.deref()).length;
  };

  fakeTimeouts();
  const runs = [await live.newRun(), await live.newRun()];
  const clients = await Promise.all(
    runs.flatMap((run) => [live.document(run.room), live.document(run.notesRoom)]),
  );
  expect(aliveAfterIdling()).toBe(12);
  for (const client of clients) client.close();
  await expect.poll(aliveAfterIdling, { interval: 100 }).toBe(0);

  if (!ON_POSTGRES) await expect(live.document(runs[0].room)).rejects.toThrow('4409');
  await expectEqualToRun(await live.document((await runs[0].get()).room), runs[0]);
});
