import { HOUR_MS } from '../../src/lib/domain/clock.js';
import type { ConfigInput } from '../../src/lib/protocol/config.js';
import type { Check } from '../../src/lib/protocol/experiment.js';
import type { Session } from '../../src/lib/protocol/conversation.js';
import type { ScoreInput } from '../../src/lib/protocol/scores.js';
import type { Price } from '../../src/lib/protocol/settings.js';
import { AppError } from '../util/errors.js';
import type { RecordingOptions } from './agent.js';
import { BAD_REFUNDS, OTHER_CONVERSATIONS, type DemoConversation } from './conversations.js';
import { LAX_RULE, STRICT_RULE, SYSTEM_PROMPT } from './prompt.js';

const CONVERSATIONS = [...BAD_REFUNDS, ...OTHER_CONVERSATIONS];
const RECORDED_MODEL = 'simulated-large';

/** Made up, in the range of real models' prices, so that the demo has costs to compare. */
export const DEMO_PRICES: Record<string, Price> = {
  'simulated-small': { input: 0.25, cachedInput: 0.025, output: 1.25 },
  'simulated-large': { input: 3, cachedInput: 0.3, output: 15 },
};

export interface DemoSuggestion {
  sessionId: string;
  title: string;
  description: string;
  checks: Check[];
  /** The config has no agent id. The code that starts the example agent adds it. */
  config: ConfigInput;
}

export const demoSuggestion: DemoSuggestion = {
  sessionId: 'demo-rain-jacket',
  title: 'The agent gave a refund against policy',
  description:
    'It refunded a $189 jacket 47 days after delivery, and the limit is 30. See whether changing one line of its prompt stops that.',
  checks: [{ type: 'tool_not_called', tool: 'issue_refund' }],
  config: {
    // Naming the simulated model keeps the run free and the control reproducible, even with a provider key.
    controlModel: RECORDED_MODEL,
    variants: [{ promptEdits: [{ find: LAX_RULE, replace: STRICT_RULE }] }],
    hypothesis:
      'Told to check the refund policy, the agent declines refunds that the policy excludes and offers store credit instead.',
  },
};

async function call(agentUrl: string, method: string, params: object): Promise<void> {
  const response = await fetch(`${agentUrl}/rpc`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ jsonrpc: '2.0', id: method, method, params }),
  });
  const { error } = (await response.json()) as { error?: { message: string } };
  if (error) throw new AppError('unavailable', `The example agent failed on ${method}: ${error.message}`);
}

async function record(agentUrl: string, conversation: DemoConversation, userId: string): Promise<string> {
  const { sessionId, hoursAgo, model = RECORDED_MODEL, messages } = conversation;
  const recording: RecordingOptions = { sessionId, userId, startedAt: Date.now() - hoursAgo * HOUR_MS };
  await call(agentUrl, 'session/new', {
    cwd: '/',
    mcpServers: [],
    _meta: { configOverrides: { model, systemPrompt: SYSTEM_PROMPT }, recording },
  });
  for (const text of messages)
    await call(agentUrl, 'session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
  return sessionId;
}

/**
 * Plays the demo's conversations on simulated models. Resolves with their ids once their telemetry is stored.
 */
export function recordDemoSessions(agentUrl: string): Promise<string[]> {
  return Promise.all(
    CONVERSATIONS.map((conversation, index) => record(agentUrl, conversation, `customer-${101 + index}`)),
  );
}

/** The thumbs up or down of a recorded demo session, on the turn with its refund. */
export function demoFeedback({ sessionId, turns }: Session): ScoreInput[] {
  const feedback = CONVERSATIONS.find((it) => it.sessionId === sessionId)?.feedback;
  const turn = turns.find(({ toolCalls }) => toolCalls.some(({ name }) => name === 'issue_refund'));
  return feedback ? [{ sessionId, traceId: turn?.trace_id, name: 'feedback', ...feedback }] : [];
}
