import { expect, test } from 'vitest';
import { MAX_COMMENTS_PER_RUN } from '../../server/review/comments.js';
import * as rules from '../../src/lib/protocol/review-rules.js';
import { comment as commentSchema } from '../../src/lib/protocol/review.js';
import { openDocument } from '../support/live.js';
import { addMember } from '../support/members.js';
import { invite } from '../support/review.js';
import { twoVoices, useReviewServer } from '../support/review-server.js';

const world = useReviewServer();

async function room() {
  const run = await world.finishedRun();
  const ana = await invite(world.server, run.id, 'reviewer', { name: 'Ana' });
  const ben = await invite(world.server, run.id, 'reviewer', { name: 'Ben Lee' });
  return { run, ana, ben, comments: `${run.path}/comments` };
}

test('a comment sits on a turn, an answer, a tool call or a range, under the name of its login', async () => {
  const { ana, comments } = await room();
  const add = async (anchor: object) =>
    commentSchema.strict().parse(await ana.post(comments, { body: 'Hm', ...anchor }));
  expect(await add({ turn: 1, author: { name: 'Owner' } })).toMatchObject({
    turn: 1,
    arm: null,
    author: { kind: 'guest', name: 'Ana' },
  });
  expect(await add({ turn: 0, arm: 'variant', toolCall: 0 })).toMatchObject({ toolCall: 0, attempt: 1 });
  expect((await add({ turn: 0, arm: 'variant', range: { start: 2, end: 7 } })).range?.quote).toBe('fancy');
  expect((await add({ turn: 0, arm: 'original', range: { start: 0, end: 5 } })).range?.quote).toBe('About');
  expect((await add({ turn: 1, range: { start: 0, end: 3 } })).range?.quote).toBe('two');
  expect(await ana.get(`${comments}?offset=1&limit=1`)).toMatchObject([{ toolCall: 0 }]);
});

test('a comment on nothing, or past a limit, is refused by name', async () => {
  const { ana, comments } = await room();
  const labels = (count: number) => Array.from({ length: count }, (_, index) => `label ${index}`);
  const quote = (length: number) => ({ start: 0, end: length, quote: 'x'.repeat(length) });
  for (const [change, key] of [
    [{ turn: 2 }, 'turn'],
    [{ turn: undefined }, 'turn'],
    [{ arm: 'third' }, 'arm'],
    [{ arm: 'control', toolCall: 1 }, 'toolCall'],
    [{ toolCall: 0 }, 'toolCall'],
    [{ arm: 'control', attempt: 2 }, 'attempt'],
    [{ range: { start: 2, end: 2 } }, 'range'],
    [{ range: { start: 0, end: 4 } }, 'range'],
    [{ range: quote(rules.MAX_QUOTE_LENGTH + 1) }, 'quote'],
    [{ body: ' ' }, 'body'],
    [{ body: 'x'.repeat(rules.MAX_COMMENT_LENGTH + 1) }, 'body'],
    [{ labels: labels(rules.MAX_LABELS + 1) }, 'labels'],
    [{ labels: ['x'.repeat(rules.MAX_LABEL_LENGTH + 1)] }, 'labels'],
  ] as const) {
    const answer = await ana.request('POST', comments, { turn: 0, body: 'Hm', ...change });
    expect(answer).toMatchObject({ status: 400, text: expect.stringContaining(key) });
  }
  await ana.post(comments, {
    turn: 0,
    body: 'x'.repeat(rules.MAX_COMMENT_LENGTH),
    range: quote(rules.MAX_QUOTE_LENGTH),
    labels: [...labels(rules.MAX_LABELS - 1), 'x'.repeat(rules.MAX_LABEL_LENGTH)],
  });
  expect(await ana.get(comments)).toHaveLength(1);
});

test(`a run holds ${MAX_COMMENTS_PER_RUN} comments`, async () => {
  const run = await world.pendingRun();
  for (let count = 0; count < MAX_COMMENTS_PER_RUN; count += 10) {
    await Promise.all(Array.from({ length: 10 }, () => run.post('comments', { turn: 0, body: 'Hm' })));
  }
  expect((await run.attempt('comments', { turn: 0, body: 'One more' })).status).toBe(409);
  expect(await world.server.api.get(`${run.path}/comments`)).toHaveLength(MAX_COMMENTS_PER_RUN);
});

test('threads are replied to, reacted to, resolved and reopened, and the run document keeps up', async () => {
  const { run, ana, ben, comments } = await room();
  const live = await openDocument(world.server.url, (await run.get()).room, ben.token);
  const root = await ana.post(comments, {
    turn: 1,
    arm: 'control',
    body: '',
    labels: ['made it up', 'made it up'],
  });
  const reply = await ben.post(comments, { turn: 0, parentId: root.id, body: 'Agreed' });
  const nested = await ana.post(comments, { parentId: reply.id, body: 'Thanks' });
  expect(root.labels).toEqual(['made it up']);
  expect([reply, nested]).toMatchObject(Array(2).fill({ parentId: root.id, turn: 1, arm: 'control' }));

  for (const person of [ana, ben, ben])
    await person.post(`${comments}/${root.id}/reactions`, { emoji: '👍' });
  expect(
    (await ana.post(`${comments}/${root.id}/reactions`, { emoji: '👍', on: false })).reactions,
  ).toMatchObject([{ emoji: '👍', people: [{ name: 'Ben Lee' }] }]);
  expect(await ben.post(`${comments}/${reply.id}/resolve`)).toMatchObject({
    id: root.id,
    resolvedBy: { name: 'Ben Lee' },
  });
  expect(await ana.post(`${comments}/${root.id}/resolve`, { resolved: false })).toMatchObject({
    resolvedAt: null,
  });

  await ana.patch('/api/me', { name: 'Ana B' });
  const listed = await ben.get(comments);
  expect(listed.map(({ author }: any) => author.name)).toEqual(['Ana B', 'Ben Lee', 'Ana B']);
  await expect.poll(() => live.run().comments).toEqual(listed);
  live.close();
});

test('only the author edits, and deleting keeps the replies', async () => {
  const { ana, ben, comments } = await room();
  const root = await ana.post(comments, { turn: 0, body: 'Frist', labels: ['too long'] });
  const reply = await ben.post(comments, { parentId: root.id, body: 'Reply' });
  const path = `${comments}/${root.id}`;
  for (const other of [ben, world.server.api]) {
    expect((await other.request('PATCH', path, { body: 'Mine now' })).status).toBe(403);
  }
  expect((await ben.request('DELETE', path)).status).toBe(403);
  expect(await ana.patch(path, { body: 'First' })).toMatchObject({
    body: 'First',
    labels: ['too long'],
    editedAt: expect.any(String),
  });

  await ana.delete(path);
  expect(await ben.get(comments)).toMatchObject([{ deleted: true, body: '', labels: [] }, { body: 'Reply' }]);
  expect((await ana.request('PATCH', path, { body: 'Back' })).status).toBe(404);
  await world.server.api.delete(`${comments}/${reply.id}`);
  expect(await ben.get(comments)).toEqual([]);
});

test("one run's path does not reach another run's comment", async () => {
  const [mine, theirs] = [await room(), await room()];
  const { id } = await theirs.ana.post(theirs.comments, { turn: 0, body: 'Private' });
  for (const [method, suffix, body] of [
    ['POST', '', { parentId: id, body: 'Hm' }],
    ['PATCH', `/${id}`, { body: 'Hm' }],
    ['DELETE', `/${id}`, undefined],
    ['POST', `/${id}/resolve`, {}],
    ['POST', `/${id}/reactions`, { emoji: '👍' }],
  ] as const) {
    expect((await mine.ana.request(method, mine.comments + suffix, body)).status).toBe(404);
  }
});

test('mentions name people in this run', async () => {
  const { run, ana, comments } = await room();
  await invite(world.server, run.id, 'viewer', { name: 'Ben' });
  await invite(world.server, (await world.pendingRun()).id, 'viewer', { name: 'Cy' });
  const body = '@ben lee and @Owner, not @Cy, @Benjamin or mail@Ana. @Ben Lee again.';
  const { mentions } = await ana.post(comments, { turn: 0, body });
  expect(mentions.map(({ name }: any) => name)).toEqual(['Ben Lee', 'Owner']);
});

test('a comment stays with the attempt that it was made on', async () => {
  world.agent.script = (turn) => {
    turn.say('Half an answer');
    throw new Error('Overloaded');
  };
  const run = await world.pendingRun();
  await run.post('start');
  await run.post('send', { turn: 0, arms: ['variant'] });
  await run.reaches({ status: 'failed' });
  const comment = (more = {}) => run.post('comments', { turn: 0, arm: 'variant', body: 'Hm', ...more });
  await comment();
  world.agent.script = twoVoices;
  await run.post('retry', { arm: 'variant', turn: 0 });
  await run.reaches({ arms: { variant: { turnIndex: 0 } } });
  await comment();
  await comment({ attempt: 1 });
  expect(await world.server.api.get(`${run.path}/comments`)).toMatchObject(
    [1, 2, 1].map((attempt) => ({ attempt })),
  );
});

test("each person's last visit is their own", async () => {
  const { run, ana, ben } = await room();
  const seen = await ana.post(`${run.path}/visit`);
  expect(Date.parse(seen.seenAt)).toBeLessThanOrEqual(Date.now());
  expect(await ana.get(`${run.path}/visit`)).toEqual(seen);
  expect(await ben.get(`${run.path}/visit`)).toEqual({ seenAt: null });
});

test('a recorded session opened as a room takes comments, but has no arms or ballot', async () => {
  const { sessionId } = await world.pendingRun();
  const { api } = world.server;
  const path = `/api/comparison-run/${(await api.post('/api/review-room', { sessionId })).runId}`;
  await api.post(`${path}/comments`, { turn: 0, arm: 'original', body: 'Rude' });
  expect(
    (await api.request('POST', `${path}/comments`, { turn: 0, arm: 'control', body: 'Hm' })).status,
  ).toBe(400);
  expect((await api.request('POST', `${path}/links`, { role: 'blind' })).status).toBe(400);
  const report = await api.get(`${path}/report`);
  expect(report).toContain('Rude');
  expect(report).not.toMatch(/Variant|Votes/);
});

test('a comment that is sent again under its key is posted once, even across a restart', async () => {
  const { ana, ben, comments } = await room();
  const comment = { turn: 0, body: 'Once', idempotencyKey: 'k' };
  const [first, second] = await Promise.all([ana.post(comments, comment), ana.post(comments, comment)]);
  expect(second).toEqual(first);
  world.server = await world.server.restart();
  expect(await ana.post(comments, { ...comment, body: 'Once, and more' })).toMatchObject({ id: first.id });
  await ben.post(comments, comment);
  await Promise.all([1, 2].map(() => ben.post(comments, { turn: 0, body: 'No key' })));
  expect((await ana.get(comments)).map(({ body }: any) => body)).toEqual([
    'Once, and more',
    'Once',
    'No key',
    'No key',
  ]);
});

test('of two people with one name, a mention reaches the one who was picked, or else both', async () => {
  const { run, ana, ben, comments } = await room();
  const namesake = await invite(world.server, run.id, 'reviewer', { name: 'ana' });
  const outsider = await invite(world.server, (await world.pendingRun()).id, 'reviewer', { name: 'Ana' });
  const [first, second, third] = await Promise.all(
    [ana, namesake, outsider].map(async (who) => (await who.get('/api/me')).id),
  );
  const idsIn = ({ mentions }: any) => mentions.map(({ id }: any) => id);

  const picked = await ben.post(comments, { turn: 0, body: '@Ana look', mentionIds: [second, third] });
  expect(idsIn(picked)).toEqual([second]);
  expect(idsIn(await ben.patch(`${comments}/${picked.id}`, { body: '@Ana look again' }))).toEqual([second]);
  expect(idsIn(await ben.post(comments, { turn: 0, body: '@Ana look' }))).toEqual([first, second]);
  expect(idsIn(await ben.post(comments, { turn: 0, body: 'No name', mentionIds: [first] }))).toEqual([]);
  const { id } = await addMember(world.server, 'member', 'Ana');
  expect(idsIn(await ben.post(comments, { turn: 0, body: '@Ana', mentionIds: [id] }))).toEqual([id]);
});

test('the run document follows deletions, and later changes still reach the right comment', async () => {
  const { run, ana, comments } = await room();
  const live = await openDocument(world.server.url, (await run.get()).room, ana.token);
  const root = await ana.post(comments, { turn: 0, body: 'Root' });
  const reply = await ana.post(comments, { parentId: root.id, body: 'Reply' });
  const last = await ana.post(comments, { turn: 1, body: 'Last' });
  for (const { id } of [root, reply]) await ana.delete(`${comments}/${id}`);
  const edited = await ana.patch(`${comments}/${last.id}`, { body: 'Only' });
  await expect.poll(() => live.run().comments).toEqual([edited]);
  live.close();
});
