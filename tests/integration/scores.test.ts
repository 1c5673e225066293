import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MAX_SCORE_COMMENT_LENGTH, MAX_SCORES_AT_ONCE } from '../../src/lib/protocol/score-rules.js';
import { score, scoreOverview } from '../../src/lib/protocol/scores.js';
import { Sqlite } from '../../server/store/sqlite/database.js';
import { unpackRelease } from '../releases/releases.js';
import { storedText } from '../support/database.js';
import { openSocket } from '../support/live.js';
import { addKey, addMember } from '../support/members.js';
import { invite } from '../support/review.js';
import { useReviewServer } from '../support/review-server.js';
import { hex, sendSpans, sessionsWith, turnIds, turnSpan } from '../support/scores.js';
import { apiClient, startTestServer } from '../support/server.js';

const world = useReviewServer({ settings: { redact: { patterns: ['sk-[a-z0-9]{8}'] } } });
const post = (body: unknown) => world.server.api.post('/api/scores', body);
const scoresOf = (sessionId: string) => world.server.api.get(`/api/scores?sessionId=${sessionId}`);
const matching = (...expressions: string[]) => sessionsWith(world.server.api, ...expressions);

test('a score waits for its session or trace, keeps its type, and is not doubled by a resend', async () => {
  const { traceId } = turnIds('early', 1);
  const sent = [
    { sessionId: 'early', name: 'early', value: 0.25, comment: 'Slow' },
    { traceId: traceId.toUpperCase(), name: 'early ok', value: false },
    { traceId, name: 'early mood', value: '1' },
  ];
  const ids = [];
  for (const body of [...sent, ...sent]) ids.push((await post(body)).id);
  expect(ids.slice(3)).toEqual(ids.slice(0, 3));
  expect(await scoresOf('early')).toHaveLength(1);
  expect(await matching('early<1')).toEqual([]);

  await sendSpans(world.server, turnSpan('early'), turnSpan('early', 1));
  const scores = score
    .strict()
    .array()
    .parse(await scoresOf('early'));
  expect(scores).toMatchObject([
    { id: ids[0], value: 0.25, comment: 'Slow', source: 'api', author: { kind: 'owner' }, traceId: null },
    { value: false, traceId, sessionId: 'early' },
    { value: '1' },
  ]);
  expect(await world.server.api.get(`/api/scores?traceId=${traceId}&name=early ok`)).toEqual([scores[1]]);
  expect(await matching('early<1', 'early ok=false', 'early ok<1', 'early mood=1')).toEqual(['early']);
  expect(await matching('early mood<2')).toEqual([]);

  await post({ traceId, name: 'thumb', value: 'down', key: 'message 7', comment: 'No' });
  await post({ traceId, name: 'thumb', value: 'up', key: 'message 7' });
  expect((await scoresOf('early')).slice(3)).toMatchObject([{ value: 'up', comment: null }]);
});

test('a bad score is refused by name, and the rest of its batch is kept', async () => {
  const good = { sessionId: 'batch', name: 'good', value: 1 };
  const bad = [
    [
      { ...good, name: 'listed', value: [1] },
      /"listed".*value must be a finite number, a boolean, or a label/,
    ],
    [{ ...good, name: 'blank', value: ' ' }, /"blank".*value must/],
    [{ name: 'lost', value: 1 }, /"lost".*needs a sessionId or a traceId/],
    [{ name: 'short', value: 1, traceId: 'abc' }, /"short".*traceId must be 32 hex digits/],
    [
      { ...good, name: 'wordy', comment: 'x'.repeat(MAX_SCORE_COMMENT_LENGTH + 1) },
      /"wordy".*comment must be at most/,
    ],
    [{ ...good, name: '' }, /without a name.*name must not be empty/],
    [7, /without a name.*must be an object/],
  ] as const;
  const { api } = world.server;
  const receipt = await api.post('/api/scores/batch', { scores: [...bad.map(([item]) => item), good] });
  expect(receipt.refused.map(({ reason }) => reason)).toEqual(
    bad.map(([, reason]) => expect.stringMatching(reason)),
  );
  expect(await scoresOf('batch')).toMatchObject([{ id: receipt.ids.at(-1) }]);
  expect(await api.request('POST', '/api/scores', bad[0][0])).toMatchObject({
    status: 400,
    body: { error: receipt.refused[0].reason },
  });
  const tooMany = { scores: Array(MAX_SCORES_AT_ONCE + 1).fill(good) };
  expect((await api.request('POST', '/api/scores/batch', tooMany)).status).toBe(400);
});

test('filters, columns, sorting, counts and charts follow the scores', async () => {
  const { api } = world.server;
  const ids = ['q0', 'q1', 'q2', 'q3'];
  await sendSpans(
    world.server,
    ...ids.map((id, day) => turnSpan(id, 0, { day: day * 10, more: { 'user.id': 'q' } })),
  );
  for (const [at, value] of [0, 0.5, 1].entries()) await post({ sessionId: ids[at], name: 'q', value });
  const hostile = `k=5'; --`;
  await post({ ...turnIds('q0'), name: hostile, value: 'a<b=c' });

  expect(await matching('q<0.5')).toEqual(['q0']);
  expect(await matching('q <= .5')).toEqual(['q0', 'q1']);
  expect(await matching('q>0', 'q<1')).toEqual(['q1']);
  expect(await matching('q>=1')).toEqual(['q2']);
  expect(await matching('q=1.0')).toEqual(['q2']);
  expect(await matching(`${JSON.stringify(hostile)}=a<b=c`)).toEqual(['q0']);
  for (const bad of ['q', 'q<', 'q<<1', 'q<high', '=1', 'q>1e999']) {
    const answer = await api.request('GET', `/api/sessions?score=${encodeURIComponent(bad)}`);
    expect([answer.status, answer.body.error]).toEqual([400, expect.stringContaining(`not "${bad}"`)]);
  }

  const sorted = await api.get('/api/sessions?user=q&sortScore=q&order=desc');
  expect(sorted.map((row) => row.session_id)).toEqual(['q2', 'q1', 'q0', 'q3']);
  expect(sorted.map((row) => row.scores?.length)).toEqual([1, 1, 2, undefined]);
  expect(await api.get(`/api/sessions?user=q&sortScore=${encodeURIComponent(hostile)}`)).toHaveLength(4);

  const counts = async () => [
    (await api.get('/api/session-facets?score=q<1')).total,
    (await api.get('/api/overview?score=q<1')).all.totals.sessions,
  ];
  expect(await counts()).toEqual([2, 2]);
  await post({ ...turnIds('q3'), name: 'q', value: 0.75 });
  expect(await counts()).toEqual([3, 3]);

  const exported = (query: string) => api.get(`/api/export?${query}`);
  expect(await exported('score=q>=1')).toEqual(await exported('sessionId=q2'));
  expect(await exported('score=q<1&sessionId=q1&sessionId=q2')).toEqual(await exported('sessionId=q1'));
  expect(await exported('score=q>1')).toBe('');

  const chart = scoreOverview.parse(await api.get('/api/score-overview?user=q'));
  expect(chart.bucketStarts).toEqual((await api.get('/api/overview?user=q')).bucketStarts);
  expect(chart.scores[0]).toMatchObject({ name: 'q', count: 4, mean: 0.5625 });
  expect(chart.scores[0]!.buckets.flatMap(({ mean }) => mean ?? [])).toEqual([0, 0.5, 1, 0.75]);
  expect(chart.scores[1]!.labels).toEqual([{ value: 'a<b=c', count: 1 }]);
  expect(await api.get('/api/score-names')).toContainEqual({ name: 'q', count: 4, mean: 0.5625, labels: [] });
});

test('in a trace with two sessions, a score on a span belongs to the session of that span', async () => {
  const traceId = hex('shared');
  await sendSpans(world.server, turnSpan('left', 0, { traceId }), turnSpan('right', 0, { traceId }));
  await post({ traceId, spanId: turnIds('left').spanId, name: 'shared', value: 'span' });
  await post({ traceId, sessionId: 'right', name: 'shared', value: 'named' });
  await post({ traceId, name: 'shared', value: 'trace' });
  expect(await matching('shared=span')).toEqual(['left']);
  expect(await matching('shared=named')).toEqual(['right']);
  expect(await matching('shared=trace')).toEqual(['left', 'right']);
  expect((await scoresOf('left')).map(({ value }) => value)).toEqual(['span', 'trace']);
});

test('each person has their own labels, which others see at once and only an admin may delete', async () => {
  const { server } = world;
  const [ana, ben] = [await addMember(server, 'member', 'Ana'), await addMember(server, 'member', 'Ben')];
  await sendSpans(server, turnSpan('l1'), turnSpan('l2'));
  const { socket, notices } = await openSocket(server.url, ben.token);
  onTestFinished(() => void socket.close());

  const targets = [{ sessionId: 'l1' }, { sessionId: 'l2' }];
  const label = (who, body: object) => who.api.put('/api/labels', { targets, name: 'tone', ...body });
  expect(await label(ana, { value: 'rude', comment: 'Curt' })).toEqual({ count: 2 });
  await vi.waitFor(() => expect(notices).toContainEqual({ topic: 'scores' }));
  await label(ana, { value: 'fine' });
  await label(ben, { value: 'rude', targets: [{ sessionId: 'l1', traceId: turnIds('l1').traceId }] });
  const [anas, bens] = await scoresOf('l1');
  expect(anas).toMatchObject({ value: 'fine', comment: 'Curt', source: 'person', author: { name: 'Ana' } });
  expect(await matching('tone=rude')).toEqual(['l1']);

  expect((await ana.api.request('DELETE', `/api/scores/${bens.id}`)).status).toBe(403);
  await server.api.delete(`/api/scores/${bens.id}`);
  expect(await label(ben, { value: 'fine', on: false })).toEqual({ count: 0 });
  expect(await label(ana, { value: 'fine', on: false })).toEqual({ count: 2 });

  for (const value of ['rambling', 'off topic']) await label(ana, { name: 'label', value });
  await label(ana, { name: 'label', value: 'rambling', on: false });
  expect((await scoresOf('l2')).map(({ value }) => value)).toEqual(['off topic']);

  const key = apiClient(server.url, (await addKey(ben.api, 'ingest')).token);
  await key.post('/api/scores', { sessionId: 'l2', name: 'keyed', value: 1 });
  expect((await scoresOf('l2'))[1]).toMatchObject({ source: 'api', author: { name: 'Ben' } });
});

test("a comment's labels find its session, by filter and by search, for as long as the comment has them", async () => {
  const { api } = world.server;
  const run = await world.finishedRun();
  const guest = await invite(world.server, run.id, 'reviewer', { name: 'Gus' });
  const found = async (q: string) => [
    (await api.get(`/api/sessions?q=${q}`)).length,
    (await api.get(`/api/session-facets?q=${q}`)).total,
  ];
  expect(await found('wrong tool')).toEqual([0, 0]);
  const path = `${run.path}/comments`;
  const comment = await guest.post(path, {
    turn: 0,
    arm: 'variant',
    body: '',
    labels: ['Wrong tool', 'too long'],
  });
  expect(await matching('label=Wrong tool')).toEqual([run.sessionId]);
  expect(await found('wrong tool')).toEqual([1, 1]);
  const [first] = await scoresOf(run.sessionId);
  expect(first).toMatchObject({
    source: 'comment',
    author: { name: 'Gus' },
    from: { runId: run.id, commentId: comment.id, arm: 'variant' },
  });
  expect((await api.request('DELETE', `/api/scores/${first.id}`)).status).toBe(409);

  await guest.patch(`${path}/${comment.id}`, { labels: ['too long'] });
  expect(await found('wrong tool')).toEqual([0, 0]);
  await guest.delete(`${path}/${comment.id}`);
  expect(await scoresOf(run.sessionId)).toEqual([]);
  await guest.post(path, { turn: 0, body: '', labels: ['too long'] });
  await api.delete(run.path);
  expect(await scoresOf(run.sessionId)).toEqual([]);
});

test('secrets are redacted, and deleting a session erases its scores from the files', async () => {
  const { server } = world;
  const onDisk = async (text: string) => (await storedText(server.dataDir, /\.db(-wal)?$/)).includes(text);
  await sendSpans(server, turnSpan('private'));
  await post({
    ...turnIds('private'),
    name: 'n sk-aaaa1111',
    value: 'sk-aaaa1111',
    comment: 'My street, sk-aaaa1111',
  });
  expect(await scoresOf('private')).toMatchObject([
    { name: 'n [REDACTED]', value: '[REDACTED]', comment: 'My street, [REDACTED]' },
  ]);
  expect([await onDisk('sk-aaaa1111'), await onDisk('My street')]).toEqual([false, true]);
  await sendSpans(server, turnSpan('sk-bbbb2222'), turnSpan('sk-cccc3333'));
  await post({ sessionId: 'sk-bbbb2222', name: 'hashed', value: 1 });
  expect(await matching('hashed=1')).toEqual([expect.stringContaining('[REDACTED:')]);
  await server.api.delete('/api/session?sessionId=private');
  expect(await onDisk('My street')).toBe(false);
});

test('scores outlive a reset and a restart, and return with their session', async () => {
  let server = await startTestServer();
  onTestFinished(() => server.dispose());
  await sendSpans(server, turnSpan('kept'));
  await server.api.post('/api/scores', { sessionId: 'kept', name: 'reward', value: 0 });
  await server.api.post('/api/scores', { ...turnIds('kept'), name: 'feedback', value: 'down' });
  await server.api.post('/api/reset-database');
  server = await server.restart();
  expect(await server.api.get('/api/scores')).toHaveLength(2);
  await sendSpans(server, turnSpan('kept'));
  expect(await sessionsWith(server.api, 'reward<1', 'feedback=down')).toEqual(['kept']);
});

test('the labels of comments written before there were scores are found too', async () => {
  const dataDir = unpackRelease('0.3.0');
  const db = new Sqlite(join(dataDir, 'review.db'));
  db.exec(`UPDATE comments SET content = json_set(content, '$.labels', json('["made it up"]'))`);
  db.close();
  const server = await startTestServer({ dataDir });
  onTestFinished(() => server.dispose());
  expect(await sessionsWith(server.api, 'label=made it up')).toHaveLength(1);
});
