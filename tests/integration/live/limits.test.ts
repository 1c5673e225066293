import { afterEach, expect, test, vi } from 'vitest';
import * as messages from '../../../server/live/documents/messages.js';
import { LIMITS } from '../../../server/live/limits.js';
import { useLiveServer } from './setup.js';

const live = useLiveServer();
afterEach(() => void vi.useRealTimers());

const SYNC = messages.syncRequestMessage(Uint8Array.of(0));
const awareness = (json: string) => messages.awarenessMessage([{ clientId: 1, clock: 1, json }]);
/** With the clock stopped, no allowance is earned back. */
const stopClock = () => vi.useFakeTimers({ toFake: ['performance'] });

test('a document message may be 8 MiB', async () => {
  const client = await live.raw((await live.newRun()).room);
  const padded = (size: number) => Buffer.concat([SYNC], size);
  client.socket.send(padded(LIMITS.documentMessageBytes));
  await expect.poll(() => client.received.length).toBe(1);
  client.socket.send(padded(LIMITS.documentMessageBytes + 1));
  expect(await client.closed).toBe(1009);
});

test.each([
  ['messages', LIMITS.documentMessages.burst, awareness('{}')],
  ['sync requests', LIMITS.syncRequests.burst, SYNC],
])('a burst of %s may number %i', async (_what, burst, message) => {
  const { room } = await live.newRun();
  stopClock();
  const client = await live.raw(room);
  for (let i = 0; i <= burst; i++) client.socket.send(message);
  expect(await client.closed).toBe(4529);
  expect(client.received).toHaveLength(burst);
});

test('an awareness state may be 2 KiB', async () => {
  const client = await live.raw((await live.newRun()).notesRoom);
  const state = (size: number) => awareness(`{"pad":"${'x'.repeat(size - 10)}"}`);
  client.socket.send(state(LIMITS.awarenessBytes));
  await expect.poll(() => client.received.some((bytes) => bytes.includes('xxxx'))).toBe(true);
  client.socket.send(state(LIMITS.awarenessBytes + 1));
  expect(await client.closed).toBe(4413);
});

test('an event may be 16 KiB', async () => {
  const client = await live.socket();
  const overhead = '420["room:leave",{"runId":"x","pad":""}]'.length;
  const payload = (size: number) => ({ runId: 'x', pad: 'x'.repeat(size - overhead) });
  expect(await client.send('room:leave', payload(LIMITS.eventBytes))).toEqual({ success: true });
  await expect(client.send('room:leave', payload(LIMITS.eventBytes + 1))).rejects.toThrow('disconnected');
});

test('a burst of events may number 300, and more are answered with 429', async () => {
  stopClock();
  const client = await live.socket();
  const sends = Array.from({ length: LIMITS.events.burst + 1 }, () =>
    client.send('room:leave', { runId: 'x' }),
  );
  const statuses = (await Promise.all(sends)).map(({ status }) => status ?? 200);
  expect(statuses).toEqual([...Array(LIMITS.events.burst).fill(200), 429]);
  vi.advanceTimersByTime(1000);
  expect(await client.send('room:leave', { runId: 'x' })).toEqual({ success: true });
});

test('a socket may be in eight rooms', async () => {
  const client = await live.socket();
  const join = async () => client.send('room:join', { runId: (await live.newRun(['one'])).id });
  for (let i = 0; i < LIMITS.roomsPerSocket; i++) expect(await join()).toEqual({ success: true });
  expect(await join()).toMatchObject({ status: 409 });
});

test('one guest may hold 2,000 sockets, all of which are served', async () => {
  const run = await live.newRun();
  const { token } = await live.invite(run, 'viewer');
  const crowd: any[] = [];
  while (crowd.length < LIMITS.socketsPerGuest) {
    crowd.push(...(await Promise.all(Array.from({ length: 100 }, () => live.raw(run.room, token)))));
  }
  await expect(live.raw(run.room, token)).rejects.toThrow('429');

  for (const { socket } of crowd) socket.send(SYNC);
  await run.post('comments', { turn: 0, body: 'Heard by all' });
  await expect
    .poll(() => crowd.every(({ received }) => Buffer.concat(received).includes('Heard by all')))
    .toBe(true);
});

test('a viewer who stops reading is dropped, and the others lose nothing', async () => {
  const run = await live.newRun();
  const [reader, stalled] = [await live.document(run.room), await live.raw(run.room)];
  stalled.socket.pause();
  // Its own echoes fill the operating system's buffers, and then the server's.
  const echoed = awareness(JSON.stringify('x'.repeat(256 * 1024)));
  const send = () => new Promise((resolve) => stalled.socket.send(echoed, resolve));
  let sent = 0;
  while (sent < 128 * 2 ** 20 && !(await send())) sent += echoed.length;
  expect(sent).toBeGreaterThan(LIMITS.backlogBytes);
  expect(sent).toBeLessThan(128 * 2 ** 20);

  await run.post('comments', { turn: 0, body: 'Still live' });
  await expect.poll(() => reader.run().comments).toHaveLength(1);
});

test('a Socket.IO client that stops reading is dropped from the room', async () => {
  const { id: runId } = await live.newRun();
  const [watcher, stalled] = [await live.socket(), await live.socket()];
  const crowd = await Promise.all(Array.from({ length: 40 }, () => live.socket()));
  const anchor = 'x'.repeat(256);
  const position = { anchor, offset: 0, context: '' };
  const busy = { runId, pointer: { anchor, x: 0, y: 0 }, selection: { start: position, end: position } };
  for (const member of [watcher, stalled, ...crowd]) await member.send('room:join', { runId });
  await Promise.all(crowd.map((member) => member.send('presence:update', busy)));
  await expect.poll(() => watcher.room.members.has(stalled.id)).toBe(true);

  (stalled.socket.io.engine.transport as any).ws.pause();
  // Each join is answered with the whole room, some 45 kB.
  const askForMore = () => {
    for (let i = 0; i < 20; i++) stalled.socket.emit('room:join', { runId });
    return watcher.room.members.has(stalled.id);
  };
  await expect.poll(askForMore).toBe(false);
  expect(watcher.room.members.size).toBe(crowd.length + 1);
});
