import { expect, onTestFinished, test } from 'vitest';
import { socketEvents } from '../../server/live/events/event-table.js';
import { startExperiment, voteOnItems } from '../support/experiment-review.js';
import { connectDocument, openDocument, openSocket } from '../support/live.js';
import { startTestServer } from '../support/server.js';
import { gate, startTownAgent, type TownTurn } from '../support/town-agent.js';

// Everything that could name an arm holds the word "canary". Only the answers' text is meant to reach a blind reviewer.
const CONFIG = {
  hypothesis: 'canary-hypothesis',
  controlModel: 'canary-first-model',
  variants: [{ label: 'canary-label', model: 'canary-second-model', systemPrompt: 'canary-prompt' }],
};
const GIVEAWAY = /canary|control|variant|"verdict"|"tally"/i;
const SESSIONS = Array.from({ length: 8 }, (_, index) => [
  `first ${index}`,
  `second ${index}`,
  `third ${index}`,
]);

function answer(turn: TownTurn) {
  turn.think('canary-reasoning');
  turn.tool('canary_tool', { model: turn.model }, 'canary-result');
  turn.say(`A ${turn.model === 'canary-second-model' ? 'fancy' : 'plain'} answer`);
  turn.usage(10, 5);
}

test('a blind reviewer of an experiment learns no arm from any route, document or event until the reveal', async () => {
  const held = gate();
  const agent = await startTownAgent({ script: async (turn) => (await held.opened, answer(turn)) });
  const server = await startTestServer({ agentUrl: agent.url });
  onTestFinished(async () => void (await server.dispose(), await agent.stop()));
  const options = { name: 'canary-name', checks: [{ type: 'not_contains', text: 'canary-check' }] };
  const experiment = await startExperiment(server, SESSIONS, CONFIG, options);

  // The reviewer listens from before the first answer, while everyone else does all that they can.
  const ann = await experiment.invite('blind', 'Ann');
  const socket = await openSocket(server.url, ann.token);
  await socket.send('room:join', { experimentId: experiment.id });
  const review = await ann.get(`${experiment.path}/review`);
  const progress = await openDocument(server.url, review.room, ann.token);
  onTestFinished(() => void [socket.close(), progress.close()]);
  held.open();
  const { runIds, trials } = await experiment.finished();
  const runs = await Promise.all(runIds.map((id) => server.api.get(`/api/comparison-run/${id}`)));
  const notes = await openDocument(server.url, review.notesRoom, server.token);
  notes.doc.getText('decision').insert(0, 'canary-decision');
  await notes.saved();
  notes.close();
  await server.api.post(`${experiment.path}/assignments`, { personIds: [ann.id] });
  const { items } = await ann.get(`${experiment.path}/queue`);
  await voteOnItems(ann, items.slice(0, 6), 'fancy');
  const revealedAlone = `/api/comparison-run/${items[0].runId}`;
  await server.api.post(`${revealedAlone}/comments`, {
    turn: 0,
    arm: 'variant',
    body: '@Ann canary-comment',
  });
  await server.api.post(`${revealedAlone}/votes`, { turn: 0, choice: 'left', reason: 'canary-reason' });
  await server.api.post(`${revealedAlone}/reveal`);
  const presenter = await openSocket(server.url, server.token);
  for (const scope of [{ experimentId: experiment.id }, { runId: runIds[1] }]) {
    for (const name of ['room:join', 'presenter:start']) await presenter.send(name, scope);
  }
  onTestFinished(() => presenter.close());

  const sessionId = trials[0].sessionId;
  const [{ trace_id: traceId }] = await server.api.get(`/api/traces?sessionId=${sessionId}`);
  async function leaks() {
    const found = new Set<string>();
    for (const { method, path } of server.app.routes) {
      // The API's description is the same for everyone, and logging out would end the search.
      if (['/api/openapi.json', '/api/logout'].includes(path)) continue;
      for (const runId of [items[0].runId, items.at(-1).runId]) {
        const ids = { id: experiment.id, runId, sessionId, traceId };
        const url = path.replace(/:(\w+)/g, (_match, name) => ids[name] ?? 'unknown');
        for (const format of path.endsWith('/report') ? ['md', 'html', 'json', 'junit'] : ['']) {
          const query = `?sessionId=${sessionId}&experimentId=${experiment.id}${format && `&format=${format}`}`;
          const { text, headers } = await ann.request(
            method.toUpperCase(),
            url + query,
            method === 'get' ? undefined : {},
          );
          // The HTML report's fixed style sheet has a colour for each arm.
          const seen = text.replace(/<style>.*<\/style>/s, '') + [...headers.values()].join();
          if (GIVEAWAY.test(seen)) found.add(`${method} ${path} ${format}`.trim());
        }
      }
    }
    return [...found];
  }
  expect(await leaks()).toEqual([]);
  expect(await ann.get(`${experiment.path}/report?format=html`)).toContain('Turnout: 7 votes from 2 people');

  for (const room of [review.notesRoom, ...runs.flatMap((run) => [run.room, run.notesRoom])]) {
    const refused = connectDocument(server.url, room, ann.token);
    await expect(refused.synced).rejects.toThrow(/403/);
    refused.close();
  }
  const answers = [];
  for (const { name } of socketEvents) {
    expect((await socket.send(name, { runId: runIds[1] })).status, name).toBe(403);
    answers.push(await socket.send(name, { experimentId: experiment.id }));
  }
  await expect.poll(() => progress.doc.getMap('progress').get('count')).toBe(7);
  const invitation = await ann.post('/api/invitation', { token: ann.link.token });
  const heard =
    JSON.stringify([socket.received, answers, invitation, ann.joined]) + Buffer.concat(progress.received);
  expect(heard).not.toMatch(GIVEAWAY);
  // A notice for each arm's answer would show which arm is the quicker.
  expect(socket.notices.filter(({ topic }) => ['runs', 'experiments', 'sessions'].includes(topic))).toEqual(
    [],
  );

  // Neither the side nor the queue's order follows the arm or the verdict: both differ from person to person.
  const bob = await experiment.invite('blind', 'Bob');
  await server.api.delete(`${experiment.path}/assignments`);
  const dealt = async (who) => {
    const open = (await who.get(`${experiment.path}/queue`)).items.filter(
      ({ runId }) => runId !== items[0].runId,
    );
    const ballots = await Promise.all(runIds.map((id) => who.get(`/api/comparison-run/${id}/ballot`)));
    return {
      order: open.map(({ runId }) => runId),
      sides: ballots.flatMap(({ turns }) => turns.map(({ left }) => left)),
    };
  };
  const [hers, his, owners] = [await dealt(ann), await dealt(bob), await dealt(server.api)];
  expect(new Set(hers.sides).size).toBe(2);
  expect(hers.sides).not.toEqual(his.sides);
  expect(new Set([hers, his, owners].map(({ order }) => order.join())).size).toBeGreaterThan(1);

  // The same search finds the canaries once they may be seen.
  await server.api.post(`${experiment.path}/reveal`);
  expect(await leaks()).toEqual(
    expect.arrayContaining([
      'get /api/experiments/:id',
      'get /api/experiments/:id/review',
      'get /api/experiments/:id/report html',
      'get /api/comparison-run/:runId',
    ]),
  );
});
