import { expect, test } from 'vitest';
import { MAX_REASON_LENGTH } from '../../src/lib/protocol/review-rules.js';
import { votes as votesSchema } from '../../src/lib/protocol/review.js';
import { connectDocument, openSocket } from '../support/live.js';
import { runAt } from '../support/replay.js';
import { invite, voteFor } from '../support/review.js';
import { twoVoices, useReviewServer } from '../support/review-server.js';
import { apiClient } from '../support/server.js';
import { gate } from '../support/town-agent.js';

const world = useReviewServer();
const turnsOnBallot = async (run: { path: string }) =>
  (await world.server.api.get(`${run.path}/ballot`)).turns.map(({ turn }: any) => turn);

test('the ballot holds finished answers only: none streaming, skipped or inherited', async () => {
  const run = await world.pendingRun(['one', 'two', 'three']);
  await run.post('start');
  await run.post('send', { turn: 0 });
  await run.reaches({ queue: { stagedIndex: 1 } });
  await run.post('skip', { turn: 1 });
  const slow = gate();
  world.agent.script = async (turn) => {
    twoVoices(turn);
    if (turn.session.overrides.model) await turn.hold(slow);
  };
  await run.post('send', { turn: 2 });
  await run.reaches({ arms: { control: { turnIndex: 2 } } });
  expect(await turnsOnBallot(run)).toEqual([0]);
  expect((await run.attempt('votes', { turn: 2, choice: 'left' })).status).toBe(409);
  slow.open();
  await run.reaches({ status: 'completed' });
  expect(await turnsOnBallot(run)).toEqual([0, 2]);

  const fork = runAt(world.server, (await run.post('fork', { turn: 2 })).runId);
  await fork.post('start', { autoRun: true });
  await fork.reaches({ status: 'completed' });
  expect(await turnsOnBallot(fork)).toEqual([2]);
});

test('sides are shuffled by person and turn, and stay put across a restart', async () => {
  const run = await world.finishedRun(Array.from({ length: 40 }, (_, turn) => `message ${turn}`));
  const [ana, ben] = [
    await invite(world.server, run.id, 'blind'),
    await invite(world.server, run.id, 'blind'),
  ];
  const order = async (voter: typeof ana) =>
    (await voter.get(`${run.path}/ballot`)).turns.map(({ left }: any) => left.split(' ')[1]);
  const before = await order(ana);
  // By chance, each of these fails about once in 10¹² runs.
  expect(new Set(before)).toEqual(new Set(['plain', 'fancy']));
  expect(await order(ben)).not.toEqual(before);
  world.server = await world.server.restart();
  expect(await order(ana)).toEqual(before);
});

test('votes stay hidden until the reveal, then count by arm with blind and sighted apart', async () => {
  const run = await world.finishedRun(['one', 'two', 'three', 'four']);
  const ana = await invite(world.server, run.id, 'blind', { name: 'Ana' });
  const ben = await invite(world.server, run.id, 'driver', { name: 'Ben' });
  await voteFor(ana, run.path, 0, 'plain', 'A slip');
  for (const [turn, text] of ['fancy', 'fancy', 'plain', 'tie'].entries())
    await voteFor(ana, run.path, turn, text);
  for (const [turn, text] of ['fancy', 'plain', 'plain', 'tie'].entries()) {
    await voteFor(ben, run.path, turn, text, 'Secret reason');
  }

  const { api } = world.server;
  expect(await api.get(`${run.path}/votes`)).toEqual({ revealed: false, mine: [], count: 8, voterCount: 2 });
  const [{ left }] = (await ana.get(`${run.path}/ballot`)).turns;
  const { mine } = await ana.get(`${run.path}/votes`);
  expect(mine[0]).toEqual({ turn: 0, choice: left.includes('fancy') ? 'left' : 'right', reason: null });
  for (const format of ['md', 'html', 'json']) {
    expect((await api.request('GET', `${run.path}/report?format=${format}`)).text).not.toMatch(
      /Secret reason|Ana/,
    );
  }

  await ben.post(`${run.path}/reveal`);
  await run.post('reveal');
  const results = votesSchema.parse(await ana.get(`${run.path}/votes`));
  expect(results).toMatchObject({
    revealed: true,
    revealedBy: { name: 'Ben' },
    tally: { control: 3, variant: 3, tie: 2 },
    blind: { control: 1, variant: 2, tie: 1 },
    sighted: { control: 2, variant: 1, tie: 1 },
    // They agree on 3 of 4, and would by chance on (2·1 + 1·2 + 1·1) / 16.
    agreement: { observed: 0.75, kappa: expect.closeTo((0.75 - 5 / 16) / (1 - 5 / 16)) },
  });
  expect((results as any).turns[1].votes).toMatchObject([
    { voter: { name: 'Ana' }, choice: 'variant', blind: true },
    { voter: { name: 'Ben' }, choice: 'control', blind: false, reason: 'Secret reason' },
  ]);
  expect((await ana.request('POST', `${run.path}/votes`, { turn: 0, choice: 'tie' })).status).toBe(409);
  expect((await ana.get(`${run.path}/access`)).role).toBe('viewer');
});

test('whoever has held another role votes as sighted, even after losing it', async () => {
  const run = await world.finishedRun();
  const former = await invite(world.server, run.id, 'viewer');
  await world.server.api.delete(`/api/links/${former.link.id}`);
  const current = await invite(world.server, run.id, 'viewer');
  const elsewhere = await invite(world.server, (await world.pendingRun()).id, 'viewer');
  for (const voter of [former, current, elsewhere])
    await invite(world.server, run.id, 'blind', { as: voter });
  for (const voter of [former, current, world.server.api]) await voteFor(voter, run.path, 0, 'fancy');
  await voteFor(elsewhere, run.path, 0, 'plain');
  expect(await run.post('reveal')).toMatchObject({
    sighted: { control: 0, variant: 3 },
    blind: { control: 1, variant: 0 },
  });
});

test('a vote is bound to the answers that were shown', async () => {
  const run = await world.finishedRun(['one']);
  const { api } = world.server;
  const [{ version }] = (await api.get(`${run.path}/ballot`)).turns;
  await run.post('votes', { turn: 0, choice: 'left' });

  world.agent.script = (turn) => turn.say('Second thoughts');
  await run.post('restart', { arm: 'variant' });
  await run.reaches({ status: 'completed', variantResponse: 'Second thoughts' });
  expect(await api.get(`${run.path}/votes`)).toMatchObject({ count: 0, mine: [] });
  expect((await run.attempt('votes', { turn: 0, choice: 'left' })).status).toBe(409);
  await api.get(`${run.path}/ballot`);
  expect((await run.attempt('votes', { turn: 0, choice: 'left', version })).status).toBe(409);
  await voteFor(api, run.path, 0, 'Second thoughts');
  const { tally, earlier } = await run.post('reveal');
  expect(tally).toEqual({ control: 0, variant: 1, tie: 0 });
  expect(earlier).toMatchObject([{ round: 1, replaced: true, turns: [{ turn: 0, votes: [{}] }] }]);
});

test(`a reason may have ${MAX_REASON_LENGTH} characters`, async () => {
  const run = await world.finishedRun(['one']);
  const vote = async (length: number) =>
    (await run.attempt('votes', { turn: 0, choice: 'tie', reason: 'x'.repeat(length) })).status;
  expect([await vote(MAX_REASON_LENGTH), await vote(MAX_REASON_LENGTH + 1)]).toEqual([200, 400]);
});

test('no byte that a blind voter receives holds a model, prompt, tool, trace or comment', async () => {
  const { url, api, app } = world.server;
  world.agent.script = (turn) => {
    turn.think('canary reasoning');
    turn.tool('canary_tool', { canary: 1 }, 'canary result');
    turn.say(turn.session.overrides.model ? 'fancy' : 'plain');
  };
  const run = await world.pendingRun([{ user: 'one', reply: 'canary original' }, 'two'], {
    dimensions: ['model', 'system_prompt'],
    variantModel: 'canary-model',
    variantSystemPrompt: 'canary prompt',
    hypothesis: 'canary hypothesis',
  });
  const { token: linkToken } = await run.post('links', { role: 'blind' });
  const received: unknown[] = [];
  const ask = async (client: ReturnType<typeof apiClient>, method: string, path: string, body?: unknown) => {
    const answer = await client.request(method, path, body);
    received.push(answer.text, [...answer.headers]);
    return answer.body;
  };
  await ask(apiClient(url), 'POST', '/api/invitation', { token: linkToken });
  const { token } = await ask(apiClient(url), 'POST', '/api/join', { token: linkToken, name: 'Ana' });
  const blind = apiClient(url, token);
  const socket = await openSocket(url, token);
  received.push(await socket.send('room:join', { runId: run.id }));

  const colleague = await invite(world.server, run.id, 'reviewer', { name: 'canary colleague' });
  const present = await openSocket(url, colleague.token);
  await present.send('room:join', { runId: run.id });
  await present.send('presenter:start', { runId: run.id });
  await run.post('start', { autoRun: true });
  const finished = await run.reaches({ status: 'completed' });
  await colleague.post(`${run.path}/comments`, { turn: 0, body: 'canary comment' });
  await voteFor(colleague, run.path, 0, 'fancy', 'canary reason');
  await ask(blind, 'POST', `${run.path}/votes`, { turn: 0, choice: 'left' });

  const [{ trace_id: traceId }] = await api.get(`/api/traces?sessionId=${run.sessionId}`);
  for (const sessionId of [run.sessionId, finished.controlSessionId, finished.variantSessionId]) {
    const ids: Record<string, string> = { runId: run.id, configId: run.configId, sessionId, traceId };
    for (const { method, path } of app.routes) {
      const address = `${path.replace(/:(\w+)/g, (_match, name) => ids[name] ?? 'unknown')}?sessionId=${sessionId}`;
      await ask(blind, method.toUpperCase(), address, method === 'get' ? undefined : {});
    }
  }
  for (const room of [finished.room, finished.notesRoom]) {
    const document = connectDocument(url, room, token);
    await expect(document.synced).rejects.toThrow(/403/);
    document.close();
    received.push(Buffer.concat(document.received).toString());
  }

  // One notice a turn, and none as each arm finishes, which would time them.
  await expect.poll(() => socket.notices.filter(({ topic }) => topic === 'ballot').length).toBeGreaterThan(0);
  expect(socket.notices.filter(({ topic }) => topic === 'ballot').length).toBeLessThanOrEqual(2);
  expect(
    socket.received.filter(([name, { topic }]) => name !== 'notice' || !['ballot', 'access'].includes(topic)),
  ).toEqual([]);
  const everything = JSON.stringify([received, socket.received]);
  expect(everything).toContain('fancy');
  expect(everything).not.toMatch(/canary|base-model/i);
  const [turn] = (await blind.get(`${run.path}/ballot`)).turns;
  expect(Object.keys(turn)).toEqual(['turn', 'userInput', 'left', 'right', 'version']);

  await run.post('reveal');
  expect((await blind.request('GET', run.path)).text).toMatch(/canary-model.*canary prompt/);
  await expect.poll(() => socket.send('room:join', { runId: run.id })).toEqual({ success: true });
  socket.close();
  present.close();
});

test('votes outlive a restart of an arm, as votes on the earlier answers, and a new round can follow', async () => {
  const run = await world.finishedRun(['one', 'two', 'three']);
  const { api } = world.server;
  const ana = await invite(world.server, run.id, 'blind', { name: 'Ana' });
  for (const turn of [0, 1, 2]) {
    await voteFor(ana, run.path, turn, 'fancy', 'Reads better');
    await voteFor(api, run.path, turn, turn ? 'fancy' : 'plain');
  }
  expect((await run.attempt('rounds')).status).toBe(409);
  await run.post('reveal');
  world.agent.script = (turn) => turn.say(`Second thoughts on ${turn.text}`);
  await run.post('restart', { arm: 'variant' });
  await run.reaches({ status: 'completed', variantResponse: 'Second thoughts on three' });

  const first = { round: 1, replaced: true, tally: { control: 1, variant: 5, tie: 0 } };
  const after = votesSchema.parse(await api.get(`${run.path}/votes`));
  expect(after).toMatchObject({ revealed: true, count: 0, replacedCount: 6, earlier: [first] });
  expect(after.earlier![0]!.turns[0]!.answers!.variant.text).toBe('A fancy answer to one');

  // Ana has seen the arms, and keeps her view of the run. Cy comes later and is blind.
  await voteFor(ana, run.path, 0, 'Second thoughts');
  const cy = await invite(world.server, run.id, 'blind', { name: 'Cy' });
  await voteFor(cy, run.path, 0, 'plain');
  expect((await ana.request('GET', run.path)).status).toBe(200);
  expect((await cy.request('GET', run.path)).status).toBe(403);
  expect(await cy.get(`${run.path}/votes`)).toEqual({
    revealed: false,
    round: 2,
    count: 2,
    voterCount: 2,
    mine: [expect.objectContaining({ turn: 0 })],
  });

  world.server = await world.server.restart();
  expect(await world.server.api.post(`${run.path}/reveal`)).toMatchObject({
    round: 2,
    blind: { control: 1, variant: 0 },
    sighted: { control: 0, variant: 1 },
    earlier: [first],
  });
  expect((await cy.request('POST', `${run.path}/votes`, { turn: 1, choice: 'tie' })).status).toBe(409);
  expect(await world.server.api.post(`${run.path}/rounds`)).toMatchObject({
    revealed: false,
    round: 3,
    count: 0,
    earlier: [{ round: 2, replaced: false, tally: { control: 1, variant: 1 } }, first],
  });
});

test('a ballot can include tool calls, with nothing in them that tells the arms apart', async () => {
  world.agent.script = (turn) => {
    const isVariant = Boolean(turn.session.overrides.model);
    const session = `from ${turn.session.id}`;
    const amount = isVariant && turn.text === 'two' ? 500 : 50;
    turn.tool('refund', isVariant ? { session, amount } : { amount, session }, 'canary result');
    turn.say('Done.');
  };
  const run = await world.finishedRun(['one', 'two']);
  const blind = await invite(world.server, run.id, 'blind');
  expect(JSON.stringify(await blind.get(`${run.path}/ballot`))).not.toContain('refund');
  expect((await blind.request('PUT', `${run.path}/ballot`, { toolCalls: true })).status).toBe(403);

  await world.server.api.request('PUT', `${run.path}/ballot`, { toolCalls: true });
  const [same, different] = (await blind.get(`${run.path}/ballot`)).turns;
  const call = '[{"name":"refund","input":{"amount":50,"session":"from [id]"},"outputOffset":0}]';
  expect([JSON.stringify(same.leftCalls), JSON.stringify(same.rightCalls)]).toEqual([call, call]);

  const choice = different.leftCalls[0].input.amount === 50 ? 'left' : 'right';
  await blind.post(`${run.path}/votes`, { turn: 1, choice });
  expect((await run.post('reveal')).blind).toEqual({ control: 1, variant: 0, tie: 0 });
});
