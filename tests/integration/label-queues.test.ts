import { expect, onTestFinished, test } from 'vitest';
import { labelQueue, labelQueueItem } from '../../src/lib/protocol/label-queues.js';
import { addMember } from '../support/members.js';
import { sendSpans, sessionsWith, turnSpan } from '../support/scores.js';
import { startTestServer } from '../support/server.js';

test('a queue deals each session to as many people as asked, and keeps their answers as scores', async () => {
  let server = await startTestServer();
  onTestFinished(() => server.dispose());
  const sessionIds = ['a', 'b', 'c', 'd'];
  await sendSpans(server, ...sessionIds.map((id) => turnSpan(id)));
  const [ana, ben] = [await addMember(server, 'member', 'Ana'), await addMember(server, 'member', 'Ben')];
  const rubric = [
    { name: 'solved', choices: [true, false] },
    { name: 'tone', per: 'turn', choices: ['fine', 'rude'] },
  ];
  const create = (changes: object) =>
    ana.api.request('POST', '/api/label-queues', { name: 'Week 1', sessionIds, rubric, ...changes });
  expect((await create({ sessionIds: ['nobody'] })).body.error).toContain('nobody');
  expect((await create({ rubric: [rubric[0], rubric[0]] })).body.error).toContain('same name');
  const path = `/api/label-queues/${(await create({})).body.id}`;

  const next = async (who, step = {}) => (await who.api.post(`${path}/next`, step)).sessionId;
  async function finish(who, sessionId: string, value: boolean) {
    await who.api.put('/api/labels', { targets: [{ sessionId }], name: 'solved', value });
    return next(who, { finished: sessionId });
  }
  expect((await Promise.all([next(ana), next(ben)])).sort()).toEqual(['a', 'b']);
  await ben.api.put(`${path}/place`, { sessionId: null });
  expect([await next(ana), await next(ben)]).toEqual(['a', 'b']);
  const { people } = labelQueue.strict().parse(await ben.api.get(path));
  expect(people.map(({ person, openSessionId }) => `${person.name} ${openSessionId}`).sort()).toEqual([
    'Ana a',
    'Ben b',
  ]);

  expect((await ana.api.request('POST', `${path}/next`, { finished: 'a' })).body.error).toBe(
    'Answer “solved” first.',
  );
  expect((await ana.api.request('POST', `${path}/next`, { skipped: 'z' })).status).toBe(404);
  await server.api.delete('/api/session?sessionId=d');
  expect(await next(ana, { skipped: 'a' })).toBe('c');
  expect(await finish(ana, 'c', false)).toBe('a');
  expect(await finish(ana, 'a', true)).toBeNull();
  expect(await finish(ben, 'b', false)).toBeNull();

  server = await server.restart();
  expect(await server.api.get('/api/label-queues')).toMatchObject([{ sessionCount: 4, doneCount: 3 }]);
  expect(labelQueueItem.array().parse(await server.api.get(`${path}/items?offset=2`))).toMatchObject([
    {
      firstMessage: 'Question 1 of c',
      finishedBy: [{ name: 'Ana' }],
      answers: [{ name: 'solved', value: false }],
    },
    { sessionId: 'd', exists: false, finishedBy: [] },
  ]);
  expect(await ana.api.patch(path, { reviewsPerSession: 2 })).toMatchObject({ name: 'Week 1', doneCount: 0 });
  expect([await next(ana), await next(ben)]).toEqual(['b', 'a']);

  await ana.api.delete(path);
  expect((await ana.api.request('GET', path)).status).toBe(404);
  expect(await sessionsWith(server.api, 'solved=false')).toEqual(['b', 'c']);
});
