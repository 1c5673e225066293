import { expect, test } from 'vitest';
import { startExperiment } from '../support/experiment-review.js';
import { openSocket } from '../support/live.js';
import { addKey, addMember } from '../support/members.js';
import { invite } from '../support/review.js';
import { useReviewServer } from '../support/review-server.js';
import { apiClient } from '../support/server.js';

const world = useReviewServer();
const summaryOf = async (api) =>
  (await api.get('/api/inbox')).items.map(({ kind, from, excerpt, read }) => [
    kind,
    from.name,
    excerpt,
    read,
  ]);

test('mentions and replies wait for members and guests, across a restart, until they are read', async () => {
  const run = await world.finishedRun(['<b>where</b> is it']);
  const ann = await addMember(world.server, 'member', 'Ann');
  const gus = await invite(world.server, run.id, 'reviewer', { name: 'Gus' });
  const [anns, owners] = [
    await openSocket(world.server.url, ann.token),
    await openSocket(world.server.url, world.server.token),
  ];
  const comments = `${run.path}/comments`;

  const thread = await gus.post(comments, { turn: 0, body: 'Look, @Ann and @Gus' });
  await expect.poll(() => anns.notices).toContainEqual({ topic: 'inbox', personId: ann.id });
  const reply = await ann.api.post(comments, { parentId: thread.id, body: 'Seen' });
  await world.server.api.post(comments, { parentId: thread.id, body: 'Thanks, @Ann' });
  await ann.api.patch(`${comments}/${reply.id}`, { body: 'Seen it' });
  await owners.send('room:join', { runId: run.id });
  expect(owners.notices.filter(({ topic }) => topic === 'inbox')).toEqual([]);
  [anns, owners].forEach((socket) => socket.close());

  world.server = await world.server.restart();
  expect(await summaryOf(ann.api)).toEqual([
    ['mention', 'Owner', 'Thanks, @Ann', false],
    ['mention', 'Gus', 'Look, @Ann and @Gus', false],
  ]);
  expect(await summaryOf(gus)).toEqual([
    ['reply', 'Owner', 'Thanks, @Ann', false],
    ['reply', 'Ann', 'Seen it', false],
  ]);
  const page = await gus.get('/api/inbox?limit=1&offset=1');
  expect(page).toMatchObject({
    total: 2,
    unread: 2,
    items: [{ runId: run.id, commentId: reply.id, title: '<b>where</b> is it' }],
  });

  const ids = [page.items[0].id];
  await ann.api.post('/api/inbox/read', { ids });
  expect((await gus.get('/api/inbox')).unread).toBe(2);
  await gus.post('/api/inbox/read', { ids });
  expect((await gus.get('/api/inbox')).unread).toBe(1);
  await gus.post('/api/inbox/read');
  expect(await gus.get('/api/inbox')).toMatchObject({ total: 2, unread: 0 });
  await apiClient(world.server.url, (await addKey(ann.api, 'read')).token).post(`${run.path}/visit`);
  expect((await ann.api.get('/api/inbox')).unread).toBe(2);
  await ann.api.post(`${run.path}/visit`);
  await expect.poll(() => ann.api.get('/api/inbox')).toMatchObject({ total: 2, unread: 0 });
});

test('an item goes with its comment, its run, or the right to see it, and stays with a guest who signs up', async () => {
  const [run, other] = [await world.finishedRun(['secret']), await world.finishedRun(['other'])];
  const kim = await invite(world.server, run.id, 'reviewer', { name: 'Kim' });
  await invite(world.server, other.id, 'viewer', { as: kim });
  const mention = (where: typeof run, body: string) =>
    world.server.api.post(`${where.path}/comments`, { turn: 0, body });
  const excerpts = async (api) => (await summaryOf(api)).map(([, , excerpt]) => excerpt);

  const withReply = await mention(run, '@Kim deleted');
  await kim.post(`${run.path}/comments`, { parentId: withReply.id, body: 'ok' });
  await mention(run, '@Kim hidden');
  await mention(other, '@Kim kept');
  await world.server.api.delete(`${run.path}/comments/${withReply.id}`);
  expect(await excerpts(kim)).toEqual(['@Kim kept', '@Kim hidden']);

  await invite(world.server, run.id, 'blind', { as: kim });
  await world.server.api.delete(`/api/links/${kim.link.id}`);
  expect(await kim.get('/api/inbox')).toMatchObject({
    total: 1,
    unread: 1,
    items: [{ excerpt: '@Kim kept' }],
  });
  expect(await kim.get('/api/joined')).toMatchObject({
    experiments: [],
    runs: [
      { id: other.id, title: 'other', role: 'viewer' },
      { id: run.id, title: null, role: 'blind' },
    ],
  });

  const member = await addMember(world.server, 'member', 'Kim', kim);
  await world.server.api.delete(other.path);
  expect(await excerpts(member.api)).toEqual(['@Kim hidden']);
});

test('an assigned review is one item, which does not tell a blind reviewer what changed', async () => {
  const config = { dimensions: ['model'], variantModel: 'other-model', hypothesis: 'Canary is kinder' };
  const experiment = await startExperiment(
    world.server,
    [
      ['a', 'b'],
      ['c', 'd'],
    ],
    config,
    { repeats: 1 },
  );
  await experiment.finished();
  const [blind, sighted] = [await experiment.invite('blind'), await experiment.invite('reviewer')];
  await world.server.api.patch(`${experiment.path}/review`, { votesPerTurn: 1 });
  await world.server.api.post(`${experiment.path}/assignments`, { personIds: [blind.id, sighted.id] });

  const item = { kind: 'assignment', experimentId: experiment.id, count: 2, from: { name: 'Owner' } };
  await expect
    .poll(() => blind.get('/api/inbox'))
    .toMatchObject({ unread: 1, items: [{ ...item, title: null }] });
  expect((await sighted.get('/api/inbox')).items).toMatchObject([{ ...item, title: 'Canary is kinder' }]);
  expect(await blind.get('/api/joined')).toMatchObject({
    runs: [],
    experiments: [{ id: experiment.id, title: null }],
  });
  expect((await sighted.get('/api/joined')).experiments).toMatchObject([
    { title: 'Canary is kinder', role: 'reviewer' },
  ]);

  await sighted.post('/api/inbox/read', { experimentId: 'another' });
  await blind.post('/api/inbox/read', { experimentId: experiment.id });
  expect([(await sighted.get('/api/inbox')).unread, (await blind.get('/api/inbox')).unread]).toEqual([1, 0]);

  await world.server.api.delete(`${experiment.path}/assignments?personId=${blind.id}`);
  await expect.poll(() => blind.get('/api/inbox')).toMatchObject({ total: 0 });
});
