import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { BAD_REFUNDS } from '../../../server/example/conversations.js';
import { ON_POSTGRES } from '../../support/database.js';
import { useAnalysisServer } from '../../support/analysis.js';
import { startProcess } from '../../support/process.js';
import { recordSession } from '../../support/recording.js';
import { scratchFolder, startTestServer } from '../../support/server.js';
import { batchOf, conversation } from '../../support/telemetry-records.js';

const world = useAnalysisServer();
beforeEach(() => world.server.api.post('/api/reset-database'));

const find = (id: string, query = '', server: any = world.server) =>
  server.api.get(`/api/session-analyses/${id}/similar${query}`);
const nearest = async (...args: Parameters<typeof find>) =>
  (await find(...args)).similar.map((row) => row.session_id);
const analyze = (id: string) => world.server.api.post(`/api/analyze-session/${id}`);
const say = (id: string, ...texts: string[]) =>
  world.record(
    id,
    texts.map((user) => ({ user, answer: '…' })),
  );

test('look-alikes follow sessions as they arrive, grow and go, with no analysis', async () => {
  await say('parcel', 'my parcel is lost somewhere');
  expect(await find('parcel')).toEqual({ similar: [], usedVectors: false });
  await say('late', 'my delivery is late');
  await say('password', 'reset password please');
  expect(await nearest('parcel')).toEqual(['late']);
  await say('password', 'reset password please', 'also my parcel is lost somewhere');
  expect(await nearest('parcel')).toEqual(['password', 'late']);
  expect(await nearest('parcel', '?limit=1&offset=1')).toEqual(['late']);

  await world.server.api.delete('/api/session?sessionId=password');
  await say('newcomer', 'opening hours');
  expect(await nearest('parcel')).toEqual(['late']);
  expect((await world.server.api.request('GET', '/api/session-analyses/password/similar')).status).toBe(404);
});

test('the same conversation scores 1, whatever its id', async () => {
  await say('..', 'where is my order');
  await say('twin', 'Where is my ORDER?');
  const { similar } = await world.server.api.get('/api/similar-sessions?sessionId=..');
  expect(similar).toMatchObject([{ session_id: 'twin', score: 1, first_message: 'Where is my ORDER?' }]);
});

test('tool use counts, and so do scripts without spaces', async () => {
  const calling = (id: string, name: string) =>
    world.record(id, [{ user: 'do it', tool: { name, result: 'ok' } }]);
  await calling('first', 'refund');
  await calling('second', 'refund');
  await calling('other', 'track');
  expect(await nearest('first')).toEqual(['second', 'other']);
  await say('返金', '注文を返金してください');
  await say('refund', '返金をお願いします');
  await say('weather', '明日の天気');
  expect(await nearest('refund')).toEqual(['返金']);
});

test('replays are never look-alikes, whenever they are marked, but have their own', async () => {
  const { telemetry } = world.server.app;
  await telemetry.markAsReplay('early');
  for (const id of ['source', 'early', 'late']) await say(id, 'refund my tent');
  await telemetry.markAsReplay('late');
  expect(await nearest('source')).toEqual([]);
  expect(await nearest('early')).toEqual(['source']);
});

test('an old look-alike is found among more sessions than are sampled or looked up', async () => {
  await say('old', 'please help with my leaking kayak');
  const crowd = Array.from({ length: 700 }, (_, n) =>
    conversation(`crowd-${n}`, [`please help with my order ${n}`]),
  );
  await world.server.app.telemetry.write(batchOf(...crowd));
  await say('new', 'please help, my kayak is leaking');
  expect(await nearest('new', '?limit=1')).toEqual(['old']);
});

const MEANINGS = {
  'money back': [1, 0.1, 0.5],
  reimburse: [1, 0, 0.5],
  'money for parking': [0, 1, 0.5],
  weather: [0, 0.8, 0.6],
};

test('with an embedding model, analysed sessions are also found by meaning', async () => {
  await world.configure({ embeddingModel: 'local/embed' });
  world.models.embed = (text) => MEANINGS[text.split('\n')[0]];
  const sessionIds = ['back', 'reimburse', 'parking', 'weather'];
  for (const [at, text] of Object.keys(MEANINGS).entries()) await say(sessionIds[at], text);
  expect(await nearest('back')).toEqual(['parking']);
  expect(world.models.embedded).toEqual([]);

  await world.server.api.post('/api/analyze-all-sessions', { sessionIds });
  expect((await find('back')).usedVectors).toBe(true);
  expect((await nearest('back')).slice(0, 2)).toEqual(['reimburse', 'parking']);
  await analyze('back');
  expect(world.models.embedded).toHaveLength(4);

  await world.configure({ embeddingModel: 'local/small' });
  expect(await nearest('back')).toEqual(['parking']);
  await world.configure({ embeddingModel: 'local/embed' });
  await world.server.api.delete('/api/session?sessionId=reimburse');
  expect(await nearest('back')).not.toContain('reimburse');
});

test.each([
  ['a model that no provider has', 'elsewhere/embed', [1], /No provider offers/],
  ['an answer that is no vector', 'local/embed', ['one'], /local\/embed/],
  ['a vector of zeros', 'local/embed', [0, 0], /empty/],
])('%s fails neither the analysis nor the search', async (_what, embeddingModel, vector, message) => {
  await world.configure({ embeddingModel });
  world.models.embed = () => vector as number[];
  await say('one', 'lost parcel');
  await say('two', 'lost keys');
  expect(await analyze('one')).toMatchObject({
    method: 'rules',
    embeddingError: expect.stringMatching(message),
  });
  expect(await nearest('one')).toEqual(['two']);
});

test("the user's words are embedded in pieces that a small model takes, and the opening counts most", async () => {
  await world.configure({ embeddingModel: 'local/embed' });
  world.models.embed = (text) => (/[α😀]/u.test(text) ? [1, 0] : [0, 5]);
  await say('mixed', `${'😀'.repeat(125)}${'b'.repeat(500)}`);
  await say('opening', 'α');
  await say('ending', 'c');
  await say('long', 'é'.repeat(100_000));
  for (const id of ['mixed', 'opening', 'ending']) await analyze(id);
  expect(world.models.embedded.flat()).toEqual(['😀'.repeat(125), 'b'.repeat(500), 'α', 'c']);
  expect(await nearest('mixed', '?limit=1')).toEqual(['opening']);
  await analyze('long');
  expect(world.models.embedded.at(-1)).toEqual(Array(8).fill('é'.repeat(250)));
});

test('vectors of different lengths are not compared', async () => {
  await world.configure({ embeddingModel: 'local/embed' });
  world.models.embed = (text) => (text.includes('parcel') ? [1, 2] : [1, 2, 3]);
  for (const thing of ['parcel', 'keys']) await say(thing, `lost ${thing}`).then(() => analyze(thing));
  expect(await find('parcel')).toMatchObject({ similar: [{ session_id: 'keys' }], usedVectors: false });
});

test.skipIf(ON_POSTGRES)('where sqlite-vec has no build, text alone is used', async () => {
  const dataDir = scratchFolder();
  const settings = { providers: [world.models.provider()], analysis: { embeddingModel: 'local/embed' } };
  writeFileSync(join(dataDir, 'settings.json'), JSON.stringify(settings));
  const preload = join(dataDir, 'without-vec.cjs');
  writeFileSync(
    preload,
    `const Module = require('node:module'), load = Module._load;
     Module._load = (name, ...rest) => { if (name === 'sqlite-vec') throw new Error('Unsupported platform'); return load(name, ...rest); };`,
  );
  const server = await startProcess({
    dataDir,
    env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` },
  });
  onTestFinished(() => server.kill().then(() => rmSync(dataDir, { recursive: true, force: true })));
  world.models.embed = () => [1, 2];
  for (const id of ['one', 'two']) await recordSession(server, id, ['lost parcel']);
  await server.api.post('/api/analyze-all-sessions', { sessionIds: ['one', 'two'] });
  expect(world.models.embedded).toHaveLength(2);
  expect(await find('one', '', server)).toMatchObject({
    similar: [{ session_id: 'two' }],
    usedVectors: false,
  });
});

test("the demo's bad refunds are the bad session's nearest", async () => {
  const demo = await startTestServer({ demo: true, paceMs: 0 });
  onTestFinished(() => demo.dispose());
  const [bad, ...alike] = BAD_REFUNDS.map(({ sessionId }) => sessionId);
  await expect
    .poll(async () => (await nearest(bad, `?limit=${alike.length}`, demo)).sort())
    .toEqual(alike.sort());
});
