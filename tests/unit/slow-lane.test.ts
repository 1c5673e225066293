import { text } from 'node:stream/consumers';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { SlowLane, STREAM_STALL_MS } from '../../server/store/sql/telemetry/slow-lane.js';
import { inChunks, jsonPieces, later, laterEach } from '../../server/util/json-pieces.js';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] }));
afterEach(() => void vi.useRealTimers());

/** A lane whose worker pushes chunks for as long as they are taken, or fails after `failAfter`. */
function laneOf(failAfter = Infinity) {
  const events: string[] = [];
  const lane = new SlowLane(({ push }): any => ({
    async call(name: string, id: number) {
      events.push(name);
      if (name !== 'stream') return;
      for (let count = 0; count < failAfter; count++) if (!(await push(id, new Uint8Array(100_000)))) return;
      throw new Error('The disk failed');
    },
    stop: (last) => last(),
  }));
  return { lane, events };
}

test('a stream that nobody reads is ended, and then the idle worker stops', async () => {
  const { lane, events } = laneOf();
  const stream = (await lane.stream('trace', []))!;
  await vi.advanceTimersByTimeAsync(STREAM_STALL_MS - 1);
  expect([stream.destroyed, events]).toEqual([false, ['stream']]);
  await vi.advanceTimersByTimeAsync(1);
  await expect(text(stream)).rejects.toThrow('read too slowly');
  await vi.advanceTimersByTimeAsync(10_000);
  expect(events).toEqual(['stream', 'close']);
});

test('a read that fails is an error, before its first chunk or after it', async () => {
  await expect(laneOf(0).lane.stream('trace', [])).rejects.toThrow('The disk failed');
  await expect(text((await laneOf(2).lane.stream('trace', []))!)).rejects.toThrow('The disk failed');
});

test('JSON with gaps is written as if it had none, wherever its chunks are cut', async () => {
  const each = (...items: unknown[]) =>
    laterEach(async function* () {
      yield* items;
    });
  const value = {
    big: 2n ** 63n,
    none: each(),
    list: each('日本😀', { deep: later(async () => each(null, '\ud800')) }),
  };
  const chunks: Uint8Array[] = [];
  for await (const chunk of inChunks(jsonPieces(value), 5)) chunks.push(chunk);
  expect(Buffer.concat(chunks).toString()).toBe(
    '{"big":9223372036854775808,"none":[],"list":["日本😀",{"deep":[null,"\\ud800"]}]}',
  );
  expect(new Set(chunks.slice(0, -1).map(({ length }) => length))).toEqual(new Set([5]));
});
