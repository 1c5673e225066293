import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { DataFolder } from '../../server/store/data-folder.js';
import { openStores } from '../../server/store/open-stores.js';
import { toChunks, type Chunk } from '../../server/store/sql/runs/chunks.js';
import { Sqlite } from '../../server/store/sqlite/database.js';
import { unpackRelease } from '../releases/releases.js';
import { ON_POSTGRES } from '../support/database.js';
import { fuzzRuns } from '../support/fuzz.js';
import { playLongReplay, reviewBytes } from '../support/long-replay.js';
import { killCliAt } from '../support/process.js';

const words = (count: number) =>
  randomBytes(count * 4)
    .toString('hex')
    .replace(/.{8}/g, '$& ');
const chunksOf = (chunk: Chunk): Chunk[] => [chunk, ...chunk.children.flatMap(chunksOf)];

test('the pieces of any text join into that text', () => {
  const part = fc
    .tuple(fc.string({ unit: 'binary' }), fc.nat(3000))
    .map(([text, times]) => text.repeat(times));
  const property = fc.property(fc.array(part, { maxLength: 5 }), (parts) => {
    const json = JSON.stringify(parts);
    const pieces = chunksOf(toChunks(json).root).filter(({ children }) => children.length === 0);
    return Buffer.concat(pieces.map(({ bytes }) => bytes)).toString() === json;
  });
  fc.assert(property, fuzzRuns(30));
});

test.each<[string, (history: string[]) => object]>([
  ['a list of messages', (messages) => ({ messages, tools: ['lookup'] })],
  ['a prompt that changes at its start', (messages) => ({ system: words(4), messages })],
  ['one string that holds the history', (messages) => ({ prompt: messages.join('\n') })],
  ['the same message again and again', (messages) => ({ messages: messages.map(() => messages[0]) })],
])('ten times the requests take about ten times the room, with %s', (_shape, request) => {
  const history: string[] = [];
  const stored = new Map<string, number>();
  const sizes = Array.from({ length: 300 }, () => {
    history.push(words(200));
    for (const { hash, bytes } of chunksOf(toChunks(JSON.stringify(request(history))).root)) {
      stored.set(hash, bytes.length);
    }
    return [...stored.values()].reduce((sum, size) => sum + size);
  });
  // Whole requests would take a hundred times the room.
  expect(sizes[299] / sizes[29]).toBeLessThan(20);
});

test.skipIf(ON_POSTGRES)(
  'a long replay keeps its exact requests in little room, and deleting it frees that',
  async () => {
    const { server, path, turns, sent, emptyBytes, bytes } = await playLongReplay(25, 85_000);
    onTestFinished(() => server.dispose());
    for (const turn of [0, 12, 24]) {
      const { requests } = await server.api.get(`${path}/requests?arm=variant&turn=${turn}`);
      expect(requests.map(({ body }) => body)).toEqual([sent.filter(({ model }) => model === 'large')[turn]]);
    }
    expect(JSON.stringify(sent.at(-1))).toContain(turns[0].image);
    expect(bytes).toBeLessThan(JSON.stringify(sent).length / 4);

    const holdsText = () =>
      readFileSync(join(server.dataDir, 'review.db')).includes(turns[3].user.slice(0, 17));
    expect(holdsText()).toBe(true);
    await server.api.delete(path);
    expect(reviewBytes(server.dataDir)).toBeLessThan(emptyBytes + 20_000);
    expect(holdsText()).toBe(false);
  },
);

test.skipIf(ON_POSTGRES)(
  "an earlier release's requests are converted with progress, over a kill, and the file shrinks",
  async () => {
    const folder = DataFolder.at(unpackRelease('0.4.0'));
    onTestFinished(() => rmSync(folder.root, { recursive: true }));
    const old = new Sqlite(folder.reviewDb);
    const runId = old.prepare('SELECT id FROM runs').pluck().get() as string;
    const messages = Array.from({ length: 200 }, () => `${words(600)}\0\ud800`);
    const requestAt = (turn: number) => ({
      url: 'http://model',
      body: { messages: messages.slice(0, turn + 1) },
    });
    const insert = old.prepare("INSERT INTO provider_requests VALUES (NULL, ?, 'control', ?, 9, ?)");
    old.transaction(() =>
      messages.forEach((_, turn) => insert.run(runId, turn, JSON.stringify(requestAt(turn)))),
    )();
    old.close();
    const before = reviewBytes(folder.root);

    const ports = ['--port', '0', '--otlp-port', '0', '--grpc-port', '0'];
    const progress = /Upgrading .*review\.db: \d+ of \d+ requests/;
    await killCliAt(progress, ['serve', '--no-open', '--data-dir', folder.root, ...ports]);
    const killed = new Sqlite(folder.reviewDb, { readonly: true });
    expect(killed.prepare('SELECT count(*) FROM whole_requests').pluck().get()).toBeGreaterThan(0);
    killed.close();

    const stores = await openStores({ folder });
    onTestFinished(() => stores.close());
    for (const index of messages.keys()) {
      expect(await stores.runs.requests(runId, { arm: 'control', index, attempt: 9 })).toEqual([
        requestAt(index),
      ]);
    }
    const upgraded = reviewBytes(folder.root);
    expect(upgraded).toBeLessThan(before / 20);
    const lease = { name: `run:${runId}`, node: 'test', number: 1 };
    await stores.leases.take(lease, 60_000, await stores.leases.get(lease.name));
    await stores.runs.delete(runId, { ...lease, commits: 0 });
    expect(reviewBytes(folder.root)).toBeLessThan(upgraded - 1e6);
  },
);
