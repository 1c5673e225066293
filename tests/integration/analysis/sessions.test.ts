import { expect, test } from 'vitest';
import { sessionAnalysis } from '../../../src/lib/protocol/analysis.js';
import { useAnalysisServer } from '../../support/analysis.js';
import { storedText } from '../../support/database.js';
import { gate, PROVIDER_KINDS } from '../../support/model-server.js';
import { recordSession } from '../../support/recording.js';
import { invite } from '../../support/review.js';
import { reading } from '../../support/scripted-analyst.js';
import { hexId } from '../../support/telemetry-records.js';

const world = useAnalysisServer();
const analyze = (id: string) =>
  world.server.api.request('POST', `/api/analyze-session/${encodeURIComponent(id)}`);
const stateOf = (id: string) =>
  world.server.api.get(`/api/session-analysis?sessionId=${encodeURIComponent(id)}`);
const BROKEN = [
  'Hello',
  { user: 'Refund it', tool: { name: 'refund', result: 'Gateway down', failed: true } },
];

test('nothing is analysed until someone asks, and then by rules, pointing at the span', async () => {
  const id = 'a/b ?#é';
  await world.record(id, BROKEN);
  const stored = `/api/session-analyses?sessionId=${encodeURIComponent(id)}`;
  expect((await world.server.api.request('GET', stored)).status).toBe(404);

  const { body } = await analyze(id);
  expect(sessionAnalysis.parse(body)).toMatchObject({
    session_id: id,
    method: 'rules',
    source: 'telemetry',
    summary: 'Rules found 1 tool failure in 2 turns.',
    outcome: 'unknown',
    metrics: { totalTokens: 330, toolCallCount: 1 },
    findings: [
      {
        kind: 'tool_failed',
        message: 'refund failed: Gateway down',
        turn: 1,
        traceId: hexId(`${id}#1`, 16),
        spanId: hexId(`${id}#1/tool`, 8),
      },
    ],
  });
  expect(await world.server.api.get(stored)).toEqual(body);
  expect(await world.server.api.get('/api/session-analyses?limit=1')).toEqual({ analyses: [body] });
  expect(await analyze('nobody')).toMatchObject({
    status: 404,
    body: { error: 'There is no session "nobody".' },
  });
});

test('an analysis says when its session has grown since', async () => {
  await world.record('growing', ['one']);
  await analyze('growing');
  expect((await stateOf('growing')).stale).toBe(false);
  await world.record('growing', ['one', 'two']);
  expect((await stateOf('growing')).stale).toBe(true);
});

test.each(PROVIDER_KINDS)(
  'a model of %s adds goal, cause and a change that can be carried out',
  async (kind) => {
    await world.configure({ model: 'local/large' }, [kind]);
    await world.record(kind, BROKEN);
    world.models.script = () =>
      reading({
        findings: [
          { turn: 2, call: 1, severity: 'error', message: 'Did not check the policy' },
          { turn: 9, severity: 'error', message: 'In a turn that never was' },
        ],
        suggestion: {
          hypothesis: 'Fewer refunds',
          instruction: 'Check first.',
          replaces: 'Not there',
          removeTools: ['refund', 'fly'],
        },
      });
    const { body } = await analyze(kind);
    expect(body).toMatchObject({
      method: 'model',
      model: 'local/large',
      goal: 'Get a refund',
      outcome: 'failure',
      cause: 'It never read the policy.',
      findings: [
        { kind: 'observation', turn: 1, spanId: hexId(`${kind}#1/tool`, 8) },
        { kind: 'tool_failed' },
      ],
      suggestion: { instruction: 'Check first.', replaces: null, removeTools: ['refund'] },
      cuts: [],
    });
    expect(world.models.requests).toHaveLength(1);
  },
);

test('a long session is fitted to the context, and the cut is stated', async () => {
  await world.configure({ model: 'local/large', contextTokens: 4000 });
  await recordSession(
    world.server,
    'long',
    Array.from({ length: 60 }, (_, n) => ({ user: `Question ${n}`, reply: `${n}`.repeat(900) })),
  );
  world.models.script = () => reading();
  const { cuts } = (await analyze('long')).body;
  const [{ system, prompt }] = world.models.requests;
  expect(system.length + prompt.length).toBeLessThanOrEqual(9000);
  expect(prompt).toMatch(/Question 0[^]*Question 59/);
  expect(cuts).toEqual([
    expect.stringMatching(/did not see turns \d+ to \d+/),
    expect.stringMatching(/only 400 characters/),
  ]);
});

test('a model that fails leaves the earlier analysis as it was', async () => {
  await world.record('kept', BROKEN);
  const { body: before } = await analyze('kept');
  await world.configure({ model: 'local/large' });
  world.models.script = () => '{"goal": "Get';
  expect(await analyze('kept')).toMatchObject({
    status: 503,
    body: { error: expect.stringContaining('valid JSON') },
  });
  expect(await stateOf('kept')).toEqual({ analysis: before, stale: false, running: false });
});

test('many clicks at once pay once', async () => {
  await world.configure({ model: 'local/large' });
  await world.record('clicked', ['hello']);
  const thinking = gate();
  world.models.script = () => thinking.opened.then(() => reading());
  let arrived = 0;
  const count = ({ method }) => void (method === 'POST' && arrived++);
  world.server.server.on('request', count);
  const clicks = Array.from({ length: 10 }, () => analyze('clicked'));
  await expect.poll(() => arrived).toBe(10);
  world.server.server.off('request', count);
  await expect.poll(() => stateOf('clicked')).toMatchObject({ running: true });
  thinking.open();
  expect((await Promise.all(clicks)).map(({ status }) => status)).toEqual(Array(10).fill(200));
  expect(world.models.requests).toHaveLength(1);
});

test("an arm without telemetry is analysed from the run's transcript, for everyone in the room", async () => {
  world.agent.script = (turn) => {
    if (turn.index === 0) return turn.say('Hello');
    for (let n = 0; n < 3; n++) turn.tool('lookup', { order: 7 }, 'nothing');
  };
  const run = await world.finishedRun();
  const { variantSessionId: id } = await run.get();
  const [driver, viewer] = [
    await invite(world.server, run.id, 'driver'),
    await invite(world.server, run.id, 'viewer'),
  ];
  const made = await driver.post(`/api/analyze-session/${id}`);
  expect(made).toMatchObject({
    source: 'transcript',
    findings: [
      { kind: 'loop', turn: 1, spanId: null },
      { kind: 'unanswered', turn: 1 },
    ],
  });
  expect(await viewer.get(`/api/session-analyses?sessionId=${id}`)).toEqual(made);
  expect((await viewer.request('GET', '/api/session-analyses')).status).toBe(403);

  await world.server.api.delete(run.path);
  expect((await stateOf(id)).analysis).toBeNull();
});

test("an arm's telemetry is used only once it holds as much as the run does", async () => {
  const { controlSessionId: id } = await (await world.finishedRun()).get();
  await world.record(id, ['one']);
  expect((await analyze(id)).body.source).toBe('transcript');
  await world.record(id, ['one', 'two']);
  expect((await analyze(id)).body.source).toBe('telemetry');
});

test("a deleted session's text leaves its analysis and the files", async () => {
  await world.record('private', [
    { user: 'Hi', tool: { name: 'find', result: 'Quixotry is unknown', failed: true } },
  ]);
  await analyze('private');
  await analyze('private');
  const isStored = async () => (await storedText(world.server.dataDir)).includes('Quixotry');
  expect(await isStored()).toBe(true);
  await world.server.api.delete('/api/session?sessionId=private');
  expect((await stateOf('private')).analysis).toBeNull();
  expect(await isStored()).toBe(false);
});

test('a session that is deleted while the model reads it leaves no analysis', async () => {
  await world.configure({ model: 'local/large' });
  await world.record('fleeting', ['hello']);
  world.models.script = () =>
    world.server.api.delete('/api/session?sessionId=fleeting').then(() => reading());
  expect(await analyze('fleeting')).toMatchObject({
    status: 404,
    body: { error: expect.stringContaining('deleted') },
  });
  expect((await stateOf('fleeting')).analysis).toBeNull();
});

test('a reset erases the analyses of telemetry', async () => {
  await world.record('reset', ['hello']);
  await analyze('reset');
  await world.server.api.post('/api/reset-database');
  expect(await world.server.api.get('/api/session-analyses')).toEqual({ analyses: [] });
});
