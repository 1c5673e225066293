import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HttpAgent } from '@ag-ui/client';
import { describe, expect, test } from 'vitest';
import type { TestServer } from '../support/server.js';
import { deploy, serviceSetting } from './support/services.js';
import {
  compare,
  EDIT,
  expectChangedByGateway,
  expectRefundAsked,
  expectSessions,
  expectTurns,
  importConversation,
  MESSAGES,
  PROMPT,
  SLOW,
  startLockstep,
  startModel,
  tokensOf,
  type Comparison,
} from './support/shop.js';

const MODELS = ['gpt-4o-mini', 'gpt-4.1'];
const SESSION = 'from-production';

/** Has the conversation with a deployed agent, through AG-UI's own client. */
async function converse(url: string) {
  const client = new HttpAgent({ url, threadId: SESSION });
  for (const content of MESSAGES) {
    client.addMessage({ id: crypto.randomUUID(), role: 'user', content });
    await client.runAgent();
    const resume = client.pendingInterrupts.map(({ id }) => ({
      interruptId: id,
      status: 'resolved' as const,
      payload: { approved: true },
    }));
    if (resume.length > 0) await client.runAgent({ resume });
  }
}

/** Waits for the agent's own spans in each turn's trace, and checks that each model call counts once. */
async function expectTelemetryJoined(server: TestServer, run: Comparison) {
  for (const arm of ['control', 'variant']) {
    for (const [turn, requests] of [1, 2, 1].entries()) {
      const served = async () => {
        const { traceId } = (await run.reload()).arms[arm].turns[turn];
        const { spans } = await server.api.get(`/api/traces/${traceId}`);
        return spans.filter(({ name }) => name === 'POST /');
      };
      await expect.poll(served).toHaveLength(requests);
    }
  }
  await expectSessions(server, run);
}

describe('Pydantic AI over AG-UI, with OpenTelemetry', SLOW, () => {
  test('is recorded in production, and replayed with another prompt and model', async () => {
    const model = await startModel();
    const setting = serviceSetting('pydantic-ai', model.url);
    const server = await startLockstep([setting]);
    await converse(await deploy(setting, server.otlpUrl));
    const production = async () => (await server.api.get('/api/overview')).all.totals;
    await expect.poll(production).toMatchObject({ sessions: 1, calls: 5, ...tokensOf(5) });
    expect(await server.api.get(`/api/agent-config?sessionId=${SESSION}`)).toMatchObject({
      model: MODELS[0],
      systemPrompt: PROMPT,
      tools: [{ name: 'lookup_order' }, { name: 'refund_order' }],
    });
    model.requests.length = 0;

    const run = await compare(server, SESSION, { variants: [{ model: MODELS[1], promptEdits: [EDIT] }] });

    await expectTelemetryJoined(server, run);
    // The agent's spans name the prompt and model that it asked for, which must not undo the confirmation.
    expectChangedByGateway({ ...run, ...(await run.reload()) }, model, 'chat', MODELS);
    expectRefundAsked(run, model);
    expect(await production()).toMatchObject({ sessions: 1, calls: 5, ...tokensOf(5) });
  });

  test('is replayed where it already runs, and its telemetry alone gives the tokens', async () => {
    const model = await startModel();
    const server = await startLockstep([]);
    const url = await deploy(serviceSetting('pydantic-ai', model.url), server.otlpUrl);
    const agents = [{ id: 'deployed', kind: 'http', protocol: 'ag-ui', url }];
    writeFileSync(join(server.dataDir, 'settings.json'), JSON.stringify({ agents }));
    await expect
      .poll(() => server.api.get('/api/agents'))
      .toContainEqual(expect.objectContaining({ id: 'deployed' }));
    const sessionId = await importConversation(server, MODELS[0]);

    const run = await compare(server, sessionId, { agentId: 'deployed', variants: [{}] });

    await expectTelemetryJoined(server, run);
    const joined = await run.reload();
    for (const arm of ['control', 'variant']) expectTurns(joined, arm, MODELS[0]);
    expect(model.refusals).toEqual([]);
    expectRefundAsked(run, model);
  });
});
