import { createOpenAI } from '@ai-sdk/openai';
import { Mastra } from '@mastra/core';
import { Agent } from '@mastra/core/agent';
import { createTool } from '@mastra/core/tools';
import { Observability } from '@mastra/observability';
import { OtelExporter } from '@mastra/otel-exporter';
import { IMAGE_URL, SYSTEM_PROMPT, TOOLS } from '../script.js';
import { CLIENT, contentOf, GPT, OTLP_URL, play, SESSION_ID, toolInput } from '../stage.js';

const exporter = new OtelExporter({
  provider: { custom: { endpoint: `${OTLP_URL}/v1/traces`, protocol: 'http/json' } },
  signals: { logs: false },
});
const tools = Object.fromEntries(
  TOOLS.map(({ name, description, run }) => [
    name,
    createTool({ id: name, description, inputSchema: toolInput, execute: run }),
  ]),
);
const model = createOpenAI(CLIENT).chat(GPT);
const agent = new Mastra({
  agents: { shop: new Agent({ id: 'shop', name: 'shop', instructions: SYSTEM_PROMPT, model, tools }) },
  observability: new Observability({
    configs: { otel: { serviceName: 'bicycle-shop', exporters: [exporter] } },
  }),
  logger: false,
}).getAgent('shop');

const messages = [];
async function playTurn(turn) {
  messages.push({ role: 'user', content: contentOf(turn, { type: 'image', image: IMAGE_URL }) });
  const options = {
    modelSettings: { temperature: 0.2 },
    tracingOptions: { metadata: { threadId: SESSION_ID } },
  };
  const result = await (turn.stream
    ? (await agent.stream(messages, options)).getFullOutput()
    : agent.generate(messages, options));
  messages.push(...result.response.messages);
}
await play(playTurn, () => exporter.flush(), { model: GPT, timesFirstToken: true });
