import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { upload } from '../support/otlp.js';
import { publicPath } from '../support/public-data.js';
import { startTestServer, type TestServer } from '../support/server.js';

let server: TestServer;
beforeAll(async () => void (server = await startTestServer()));
afterAll(() => server.dispose());

const turnsOf = (id: string) =>
  server.api.get(`/api/session-conversation?sessionId=${encodeURIComponent(id)}`);

it.each([
  {
    name: 'k8s.json',
    spans: 73,
    userInput: 'list all Helm releases',
    answer: 'To list all Helm releases, I would typically use Helm CLI commands',
    toolCalls: [],
    metrics: { inputTokens: 2203, cachedInputTokens: 1792, outputTokens: 139 },
  },
  {
    name: 'tempo_export_with_batches.json',
    spans: 86,
    userInput: 'list all helm releases\n',
    answer: 'There are two Helm releases currently deployed',
    toolCalls: [{ name: 'helm_list_releases' }],
    metrics: { inputTokens: 4648, outputTokens: 129 },
  },
])("imports kagent's $name with a readable conversation", async ({ name, spans, answer, ...turn }) => {
  const { json: result } = await upload(server, readFileSync(publicPath('data', 'kagent', name)));
  expect(result).toMatchObject({ spans, warnings: [], sessionIds: { length: 1 } });
  expect(await turnsOf(result.sessionIds[0])).toMatchObject([
    { ...turn, llmOutput: expect.stringContaining(answer) },
  ]);
});

it("imports tau-bench's trajectories with every turn, answer and tool result, and only once", async () => {
  const file = readFileSync(publicPath('data', 'tau-bench-airline', 'trajectories.jsonl'));
  const { json: result } = await upload(server, file);
  expect(result).toMatchObject({ warnings: [], sessionIds: { length: 200 } });
  const { spans } = await server.api.get('/api/telemetry-status');
  await upload(server, file);
  expect((await server.api.get('/api/telemetry-status')).spans).toBe(spans);

  const asValue = (text: string) => (/^[[{]/.test(text) ? JSON.parse(text) : text);
  const totals = { turns: 0, toolCalls: 0 };
  for (const line of String(file).trim().split('\n')) {
    const { task_id, trial, traj } = JSON.parse(line);
    const expected: any[] = [];
    traj.forEach(({ role, content, name }, index) => {
      if (role === 'user') expected.push({ userInput: content, llmOutput: null, toolCalls: [] });
      else if (role === 'assistant') expected.at(-1).llmOutput = content || expected.at(-1).llmOutput;
      else {
        const input = JSON.parse(traj[index - 1].tool_calls[0].function.arguments);
        expected.at(-1).toolCalls.push({ name, input, output: asValue(content) });
      }
    });
    const [row] = await server.api.get(
      `/api/sessions?attr=metadata.task_id%3D${task_id}&attr=metadata.trial%3D${trial}`,
    );
    expect(await turnsOf(row.session_id)).toMatchObject(expected);
    totals.turns += row.turn_count;
    totals.toolCalls += row.tool_call_count;
  }
  expect(totals).toEqual({ turns: 1490, toolCalls: 1164 });
});
