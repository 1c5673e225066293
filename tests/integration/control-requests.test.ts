import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { startModelServer, type ModelServer } from '../support/model-server.js';
import { runAt } from '../support/replay.js';
import { compareRequests, isDeclared } from '../support/request-comparison/index.js';
import { notRecorded } from '../support/request-comparison/not-recorded.js';
import { endpointOf, readBody } from '../support/request-comparison/read-body.js';
import { allSentRequests, loadSentRequests, type SentRequests } from '../support/sent-requests.js';
import { startTestServer, type TestServer } from '../support/server.js';
import { startRecordingProxy } from '../support/recording-proxy.js';

const CAPTURES = allSentRequests();

const KEY_VARIABLE = 'LOCKSTEP_KEY_SCRIPTED';
const PROVIDERS = {
  '/v1/chat/completions': { kind: 'openai', api: 'chat' },
  '/v1/responses': { kind: 'openai', api: 'responses' },
  '/v1/messages': { kind: 'anthropic' },
  generateContent: { kind: 'google' },
};

let server: TestServer;
let model: ModelServer;
let lastRun: ReturnType<typeof runAt>;
let proxy: Awaited<ReturnType<typeof startRecordingProxy>>;

beforeAll(async () => {
  vi.stubEnv(KEY_VARIABLE, 'unused');
  model = await startModelServer();
  proxy = await startRecordingProxy(model.url);
  server = await startTestServer();
  for (const { path, headers, body } of CAPTURES.flatMap((capture) => capture.telemetry)) {
    const response = await fetch(server.otlpUrl + path, { method: 'POST', headers, body });
    expect(response.status, await response.text()).toBe(200);
  }
});

afterAll(async () => {
  vi.unstubAllEnvs();
  await server?.dispose();
  await proxy?.stop();
  await model?.stop();
});

/** Plays a capture's session on a model that repeats the recorded replies, and compares each request that it gets. */
async function replay({ sessionId, calls }: SentRequests, config: object) {
  const models = [...new Set(calls.map(({ path, body }) => readBody(path, body).model))];
  const provider = {
    ...PROVIDERS[endpointOf(calls[0].path)],
    baseUrl: `${proxy.url}/v1`,
    apiKeyEnv: KEY_VARIABLE,
    models,
  };
  await server.api.put('/api/settings/providers/scripted', provider);
  const replies = calls.map((call) => call.reply);
  model.script = () =>
    replies.shift() ?? { error: { status: 400, message: 'The recording has no more calls' } };
  proxy.requests.length = 0;

  const { id: configId } = await server.api.post('/api/comparison-config', {
    agentId: 'model',
    variants: [],
    ...config,
  });
  const run = runAt(server, (await server.api.post('/api/run-comparison', { sessionId, configId })).runId);
  lastRun = run;
  // Differences must be declared before the start.
  const declared = (await run.get()).setups.control.differences;
  await run.post('start', { autoRun: true });
  const turnCount = calls.at(-1)!.turn + 1;
  const turns = async () => (await run.get()).arms.control.turns;
  const hasEnded = (played: any[]) =>
    played.some(({ status }) => status === 'failed') || played.at(turnCount - 1)?.status === 'completed';
  await expect.poll(async () => hasEnded(await turns())).toBe(true);
  expect((await turns()).map(({ error }) => error)).toEqual(Array(turnCount).fill(null));
  expect(proxy.requests).toHaveLength(calls.length);

  return calls.flatMap((sent, call) =>
    compareRequests(sent, proxy.requests[call]).map((difference) => ({
      call,
      isDeclared: isDeclared(difference, sent.turn, declared),
      ...difference,
    })),
  );
}

describe.each(['recorded', 'own'])('the control with %s history', (history) => {
  it.each(CAPTURES.map((capture) => [capture.name, capture] as const))(
    'of %s sends what was sent, or declares the difference',
    async (_name, capture) => {
      const differences = await replay(capture, { history });
      const excused = notRecorded(capture.library, capture.scenario);
      expect(
        differences.filter(({ aspect, isDeclared }) => !isDeclared || !excused.includes(aspect)),
      ).toEqual([]);
    },
  );
});

describe('the comparison', () => {
  const capture = loadSentRequests('openinference-openai', 'handoff');

  it('finds a control on another model', async () => {
    const differences = await replay(capture, { history: 'recorded', controlModel: 'gpt-4.1' });
    expect(differences).toContainEqual({
      call: 0,
      aspect: 'model',
      sent: 'gpt-4o-mini',
      replayed: 'gpt-4.1',
      isDeclared: false,
    });
  });

  it('finds a new answer in the next turn, unless the history is the recorded one', async () => {
    const calls = capture.calls.with(1, { ...capture.calls[1], reply: { text: 'It is lost.' } });
    const own = await replay({ ...capture, calls }, { history: 'own' });
    expect(own).toContainEqual(
      expect.objectContaining({ call: 2, aspect: 'message text', isDeclared: false }),
    );
    expect(await replay({ ...capture, calls }, { history: 'recorded' })).toEqual([]);
  });
});

it('writes the calls of an arm that leaves the recording as smolagents would, and takes its final answer', async () => {
  const capture = loadSentRequests('python-smolagents', 'conversation');
  const [lookUp, answer] = [capture.calls[1], capture.calls[2]];
  const toolCalls = [{ ...answer.reply.toolCalls![0], input: { answer: 'Both are lost.' } }];
  const calls = capture.calls
    .with(1, { ...lookUp, reply: { ...lookUp.reply, text: 'Looking.' } })
    .with(2, { ...answer, reply: { text: 'Found.', toolCalls } });
  await replay({ ...capture, calls }, { history: 'own' });

  const body = JSON.stringify(capture.calls[3].body)
    .replace('Let me check both.', 'Looking.')
    .replace(/(?=\\nCalling tools:\\n\[\{'id': 'answer_5')/, 'Found.')
    .replace(/A-1 has shipped.*?📦/gu, 'Both are lost.');
  const expected = { path: lookUp.path, body: JSON.parse(body) };
  expect(compareRequests(expected, proxy.requests[3])).toEqual([]);
});

it("shows smolagents' final answer as the arm's answer, and not as a missed tool call", async () => {
  const capture = loadSentRequests('python-smolagents', 'settings');
  await replay(capture, { history: 'own' });
  expect((await lastRun.get()).arms.control.turns).toMatchObject([
    { output: 'A-1 has shipped.', toolCalls: [{ source: 'recorded' }, { source: 'live' }] },
    { output: 'You are welcome.', toolCalls: [{ name: 'final_answer', source: 'live' }] },
  ]);
});
