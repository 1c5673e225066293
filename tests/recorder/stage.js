/** What every player needs: an exporter, and a loop over the scenarios. */
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { z } from 'zod';
import { PDF, SCENARIOS } from './scenarios.js';
import { IMAGE } from './script.js';

// Stack traces would put this machine's paths in the captures.
Error.stackTraceLimit = 0;

export const { MODEL_URL, OTLP_URL } = process.env;
export const CLIENT = { apiKey: 'unused', baseURL: `${MODEL_URL}/v1` };
export const GPT = { small: 'gpt-4o-mini', large: 'gpt-4.1', reasoning: 'gpt-5-mini' };
export const CLAUDE = {
  small: 'claude-haiku-4-5',
  large: 'claude-sonnet-4-6',
  reasoning: 'claude-haiku-4-5',
  newest: 'claude-opus-5',
};
export const toolInput = z.object({ order_id: z.string() });
export const ticket = z.object({ topic: z.enum(['repair', 'hours']), urgent: z.boolean() });
export const resource = resourceFromAttributes({ 'service.name': 'bicycle-shop' });

export const traceExporter = () => new OTLPTraceExporter({ url: `${OTLP_URL}/v1/traces` });

export function startTracing(processor = new BatchSpanProcessor(traceExporter())) {
  const provider = new NodeTracerProvider({ resource, spanProcessors: [processor] });
  provider.register();
  return provider;
}

/** The messages that begin a turn. The user's is plain text, or parts with `image` and `pdf` in their places. */
export function messagesOf({ user, notice }, { image, pdf, textType = 'text' }) {
  const partOf = (part) => ({ [IMAGE]: image, [PDF]: pdf })[part] ?? { type: textType, text: part };
  const message = { role: 'user', content: user.length === 1 ? user[0] : user.map(partOf) };
  return notice ? [{ role: 'system', content: notice }, message] : [message];
}

/** Runs a tool for a hand-written agent. */
export async function callTool(agent, name, input, runTool = (tool) => tool.run(input)) {
  try {
    const tool = agent.tools.find((candidate) => candidate.name === name);
    const output = await runTool(tool, input);
    return { content: typeof output === 'string' ? output : JSON.stringify(output) };
  } catch (error) {
    return { content: `Error: ${error.message}`, isError: true };
  }
}

/** The span that an application would open around each turn. */
export const inSessionSpan = (provider, sessionId, playTurn) => (turn) =>
  provider
    .getTracer('bicycle-shop')
    .startActiveSpan('handle message', { attributes: { 'session.id': sessionId } }, (span) =>
      playTurn(turn).finally(() => span.end()),
    );

async function tellRecorder(path, message) {
  const request = { method: 'POST', body: JSON.stringify(message) };
  return (await fetch(process.env.RECORDER_URL + path, request)).json();
}

/**
 * Plays each scenario on the agent that `createAgent(scenario, sessionId)` gives, which is a function of a turn.
 * `about` tells of the library: its model, and what it is known not to send.
 */
export async function play(createAgent, flush, { lacksResponses, ...about }) {
  for (const scenario of SCENARIOS) {
    if (scenario.usesResponses && lacksResponses) continue;
    const { sessionId } = await tellRecorder('/begin', { scenario: scenario.name, about });
    if (!sessionId) continue;
    const playTurn = createAgent(scenario, sessionId);
    for (const turn of scenario.turns) {
      await playTurn(turn);
      await flush();
    }
    await tellRecorder('/end', {});
  }
  process.exit(0);
}
