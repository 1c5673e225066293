import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { upload } from '../../support/otlp.js';
import { startTestServer, type TestServer } from '../../support/server.js';

// Each folder has a small file in a shape that some library or tool writes, and the sessions that it holds.
const CASES = new URL('../../fixtures/cases/', import.meta.url);
const read = (path: string) => readFileSync(new URL(path, CASES));

let server: TestServer;
beforeAll(async () => void (server = await startTestServer()));
beforeEach(() => server.api.post('/api/reset-database'));
afterAll(() => server.dispose());

/** A session in the terms of `expected.json`, with the totals that it states. */
function summaryOf({ turns, metrics }, expected: object = {}) {
  const { inputTokens, outputTokens, estimatedCost } = metrics;
  const totals = { inputTokens, outputTokens, cost: estimatedCost && Number(estimatedCost.toFixed(9)) };
  return {
    turns: turns.map(({ userInput, llmOutput, toolCalls }) => ({
      user: userInput,
      answer: llmOutput,
      tools: toolCalls.map(({ name }) => name),
    })),
    ...Object.fromEntries(Object.entries(totals).filter(([key]) => key in expected)),
  };
}

it.each(readdirSync(CASES))('reads %s', async (name) => {
  const expected = JSON.parse(String(read(`${name}/expected.json`))).sessions;
  const input = readdirSync(new URL(name, CASES)).find((file) => file.startsWith('input.'));
  const { status, json } = await upload(server, read(`${name}/${input}`));
  expect(status, JSON.stringify(json)).toBe(200);

  const listed = (await server.api.get('/api/sessions')).map((row) => row.session_id).reverse();
  expect(json.sessionIds.toSorted()).toEqual(listed.toSorted());
  const sessions = await Promise.all(
    listed.map((id) => server.api.get(`/api/session?sessionId=${encodeURIComponent(id)}`)),
  );
  expect(sessions.map((session, at) => summaryOf(session, expected[at]))).toEqual(expected);
});
