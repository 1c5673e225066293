// Real libraries, recorded by tests/recorder/short as they played two turns against the scripted model.
import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { encodeBatches } from '../../../server/ingest/otlp/encode.js';
import { parseJson } from '../../../src/lib/domain/json.js';
import type { Batch } from '../../../src/lib/protocol/records.js';
import { startModelServer, type ModelServer } from '../../support/model-server.js';
import { send } from '../../support/otlp.js';
import { readSessions } from '../../support/read-sessions.js';
import { startTestServer, type TestServer } from '../../support/server.js';
import { playToEnd, repeating } from '../../support/strict-replay.js';
import { startTownAgent, type TownAgent } from '../../support/town-agent.js';

const FOLDER = new URL('../../fixtures/short-captures/', import.meta.url);
const recordsOf = (name: string) =>
  parseJson(readFileSync(new URL(`${name}.json`, FOLDER), 'utf8')) as unknown as Batch;
const QUESTIONS = ['Is the fig sapling in stock?', 'How often should I water it?'];

const SCRIPT = { sessions: 1, tools: 1, tokens: [280, 25, 190, 9], calls: 2, guesses: [] as string[] };
const RETRIEVAL = { tools: 0, tokens: [160, 11, 190, 9], guesses: ['typed_input'] };
/** Where a set-up's first turn differs from the script, or its library records something else. */
const DIFFERENCES: Record<string, Partial<typeof SCRIPT>> = {
  // It keeps no history between runs.
  'any-agent': { sessions: 2 },
  // The instrumentation adds up messages by their ids, and the scripted model gives them all one.
  'claude-agent-sdk': { calls: 1, tokens: [160, 1, 190, 1] },
  'langchain-retrieval': { ...RETRIEVAL, calls: 1 },
  'llamaindex-react': { guesses: ['observation'] },
  'llamaindex-retrieval': RETRIEVAL,
  'mastra-0.20': { calls: 1 },
  // It estimates the tokens of a stream.
  openlit: { tokens: [280, 25, 333, 7], guesses: ['history_as_text'] },
  'spring-ai': { guesses: ['unknown_role'] },
};

it.each(readdirSync(FOLDER).map((file) => file.replace('.json', '')))('%s matches the script', (name) => {
  const records = recordsOf(name);
  const sessions = readSessions(records);
  const turns = sessions
    .flatMap((session) => session.turns)
    .sort((a, b) => (a.start_time_unix_nano < b.start_time_unix_nano ? -1 : 1));
  expect(turns.map(({ userInput }) => userInput)).toEqual(QUESTIONS);
  expect(turns.map(({ llmOutput }) => llmOutput?.replace(/^Thought.*\nAnswer: /, ''))).toEqual([
    'Yes, four are left.',
    'Twice a week.',
  ]);
  const tools = turns.flatMap(({ toolCalls }) => toolCalls);
  expect({
    sessions: sessions.length,
    tools: tools.length,
    tokens: turns.flatMap(({ metrics }) => [metrics.inputTokens, metrics.outputTokens]),
    calls: turns[0]!.modelCalls.length,
    guesses: turns[0]!.guesses?.map(({ kind }) => kind) ?? [],
  }).toEqual({ ...SCRIPT, ...DIFFERENCES[name] });
  for (const tool of tools) {
    expect(tool).toMatchObject({
      name: expect.stringMatching(/check_stock$/),
      input: { item: 'fig sapling' },
    });
    // Claude Code does not send a tool's result.
    if (name !== 'claude-code') expect(JSON.stringify(tool.output)).toContain('4 left in aisle C');
  }
  expect(readSessions({ ...records, spans: records.spans.toReversed() })).toEqual(
    expect.arrayContaining(sessions),
  );
});

let model: ModelServer;
let agent: TownAgent;
let server: TestServer;
beforeAll(async () => {
  [model, agent] = await Promise.all([startModelServer(), startTownAgent()]);
  const providers = [model.provider('openai', { id: 'chat', api: 'chat' })];
  server = await startTestServer({ agentUrl: agent.url, settings: { providers } });
});
afterAll(async () => {
  await server.dispose();
  await Promise.all([model.stop(), agent.stop()]);
});
beforeEach(() => void model.requests.splice(0));

async function receive(name: string) {
  await server.api.post('/api/reset-database');
  for await (const { signal, text } of encodeBatches([recordsOf(name)]))
    expect((await send(`${server.otlpUrl}/v1/${signal}`, text)).status).toBe(200);
  const [row, ...others] = await server.api.get('/api/sessions');
  expect(others).toEqual([]);
  return server.api.get(`/api/session?sessionId=${row.session_id}`);
}

/** Replays a session directly, with a model that says what the recorded one did. Gives that model's requests. */
async function replayDirectly(session, script = repeating(session)) {
  model.script = script;
  const arms = { dimensions: ['model'], controlModel: 'chat/gpt-4o', variantModel: 'chat/gpt-4.1' };
  const { status, errors } = await playToEnd(server, session.sessionId, { name: 'Direct', ...arms });
  expect([status, errors]).toEqual(['completed', []]);
  return model.requests.filter((request) => request.model === 'gpt-4o');
}
const textsOf = ({ messages }) => messages.map(({ role, text }) => `${role}: ${text}`);

it('a prompt stuffed with documents: an agent is sent the question, and a model the whole prompt', async () => {
  const session = await receive('llamaindex-retrieval');
  const [first] = session.turns;
  expect(first.retrievals).toMatchObject([{ query: QUESTIONS[0], documents: { length: 2 } }]);
  expect(first.retrievals[0].documents).toContainEqual({
    id: expect.any(String),
    text: 'Fig saplings: 4 left in aisle C.',
    score: expect.closeTo(1),
    source: 'stock.md',
  });
  expect(first.sentInput).toContain('4 left in aisle C');

  const requests = await replayDirectly(session);
  expect(requests.map(({ prompt }) => prompt)).toEqual(session.turns.map(({ sentInput }) => sentInput));

  await playToEnd(server, session.sessionId, {
    name: 'Agent',
    agentId: 'agent',
    dimensions: ['model'],
    variantModel: 'other',
  });
  expect(agent.sessions.map(({ prompts }) => prompts)).toEqual([QUESTIONS, QUESTIONS]);
});

it("a ReAct agent's observation goes to the model again, as it was sent", async () => {
  const session = await receive('llamaindex-react');
  const action = 'Thought: I must look.\nAction: check_stock\nAction Input: {"item":"fig sapling"}';
  const requests = await replayDirectly(session, ({ prompt }) =>
    prompt === QUESTIONS[0] ? action : session.turns[Number(prompt === QUESTIONS[1])].llmOutput,
  );
  expect(requests.map(({ prompt }) => prompt)).toEqual([
    QUESTIONS[0],
    'Observation: 4 left in aisle C',
    QUESTIONS[1],
  ]);
});

it.each(['langchain-langfuse', 'langchain-two-instrumentors', 'logfire-4', 'openlit', 'spring-ai'])(
  'a direct replay of %s ends in the whole conversation',
  async (name) => {
    const requests = await replayDirectly(await receive(name));
    expect(requests.map(({ system }) => system)).toEqual(Array(3).fill('You help at a garden centre.'));
    expect(requests[0]!.tools).toMatchObject([{ name: 'check_stock' }]);
    expect(textsOf(requests[2]!)).toEqual([
      `user: ${QUESTIONS[0]}`,
      'assistant: ',
      'tool: 4 left in aisle C',
      'assistant: Yes, four are left.',
      `user: ${QUESTIONS[1]}`,
    ]);
  },
);
