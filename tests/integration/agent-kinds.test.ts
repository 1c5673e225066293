import { expect, onTestFinished, test, vi } from 'vitest';
import type { AgentKind } from '../../server/agents/agent-kind.js';
import { createRun } from '../support/replay.js';
import { startTestServer } from '../support/server.js';

// A new kind is one entry, and one line in `kinds.ts`. This file adds both, and changes nothing else.

const forgottenRuns = vi.hoisted((): string[] => []);

vi.mock('../../server/agents/kinds.js', async (importOriginal) => {
  const { AGENT_KINDS } = await importOriginal<typeof import('../../server/agents/kinds.js')>();
  const { z } = await import('zod');
  const schema = z.strictObject({
    id: z.string(),
    kind: z.literal('parrot'),
    url: z.url(),
    prefix: z.string().optional(),
    stateless: z.boolean().optional(),
  });
  const parrot: AgentKind<ReturnType<typeof schema.parse>> = {
    name: 'parrot',
    capabilities: { takesRecordedToolResults: true },
    settings: {
      label: 'Parrot',
      schema,
      target: ({ url }) => url,
      editable: {
        schema: schema.omit({ id: true, stateless: true }),
        form: {
          title: 'A parrot',
          exampleUrl: 'parrot://polly',
          fields: [{ name: 'prefix', label: 'Prefix' }],
        },
      },
    },
    createAdapter: () => ({
      createAgent: ({ id, kind, prefix = '', stateless = false }) => ({
        summary: { id, name: id, kind, capabilities: { takesRecordedHistory: stateless } },
        suggestedModels: [],
        describe: async () => ({
          model: null,
          systemPrompt: null,
          tools: [],
          parameters: {},
          models: [],
          supports: [],
          stateful: !stateless,
          runsRealTools: false,
          notes: [],
        }),
        check() {},
        open: async ({ runId, arm }) => ({
          id: `${runId}-${arm}`,
          overrides: [],
          async send({ text, emit }) {
            emit({ type: 'text', text: prefix + text });
            return { messages: [] };
          },
          async close() {},
        }),
      }),
      forgetRun: async (runId) => void forgottenRuns.push(runId),
    }),
  };
  return { AGENT_KINDS: [...AGENT_KINDS, parrot] };
});

const POLLY = { id: 'polly', kind: 'parrot', url: 'parrot://polly', prefix: 'Squawk: ', stateless: true };

async function serverWithPolly() {
  const server = await startTestServer({ settings: { agents: [POLLY] } });
  onTestFinished(() => server.dispose());
  return server;
}

test('a new kind is checked against its own schema, and offered by the settings page', async () => {
  const { api } = await serverWithPolly();
  const input = { kind: 'parrot', url: 'parrot://kiki', prefix: 'Hi: ' };
  const view = await api.put('/api/settings/agents/kiki', input);
  expect(view.agents).toMatchObject([
    { id: 'polly', kindLabel: 'Parrot', target: 'parrot://polly', input: null },
    { id: 'kiki', input },
  ]);
  expect(view.agentForms.map(({ kind }) => kind)).toEqual(['http', 'town', 'acp', 'parrot']);
  for (const wrong of [{ prefix: 1 }, { stateless: true }, { kind: 'model' }, { kind: 'unknown' }]) {
    expect((await api.request('PUT', '/api/settings/agents/kiki', { ...input, ...wrong })).status).toBe(400);
  }
});

test("an agent is listed with its kind's capabilities and its own", async () => {
  const { api } = await serverWithPolly();
  expect(await api.get('/api/agents')).toMatchObject([
    {
      id: 'polly',
      kind: 'parrot',
      capabilities: { takesRecordedToolResults: true, takesRecordedHistory: true, replaysRequests: false },
    },
    { id: 'model', capabilities: { replaysRequests: true } },
  ]);
});

test('a new kind plays a run, which keeps its capabilities once the agent is gone', async () => {
  const server = await serverWithPolly();
  const run = await createRun(server, ['One', 'Two'], { agentId: 'polly', variants: [{}] });
  await run.post('start', { autoRun: true });
  const { arms } = await run.reaches({ status: 'completed' });
  expect(arms.variant.turns.map(({ output }) => output)).toEqual(['Squawk: One', 'Squawk: Two']);

  await server.app.settings.update(() => ({}));
  expect((await run.get()).setups.control.agent.capabilities).toMatchObject({
    takesRecordedToolResults: true,
    takesRecordedHistory: true,
    replaysRequests: false,
  });

  await server.api.delete(run.path);
  await expect.poll(() => forgottenRuns).toEqual([run.id]);
});
