import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { upload } from '../support/otlp.js';
import { publicPath } from '../support/public-data.js';
import { startTestServer, type TestServer } from '../support/server.js';

let server: TestServer;
let trajectories: { role: string; content: string | null; name?: string }[][];
const sessions = new Map<string, any>();
const findings = new Map<string, any[]>();

beforeAll(async () => {
  server = await startTestServer();
  const file = readFileSync(publicPath('data', 'tau-bench-airline', 'trajectories.jsonl'));
  trajectories = String(file)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).traj);
  for (const sessionId of (await upload(server, file)).json.sessionIds) {
    sessions.set(sessionId, await server.api.get(`/api/session?${new URLSearchParams({ sessionId })}`));
    const analysis = await server.api.post(`/api/session-analysis?${new URLSearchParams({ sessionId })}`, {});
    findings.set(sessionId, analysis.findings);
  }
}, 120_000);
afterAll(() => server.dispose());

const listed = async (query: Record<string, string>): Promise<string[]> =>
  (await server.api.get(`/api/sessions?${new URLSearchParams(query)}`)).map((row) => row.session_id).sort();
const withFinding = (kind: string) =>
  [...findings].flatMap(([id, found]) => (found.some((finding) => finding.kind === kind) ? id : [])).sort();

it('finds a phrase in the sessions that hold it, and in no other', async () => {
  const holding = trajectories.filter((messages) =>
    messages.some(({ content }) => /change my flight/i.test(content ?? '')),
  );
  expect(holding).toHaveLength(18);
  expect(await listed({ q: '"change my flight"' })).toHaveLength(18);
  expect(await listed({ q: 'change my flight' })).toHaveLength(151);
});

it.each(['"change my flight"', 'insur', '"gift card"', 'HAT136', 'payment_id', 'cancél', '"economy class'])(
  'finds %s within exactly the sessions that the search lists',
  async (q) => {
    const found: string[] = [];
    for (const sessionId of sessions.keys()) {
      const { turns } = await server.api.get(`/api/session-matches?${new URLSearchParams({ sessionId, q })}`);
      if (turns.length > 0) found.push(sessionId);
    }
    expect(found.length).toBeGreaterThan(0);
    expect(found.sort()).toEqual(await listed({ q }));
  },
);

it('lists as likely failures the sessions in which analysis finds a failed tool', async () => {
  const failing = trajectories.filter((messages) =>
    messages.some(({ role, content }) => role === 'tool' && content?.startsWith('Error')),
  );
  expect(failing).toHaveLength(36);
  expect(await listed({ errors: 'true' })).toHaveLength(36);
  expect(await listed({ errors: 'true' })).toEqual(withFinding('tool_failed'));
});

it('calls a turn unanswered only where the recording stops in the middle of the work', () => {
  const cutShort = trajectories.filter((messages) => {
    const lastTurn = messages.slice(messages.findLastIndex(({ role }) => role === 'user'));
    const { role, name, content } = lastTurn.at(-1)!;
    const hasText = lastTurn.some((message) => message.role === 'assistant' && message.content);
    if (role === 'user') return !/###STOP###|Thank you!$/.test(content!);
    return role === 'tool' && name !== 'transfer_to_human_agents' && !hasText;
  });
  expect(withFinding('unanswered')).toHaveLength(cutShort.length);
  expect(cutShort).toHaveLength(2);
});
