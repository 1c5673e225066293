import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { ON_POSTGRES } from '../support/database.js';
import { startExperiment, voteOnItems } from '../support/experiment-review.js';
import { connectDocument, openDocument, openSocket } from '../support/live.js';
import { startModelServer } from '../support/model-server.js';
import { invite } from '../support/review.js';
import { liking } from '../support/scripted-analyst.js';
import { startTestServer } from '../support/server.js';
import { gate, startTownAgent, type TownTurn } from '../support/town-agent.js';

const CONFIG = { dimensions: ['model'], variantModel: 'other-model' };

/** The arms answer "same" alike, differ on "act" only in a tool's arguments, and otherwise differ in their text. */
function voices(turn: TownTurn) {
  const isVariant = Boolean(turn.session.overrides.model);
  if (turn.text === 'act') turn.tool('refund', { amount: isVariant ? 5 : 50 }, 'done');
  turn.say(
    ['same', 'act'].includes(turn.text)
      ? 'Done.'
      : `A ${isVariant ? 'fancy' : 'plain'} answer to ${turn.text}`,
  );
}

let agent, server;
beforeAll(async () => {
  agent = await startTownAgent();
  server = await startTestServer({ agentUrl: agent.url });
});
beforeEach(() => void (agent.script = voices));
afterAll(async () => {
  await server.dispose();
  await agent.stop();
});

const sessions = (count: number, turns = ['hello']) => Array.from({ length: count }, () => turns);
const statusOf = async (who, path: string, method = 'GET') => (await who.request(method, path)).status;
const queueOf = async (who, { path }) => (await who.get(`${path}/queue`)).items;
const keys = (items) => items.map(({ runId, turn }) => `${runId}/${turn}`).sort();

async function progressOf(who: { get; token }, { path }) {
  const document = await openDocument(server.url, (await who.get(`${path}/review`)).room, who.token);
  onTestFinished(() => document.close());
  return { ...document, read: (): any => document.doc.getMap('progress').toJSON() };
}

test('one link opens the experiment and all its runs, later ones too, until it is revoked', async () => {
  const held = gate();
  agent.script = async (turn) => (await held.opened, voices(turn));
  const experiment = await startExperiment(server, sessions(3), CONFIG, { concurrency: 1 });
  const other = await startExperiment(server, sessions(1), CONFIG);
  const ann = await experiment.invite('reviewer');
  expect(ann.joined).toMatchObject({ role: 'reviewer', experimentId: experiment.id, runId: null });
  const socket = await openSocket(server.url, ann.token);
  expect((await ann.get(experiment.path)).runIds.length).toBeLessThan(3);
  held.open();

  const { runIds } = await experiment.finished();
  const last = `/api/comparison-run/${runIds[2]}`;
  expect(await ann.get(`${last}/access`)).toMatchObject({ role: 'reviewer' });
  await ann.post(`${last}/comments`, { turn: 0, body: 'Seen' });
  await ann.get(`/api/session?sessionId=${experiment.sessionIds[2]}`);
  expect(await socket.send('room:join', { runId: runIds[2] })).toEqual({ success: true });
  expect(socket.notices).toContainEqual({ topic: 'experiments', id: experiment.id });
  expect(socket.notices).not.toContainEqual({ topic: 'experiments', id: other.id });

  const [foreign] = (await other.finished()).runIds;
  for (const path of [
    other.path,
    `${other.path}/queue`,
    `/api/comparison-run/${foreign}`,
    `${experiment.path}/links`,
  ])
    expect(await statusOf(ann, path), path).toBe(403);
  expect(await statusOf(ann, `${experiment.path}/reveal`, 'POST')).toBe(403);
  const runGuest = await invite(server, runIds[0], 'driver');
  expect(await statusOf(runGuest, `${experiment.path}/review`)).toBe(403);

  const { room, notesRoom } = await ann.get(`${experiment.path}/review`);
  const documents = await Promise.all(
    [room, notesRoom, (await ann.get(last)).room].map((name) => openDocument(server.url, name, ann.token)),
  );
  expect((await server.api.get(`${experiment.path}/links`)).links).toMatchObject([
    { people: [{ id: ann.id }] },
  ]);
  await server.api.delete(`/api/links/${ann.link.id}`);
  expect(await Promise.all(documents.map(({ closed }) => closed))).toEqual([4403, 4403, 4403]);
  documents.forEach((document) => document.close());
  await socket.closed;
  expect([await statusOf(ann, experiment.path), await statusOf(ann, last)]).toEqual([401, 401]);
});

test('a link ends when it expires, or when its experiment is deleted', async () => {
  const experiment = await startExperiment(server, sessions(1), CONFIG);
  const [runId] = (await experiment.finished()).runIds;
  const lasting = await experiment.invite('viewer');
  const second = await progressOf(lasting, experiment);
  const brief = await experiment.invite('blind', 'Bo', Date.now() + 3000);
  const first = await progressOf(brief, experiment);
  expect(await first.closed).toBe(4403);
  expect(await statusOf(brief, `/api/comparison-run/${runId}/ballot`)).toBe(401);

  await server.api.delete(experiment.path);
  expect([4403, 4404]).toContain(await second.closed);
  expect(await statusOf(lasting, `/api/comparison-run/${runId}`)).toBe(401);
  expect(await statusOf(server.api, `${experiment.path}/queue`)).toBe(404);
});

test('the queue holds the turns that differ, and stops dealing a turn once it has its votes', async () => {
  const experiment = await startExperiment(server, [['hello', 'same', 'act'], ['same'], ['bye']], CONFIG);
  const { runIds } = await experiment.finished();
  const [ann, bob, cy] = [
    await experiment.invite('blind', 'Ann'),
    await experiment.invite('blind', 'Bob'),
    await experiment.invite('blind', 'Cy'),
  ];
  const progress = await progressOf(cy, experiment);
  const differing = [`${runIds[0]}/0`, `${runIds[0]}/2`, `${runIds[2]}/0`].sort();
  expect(keys(await queueOf(ann, experiment))).toEqual(differing);
  expect(progress.read()).toMatchObject({ turnCount: 3, toolOnlyCount: 1, count: 0, playing: false });

  const first = [{ runId: runIds[0], turn: 0 }];
  await voteOnItems(ann, first, 'fancy');
  expect((await queueOf(ann, experiment)).filter(({ done }) => done)).toEqual([{ ...first[0], done: true }]);
  expect((await queueOf(bob, experiment)).map(({ done }) => done)).toEqual([false, false, false]);

  await server.api.patch(`${experiment.path}/review`, { votesPerTurn: 2, toolCalls: true });
  await voteOnItems(bob, first, 'plain');
  expect(keys(await queueOf(cy, experiment))).toEqual(differing.filter((key) => key !== `${runIds[0]}/0`));
  const { leftCalls, rightCalls } = (await cy.get(`/api/comparison-run/${runIds[0]}/ballot`)).turns[2];
  expect([leftCalls[0].input, rightCalls[0].input]).toEqual(
    expect.arrayContaining([{ amount: 5 }, { amount: 50 }]),
  );
  await expect.poll(progress.read).toMatchObject({
    count: 2,
    coveredCount: 1,
    votesPerTurn: 2,
    people: { [ann.id]: { person: { name: 'Ann' }, votes: 1 }, [bob.id]: { votes: 1 } },
  });

  progress.doc.getMap('progress').set('count', 99);
  expect((await progressOf(ann, experiment)).read().count).toBe(2);
  const refused = await server.api.request('PATCH', `${experiment.path}/review`, { votesPerTurn: 0 });
  expect([refused.status, refused.body.error]).toEqual([400, expect.stringContaining('votesPerTurn')]);

  // New answers need new votes.
  const run = `/api/comparison-run/${runIds[0]}`;
  await server.api.post(`${run}/restart`, { arm: 'variant' });
  await server.api.post(`${run}/auto`, { arm: 'variant', enabled: true });
  await expect.poll(progress.read).toMatchObject({ coveredCount: 0, turnCount: 3 });
  expect((await queueOf(ann, experiment)).some(({ done }) => done)).toBe(false);
});

test('turns are assigned by hand or spread evenly, and return to the pool when their reviewer leaves', async () => {
  const experiment = await startExperiment(server, sessions(3, ['one', 'two']), CONFIG);
  const { runIds } = await experiment.finished();
  const people = [
    await experiment.invite('blind', 'Ann'),
    await experiment.invite('blind', 'Bob'),
    await experiment.invite('reviewer', 'Cy'),
  ];
  const [ann, bob] = people;
  const [late, viewer] = [await experiment.invite('blind', 'Di'), await experiment.invite('viewer')];
  const path = `${experiment.path}/assignments`;
  const progress = await progressOf(late, experiment);

  const chosen = { runId: runIds[1], turn: 1 };
  await server.api.post(path, { personIds: [ann.id], turns: [chosen] });
  expect((await queueOf(ann, experiment))[0]).toEqual({ ...chosen, done: false, assigned: true });
  expect(await queueOf(bob, experiment)).toHaveLength(5);
  for (const body of [{ personIds: [viewer.id] }, { personIds: [ann.id], turns: [{ ...chosen, turn: 9 }] }])
    expect((await server.api.request('POST', path, body)).status).toBe(400);

  await server.api.patch(`${experiment.path}/review`, { votesPerTurn: 2 });
  const spread = () => server.api.post(path, { personIds: people.map(({ id }) => id) });
  const twice = await Promise.all([spread(), spread()]);
  expect(twice.map(({ assigned }) => assigned).sort()).toEqual([0, 11]);
  for (const person of people) expect(await queueOf(person, experiment)).toHaveLength(4);
  expect(await queueOf(late, experiment)).toEqual([]);
  expect((await bob.get('/api/inbox')).items).toMatchObject([{ count: 4 }]);
  await voteOnItems(ann, [chosen], 'tie');
  await expect.poll(() => progress.read().people[ann.id]).toMatchObject({ assigned: 4, assignedDone: 1 });

  const bobs = keys(await queueOf(bob, experiment));
  await server.api.delete(`/api/links/${bob.link.id}`);
  expect(keys(await queueOf(late, experiment))).toEqual(bobs);
  await server.api.delete(path);
  expect(await queueOf(late, experiment)).toHaveLength(6);
  expect((await server.api.get(`${experiment.path}/votes`)).count).toBe(1);
});

test('whoever could see one of its runs is sighted in all of them', async () => {
  const experiment = await startExperiment(server, sessions(2), CONFIG);
  const [seen, voted] = (await experiment.finished()).runIds;
  const [ann, bo] = [await experiment.invite('blind'), await experiment.invite('blind')];
  const { token } = await server.api.post(`/api/comparison-run/${seen}/links`, { role: 'viewer' });
  await ann.post('/api/join', { token });
  await voteOnItems(ann, [{ runId: voted, turn: 0 }], 'fancy');
  await voteOnItems(bo, [{ runId: voted, turn: 0 }], 'plain');
  expect(await server.api.post(`${experiment.path}/reveal`)).toMatchObject({
    sighted: { variant: 1, control: 0 },
    blind: { variant: 0, control: 1 },
  });
});

test('removing a guest tells the open pages that list them', async () => {
  const experiment = await startExperiment(server, sessions(1), CONFIG);
  const [runId] = (await experiment.finished()).runIds;
  const ann = await experiment.invite('blind');
  const { token } = await server.api.post(`/api/comparison-run/${runId}/links`, { role: 'viewer' });
  await ann.post('/api/join', { token });
  const socket = await openSocket(server.url, server.token);
  onTestFinished(() => void socket.close());
  await server.api.delete(`/api/guests/${ann.id}`);
  await expect.poll(() => socket.notices).toContainEqual({ topic: 'links', runId });
  await expect.poll(() => socket.notices).toContainEqual({ topic: 'experiment-links', id: experiment.id });
});

test('people’s verdict counts sessions, however many turns, repeats and votes each has', async () => {
  const experiment = await startExperiment(
    server,
    [['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'], ['x'], ['y']],
    CONFIG,
    { repeats: 2 },
  );
  const { trials } = await experiment.finished();
  const ann = await experiment.invite('blind');
  const items = await queueOf(ann, experiment);
  const inLong = ({ runId }) =>
    trials.find((it) => it.runId === runId).sessionId === experiment.sessionIds[0];
  await voteOnItems(ann, items.filter(inLong), 'fancy');
  await voteOnItems(
    ann,
    items.filter((item) => !inLong(item)),
    'plain',
  );
  expect(await server.api.post(`${experiment.path}/reveal`)).toMatchObject({
    tally: { variant: 16, control: 4, tie: 0 },
    verdict: 'undecided',
    wins: 1,
    losses: 2,
    score: { mean: expect.closeTo(-1 / 3) },
    verdicts: { checks: null, judge: null },
  });
});

test('after the reveal people stand beside the checks and the judge, in the report too, and it survives a restart', async () => {
  const model = await startModelServer();
  model.script = liking('plain');
  process.env.LOCKSTEP_KEY_SCRIPTED = 'scripted-key';
  const providers = [{ ...model.provider(), id: 'local', apiKeyEnv: 'LOCKSTEP_KEY_SCRIPTED' }];
  let own = await startTestServer({
    agentUrl: agent.url,
    settings: { providers, analysis: { model: 'local/large' } },
  });
  onTestFinished(async () => void (await own.dispose(), await model.stop()));
  const messages = Array.from({ length: 12 }, (_, index) => [`<b>order</b> ${index}`]);
  const checks = [{ type: 'contains', text: 'fancy' }];
  const experiment = await startExperiment(own, [...messages, ['same']], CONFIG, { checks });
  const { runIds } = await experiment.finished();
  const [ann, bob] = [await experiment.invite('blind', 'Ann'), await experiment.invite('reviewer', 'Bob')];
  const items = runIds.slice(0, 12).map((runId) => ({ runId, turn: 0 }));
  await voteOnItems(ann, items.slice(0, 10), 'fancy');
  await voteOnItems(ann, [items[10]], 'plain');
  await voteOnItems(bob, items.slice(0, 2), 'fancy');
  const report = (format) => own.api.get(`${experiment.path}/report?format=${format}`);
  const turnout = { count: 13, voterCount: 2, turnCount: 12, coveredCount: 11 };
  expect(await own.api.get(`${experiment.path}/votes`)).toEqual({ revealed: false, ...turnout });
  expect(await report('md')).toContain(
    'Turnout: 13 votes from 2 people; 11 of 12 differing turns with a vote.',
  );
  expect(await report('md')).not.toContain('preferred');

  const { notesRoom } = await bob.get(`${experiment.path}/review`);
  const [mine, theirs] = [
    await openDocument(own.url, notesRoom, bob.token),
    await openDocument(own.url, notesRoom, own.token),
  ];
  mine.doc.getText('decision').insert(0, 'Ship it');
  await expect.poll(() => theirs.text('decision')).toBe('Ship it');
  theirs.doc.getText('decision').insert(7, ' <script>on Monday');
  await theirs.saved();
  [mine, theirs].forEach((document) => document.close());

  const revealed = await own.api.post(`${experiment.path}/reveal`);
  expect(revealed).toMatchObject({
    ...turnout,
    tally: { variant: 12, control: 1, tie: 0 },
    blind: { variant: 10, control: 1 },
    verdict: 'better',
    sentence: 'The variant is better: it won 10, tied 0 and lost 1 of 11 sessions.',
    agreement: { observed: 1 },
    verdicts: { checks: { sentence: (await experiment.get()).results.sentence }, judge: null },
    sourceAgreement: [{ between: ['people', 'checks'], sessions: 11, agreed: 10 }],
    disagreements: [{ runId: runIds[10], turn: 0, people: 'loss', checks: 'win', judge: null }],
    judging: { running: false, remaining: 13 },
    caveats: [
      /Nobody voted in 1 session/,
      /In 1 session the arms said and did the same/,
      /2 of 13 votes/,
    ].map((it) => expect.stringMatching(it)),
  });
  const late = await ann.request('POST', `/api/comparison-run/${runIds[11]}/votes`, {
    turn: 0,
    choice: 'tie',
  });
  expect(late.status).toBe(409);
  expect((await ann.get(experiment.path)).verdict).toBe('better');

  expect(await own.api.post(`${experiment.path}/judge`)).toMatchObject({ runs: 13 });
  const votes = () => own.api.get(`${experiment.path}/votes`);
  await expect.poll(votes, { timeout: 20_000 }).toMatchObject({ judging: { running: false, remaining: 0 } });
  const judged = await votes();
  expect(judged.verdicts.judge).toMatchObject({ verdict: 'worse', losses: 12, ties: 1 });
  expect(judged.sourceAgreement.map(({ sessions, agreed }) => [sessions, agreed])).toEqual([
    [11, 10],
    [11, 1],
    [13, 1],
  ]);
  expect((await experiment.get()).verdict).toBe('better');

  own = await own.restart();
  expect(await votes()).toEqual(judged);
  const [markdown, html] = [await report('md'), await report('html')];
  for (const text of [markdown, html]) {
    expect(text).toContain('Ship it &lt;script&gt;on Monday');
    expect(text).toContain(revealed.sentence);
    expect(text).toContain('People and the checks agree on 10 of 11 sessions');
    expect(text).toContain(`/runs/${runIds[10]}?turn=0`);
    expect(text).not.toMatch(/<script>|<b>/);
  }
  expect(await report('json')).toMatchObject({
    id: experiment.id,
    votes: judged,
    decision: 'Ship it <script>on Monday',
  });
  // Nodes that share Redis go by the client's copy, and not by the name.
  if (ON_POSTGRES) return;
  const stale = connectDocument(own.url, `progress.old.${experiment.id}`, own.token);
  expect(await stale.closed).toBe(4409);
  stale.close();
});
