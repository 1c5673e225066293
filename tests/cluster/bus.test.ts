import { serialize } from 'node:v8';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { method, topic } from '../../server/cluster/bus.js';
import { MAX_MESSAGE_BYTES, RedisBus } from '../../server/cluster/redis-bus.js';
import { withCredential } from '../../server/access/caller.js';
import { LIMITS } from '../../server/live/limits.js';
import { SocketRegistry } from '../../server/live/socket-registry.js';
import { Channel } from '../../server/util/channel.js';
import { AppError } from '../../server/util/errors.js';
import { startRedis } from '../support/services.js';

let redis: Awaited<ReturnType<typeof startRedis>>;
const opened: RedisBus[] = [];
beforeAll(async () => void (redis = await startRedis()));
afterEach(async () => void (await Promise.all(opened.splice(0).map((bus) => bus.close()))));
afterAll(() => redis.dispose());

async function open(namespace = 'one', url = redis.url) {
  const bus = await RedisBus.open({ url, namespace });
  opened.push(bus);
  return bus;
}

const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 15_000 });
const news = topic<unknown>('news');
const echo = method<unknown, unknown>('echo');

async function heardBy(bus: RedisBus) {
  const heard: unknown[] = [];
  await bus.subscribe(news, (message) => heard.push(message)).ready;
  return heard;
}

test('messages arrive exactly, once and in order, and only within their deployment', async () => {
  const [a, b, stranger, otherDatabase] = [
    await open(),
    await open(),
    await open('two'),
    await open('one', `${redis.url}/3`),
  ];
  const heard = await Promise.all([a, b, stranger, otherDatabase].map(heardBy));
  const messages = [{ id: 2n ** 70n, text: 'a\0\ud800', none: undefined }, new Uint8Array([0, 255]), 3];
  for (const message of messages) a.publish(news, message);
  await eventually(() => expect(heard[1]).toHaveLength(3));
  await Promise.all([a, stranger, otherDatabase].map((bus) => bus.link.subscriber.ping()));
  expect(heard).toStrictEqual([messages, messages, [], []]);
  await eventually(() => expect([a.nodes, b.nodes, stranger.nodes]).toEqual([[b.nodeId], [a.nodeId], []]));
});

test('a request brings back the answer or the error, and says whether it may have run', async () => {
  const [a, b] = [await open(), await open()];
  const unavailable = (mayHaveRun: boolean) => ({ kind: 'unavailable', mayHaveRun });
  await expect(a.request(b.nodeId, echo, 1)).rejects.toMatchObject(unavailable(false));
  await expect(a.request('nobody', echo, 1)).rejects.toMatchObject(unavailable(false));

  b.answer(echo, (question, from) => {
    if (question === 'refuse') throw new AppError('conflict', 'Not now.');
    if (question === 'much') return new Uint8Array(MAX_MESSAGE_BYTES);
    return question === 'hang' ? new Promise(() => {}) : [question, from];
  });
  expect(await a.request(b.nodeId, echo, 1n)).toEqual([1n, a.nodeId]);
  await expect(a.request(b.nodeId, echo, 'refuse')).rejects.toMatchObject({
    kind: 'conflict',
    message: 'Not now.',
  });
  await expect(a.request(b.nodeId, echo, 'much')).rejects.toMatchObject({ kind: 'too_large' });
  await expect(a.request(b.nodeId, echo, 'hang', 20)).rejects.toMatchObject(unavailable(true));

  const hanging = a.request(b.nodeId, echo, 'hang', 60_000).catch((error: unknown) => error);
  await a.request(b.nodeId, echo, 1);
  await b.close();
  expect(await hanging).toMatchObject(unavailable(true));
  expect(a.nodes).toEqual([]);
});

test('a node works alone while Redis is away, and a shared channel then says that it missed events', async () => {
  const a = await open();
  await redis.stop();
  const b = await open();
  const [here, there] = [new Channel<number>(), new Channel<number>()];
  const [own, remote, ownThere, missed] = [vi.fn(), vi.fn(), vi.fn(), vi.fn()];
  a.share('numbers', here);
  b.share('numbers', there);
  here.subscribe(own);
  there.subscribe(remote);
  there.subscribeOwn(ownThere);
  there.onMissed(missed);

  expect([a.connected, b.connected]).toEqual([false, false]);
  here.publish(1);
  await expect(a.request(b.nodeId, echo, 1)).rejects.toMatchObject({
    kind: 'unavailable',
    mayHaveRun: false,
  });

  await redis.start();
  await eventually(() => expect([a.nodes, b.nodes]).toEqual([[b.nodeId], [a.nodeId]]));
  expect(missed).toHaveBeenCalled();
  here.publish(2);
  await eventually(() => expect(remote.mock.calls).toEqual([[2]]));
  expect(own.mock.calls).toEqual([[1], [2]]);
  expect(ownThere).not.toHaveBeenCalled();
});

test('whatever a node says is followed by its departure', async () => {
  const [a, b] = [await open(), await open()];
  const heard = await heardBy(b);
  b.departures.subscribe((nodeId) => heard.push(`${nodeId} left`));
  a.publish(news, 'before its goodbye');
  const closing = a.close();
  a.publish(news, 'after its goodbye');
  await closing;

  const lastWords = { type: 'message', topic: news.name, message: 'with no heartbeat' };
  await b.link.publish(`${b.prefix}topic:${news.name}`, serialize(['silent', lastWords]));
  await eventually(() =>
    expect(heard).toEqual(['before its goodbye', `${a.nodeId} left`, 'with no heartbeat', 'silent left']),
  );
});

test('a wrong login is refused with its cause', async () => {
  await expect(open('one', redis.url.replace('//', '//nobody:wrong@'))).rejects.toThrow(/refused.*WRONGPASS/);
});

test("a guest's sockets are counted over all nodes, and no longer once their node has gone", async () => {
  const [a, b] = [await open(), await open()];
  const actor = withCredential({ kind: 'guest', id: 'guest', name: 'Guest' }, { type: 'guest-token' });
  const onA = new SocketRegistry(a, 'sockets');
  for (let count = 1; count < LIMITS.socketsPerGuest; count++) onA.add({ actor });
  const onB = new SocketRegistry(b, 'sockets');
  onB.add({ actor });
  for (const registry of [onA, onB])
    await eventually(() => expect(() => registry.assertCapacityFor(actor)).toThrow('2000 open sockets'));
  await a.close();
  await eventually(() => onB.assertCapacityFor(actor));
});
