import { afterEach, expect, test, vi } from 'vitest';
import { LocalBus } from '../../../server/cluster/local-bus.js';
import { noticeForGuest } from '../../../server/live/events/notice-filter.js';
import { SocketRegistry } from '../../../server/live/socket-registry.js';
import { LIMITS } from '../../../server/live/limits.js';
import { Ticker } from '../../../server/live/ticker.js';

afterEach(() => void vi.useRealTimers());

test('a ticker works at once when quiet, and once a tick when busy', () => {
  vi.useFakeTimers();
  const times: number[] = [];
  const ticker = new Ticker(
    () => times.push(performance.now()),
    () => 33,
  );
  for (let ms = 0; ms < 70; ms++) {
    ticker.request();
    vi.advanceTimersByTime(1);
  }
  vi.advanceTimersByTime(430);
  ticker.request();
  vi.advanceTimersByTime(100);
  expect(times).toEqual([0, 33, 66, 99, 500]);
});

test('the server takes 10,000 sockets of a kind, and another once one has gone', () => {
  const registry = new SocketRegistry(new LocalBus(), 'sockets');
  const actor = { kind: 'owner', id: 'owner', name: 'Owner' } as const;
  for (let i = 0; i < LIMITS.sockets; i++) {
    registry.assertCapacityFor(actor);
    registry.add({ actor });
  }
  expect(() => registry.assertCapacityFor(actor)).toThrow('10000 open sockets');
  registry.delete(registry.all()[0]);
  expect(() => registry.assertCapacityFor(actor)).not.toThrow();
});

test.each<[any, any]>([
  [
    { topic: 'sessions', sessionIds: ['mine', 'theirs'], traceIds: ['t'] },
    { topic: 'sessions', sessionIds: ['mine'], traceIds: [] },
  ],
  [
    { topic: 'sessions', sessionIds: null, traceIds: ['t'] },
    { topic: 'sessions', sessionIds: ['mine'], traceIds: [] },
  ],
  [{ topic: 'sessions', sessionIds: ['theirs'], traceIds: ['t'] }, null],
  [
    { topic: 'analysis', sessionIds: ['mine', 'theirs'] },
    { topic: 'analysis', sessionIds: ['mine'] },
  ],
  [
    { topic: 'analysis', sessionIds: [], runId: 'my-run' },
    { topic: 'analysis', sessionIds: [], runId: 'my-run' },
  ],
  [{ topic: 'analysis', sessionIds: ['mine'], runId: 'their-run' }, null],
  [{ topic: 'votes', runId: 'their-run' }, null],
  [{ topic: 'links', runId: 'my-run' }, null],
  [{ topic: 'settings' }, null],
  [{ topic: 'ingest' }, null],
  [{ topic: 'experiments', id: 'e' }, null],
])('of %j, a guest is told %j', async (notice, told) => {
  const recipient = { may: (_permission, runId) => runId === 'my-run', sessionIds: async () => ['mine'] };
  expect(await noticeForGuest(notice, recipient)).toEqual(told);
});
