import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { CAPTURES, expectToMatch, type Capture } from '../../support/captures.js';
import { startTestServer } from '../../support/server.js';

const server = await startTestServer();
afterAll(() => server.dispose());

/** Sends requests to an empty server, and gives the one session that they make. */
async function sessionAfter(requests: Capture['requests']) {
  await server.api.post('/api/reset-database');
  for (const { path, headers, body } of requests) {
    const response = await fetch(server.otlpUrl + path, { method: 'POST', headers, body });
    expect(response.status, await response.text()).toBe(200);
  }
  const [row, ...others] = await server.api.get('/api/sessions');
  expect(others).toEqual([]);
  const session = await server.api.get(`/api/session?sessionId=${encodeURIComponent(row.session_id)}`);
  expect(row).toMatchObject({ turn_count: session.turns.length, total_tokens: session.metrics.totalTokens });
  return session;
}

test.each(CAPTURES)('$name is read right in any order, and when sent twice', async (capture) => {
  const { requests } = capture;
  const inOrder = await sessionAfter(requests);
  // The store gives images inline, where the route gives links to them.
  expectToMatch((await server.app.telemetry.session(inOrder.sessionId))!, capture);

  expect(await sessionAfter(requests.toReversed())).toEqual(inOrder);
  const twice = fc.shuffledSubarray([...requests, ...requests], { minLength: 2 * requests.length });
  expect(await sessionAfter(fc.sample(twice, { seed: 7, numRuns: 1 })[0]!)).toEqual(inOrder);
});
