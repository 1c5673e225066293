import { UNKNOWN_MEASURES } from '../../src/lib/domain/measures.js';
import type { Span } from '../../src/lib/protocol/records.js';
import type { AgentEvent, Overrides } from '../../server/agents/agent.js';
import { openGateway } from '../../server/agents/gateway/index.js';
import type { RecordedStep, Recording } from '../../server/telemetry/recording.js';

export interface RecordedAs {
  prompt: string | null;
  model?: string;
  tools?: string[];
  api?: RecordedStep['request']['api'];
  agent?: string;
  parameters?: object;
}

export const callOf = ({
  prompt,
  model = 'gpt-4o',
  tools = [],
  api = null,
  agent,
  parameters = {},
}: RecordedAs): RecordedStep => ({
  spanId: null,
  agent: agent ?? null,
  model,
  provider: null,
  request: {
    api,
    messages: prompt === null ? [] : [{ role: 'system', parts: [{ type: 'text', text: prompt }] }],
    tools: tools.map((name) => ({ name })),
    parameters,
  },
  answer: [],
  gaps: [],
});

/** A recording with these conversation calls in each turn, the first being the main one, and these calls beside them. */
export const recordingOf = (turns: RecordedAs[][], beside: RecordedAs[] = []) =>
  ({
    systemPrompt: turns[0]![0]!.prompt,
    turns: turns.map(() => ({ modelCalls: [], metrics: UNKNOWN_MEASURES })),
    steps: turns.map((calls) => calls.map(callOf)),
    sideCalls: beside.map((call) => ({ ...callOf(call), turns: [0] })),
  }) as unknown as Recording;

/** Variables that lead every provider to one loopback server, so that no call can reach a vendor. */
export const upstreamsAt = (url: string) => ({
  OPENAI_BASE_URL: `${url}/v1`,
  ANTHROPIC_BASE_URL: url,
  GOOGLE_GEMINI_BASE_URL: url,
});

/** A gateway in front of `url`, with the spans that it writes. */
export async function startGateway(url: string, env: Record<string, string> = {}) {
  const spans: Span[] = [];
  const gateway = await openGateway({
    env: { ...upstreamsAt(url), ...env },
    providers: () => [],
    telemetry: { write: async (batch) => spans.push(...batch.spans) as any },
  });
  function attach(overrides: Overrides, recording: Recording) {
    spans.length = 0;
    const arm = gateway.attach({ runId: 'run', arm: 'variant', overrides, recording }, 'session');
    const events: AgentEvent[] = [];
    let turn = 0;
    return {
      arm,
      events,
      of: (type: string): any[] => events.filter((event) => event.type === type),
      play: <Result>(work: () => PromiseLike<Result>) =>
        arm.during(
          { turn: turn++, traceId: 'a'.repeat(32), emit: (event) => events.push(event), showTools: true },
          async () => work(),
        ),
    };
  }
  return { gateway, env: gateway.env, spans, attach, close: () => gateway.close() };
}

export type TestGateway = Awaited<ReturnType<typeof startGateway>>;
