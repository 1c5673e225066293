import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { ANSWERS, QUESTIONS } from '../../exporters/conversation.js';
import { upload } from '../../support/otlp.js';
import { startTestServer, type TestServer } from '../../support/server.js';

// The real programs wrote these files. tests/exporters/record.js remakes them.
const fixture = (path: string) => readFileSync(new URL(`../../fixtures/${path}`, import.meta.url));

let server: TestServer;
beforeAll(async () => void (server = await startTestServer()));
beforeEach(() => server.api.post('/api/reset-database'));
afterAll(() => server.dispose());

async function load(file: string) {
  const { status, json: result } = await upload(server, fixture(`exports/${file}.gz`));
  expect(status, JSON.stringify(result)).toBe(200);
  return result;
}

async function onlySession({ sessionIds }) {
  expect(sessionIds).toHaveLength(1);
  const query = `sessionId=${encodeURIComponent(sessionIds[0])}`;
  const { turns, metrics, systemPrompt } = await server.api.get(`/api/session?${query}`);
  return {
    said: turns.map(({ userInput, llmOutput }) => [userInput, llmOutput]),
    tools: turns.flatMap(({ toolCalls }) => toolCalls.map(({ name, output }) => [name, output])),
    tokens: [metrics.inputTokens, metrics.outputTokens],
    systemPrompt,
    isTimed: metrics.durationMs !== null,
    scores: (await server.api.get(`/api/scores?${query}`)).map(({ name, value }) => `${name}=${value}`),
  };
}

const HELPFUL = ['helpful=0.5'];
const MLFLOW_FORMS = [
  'traces.jsonl',
  'cli-search.json',
  'dataframe.jsonl',
  'dataframe-columns.json',
  'dataframe.csv',
];
const formatsOf = (file: string, format: string) => (file.endsWith('.csv') ? ['CSV', format] : [format]);

it.each<[string, string, { tool?: string; isTimed?: boolean; scores?: string[] }]>([
  ['claude-code/session.jsonl', 'Claude Code log', { tool: 'Bash', isTimed: false }],
  ['codex/rollout.jsonl', 'Codex log', { tool: 'exec_command', isTimed: false }],
  ['libraries/pydantic-ai.json', 'Pydantic AI messages', { isTimed: false }],
  ['libraries/requests.jsonl', 'Request log', { isTimed: false }],
  ['libraries/console.txt', 'Python console spans', {}],
  ['libraries/langsmith-langgraph.jsonl', 'LangSmith', {}],
  ['libraries/langsmith-openai.jsonl', 'LangSmith', {}],
  ['libraries/braintrust.json', 'Braintrust', { scores: [...HELPFUL, ...HELPFUL] }],
  ...[...MLFLOW_FORMS, 'cli-get.json'].map((form): [string, string, object] => [
    `mlflow/autolog-${form}`,
    'MLflow',
    { scores: HELPFUL },
  ]),
])('reads %s as %s', async (file, format, { tool = 'check_stock', isTimed = true, scores = [] }) => {
  const result = await load(file);
  expect(result).toMatchObject({ formats: formatsOf(file, format), warnings: [], scores: scores.length });
  expect(await onlySession(result)).toEqual({
    said: QUESTIONS.map((question, at) => [question, ANSWERS[at]]),
    tools: [[tool, expect.stringContaining('4 left in aisle C')]],
    tokens: [300, 30],
    systemPrompt: expect.stringContaining('You help at a garden centre.'),
    isTimed,
    scores,
  });
});

it.each([
  ...['spans.jsonl', 'api-spans.json', 'dataframe.jsonl', 'dataframe-columns.json', 'dataframe.csv'].map(
    (form) => [`phoenix/${form}`, 'Phoenix', 'openinference-langgraph'],
  ),
  ['phoenix/api-otlp.json', 'Span list', 'openinference-langgraph'],
  ...MLFLOW_FORMS.map((form) => [`mlflow/otlp-${form}`, 'MLflow', 'openinference-openai']),
])('reads %s as the capture that the tool was sent', async (file, format, capture) => {
  const expected = JSON.parse(String(fixture(`captures/${capture}/expected.json`)));
  const result = await load(file);
  expect(result).toMatchObject({
    formats: formatsOf(file, format),
    sessionIds: [expected.sessionId],
    warnings: [],
    leftOut: [],
  });
  expect(await onlySession(result)).toMatchObject({
    said: expected.turns.map(({ userInput, llmOutput }) => [userInput, llmOutput]),
    tools: expected.extra.toolCallDetails.map(({ name, result }) => [name, result]),
    tokens: [expected.inputTokens, expected.outputTokens],
    systemPrompt: expected.systemPrompt,
    isTimed: true,
  });
});

it.each(['claude-code/session.jsonl', 'libraries/braintrust.json'])(
  'changes nothing when %s comes again',
  async (file) => {
    const result = await load(file);
    const session = await onlySession(result);
    expect([await load(file), await onlySession(result)]).toEqual([result, session]);
  },
);

it("takes Phoenix's annotations once their spans are here, and explains its list of traces", async () => {
  const refusal = async (file: string) =>
    (await upload(server, fixture(`exports/phoenix/${file}.gz`))).json.error;
  expect(await refusal('trace-outlines.json')).toContain('Export the spans instead');
  expect(await refusal('annotations.json')).toContain('Import the spans first');
  const spans = await load('phoenix/spans.jsonl');
  for (const file of ['annotations.json', 'annotations.csv']) {
    expect(await load(`phoenix/${file}`)).toMatchObject({ scores: 1, warnings: [] });
    expect((await onlySession(spans)).scores).toEqual(HELPFUL);
  }
});
