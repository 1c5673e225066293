import { createOpenAI } from '@ai-sdk/openai';
import { Agent } from '@mastra/core/agent';
import { Mastra } from '@mastra/core/mastra';
import { createTool } from '@mastra/core/tools';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { z } from 'zod';

const provider = new NodeTracerProvider({
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
});
provider.register();

const check_stock = createTool({
  id: 'check_stock',
  description: 'Looks an item up.',
  inputSchema: z.object({ item: z.string() }),
  execute: async () => '4 left in aisle C',
});
const agent = new Agent({
  name: 'helper',
  instructions: 'You help at a garden centre.',
  model: createOpenAI({ baseURL: process.env.OPENAI_BASE_URL }).chat('gpt-4o-mini'),
  tools: { check_stock },
});

// Mastra's own start-up script sets this once tracing is registered.
globalThis.___MASTRA_TELEMETRY___ = true;
const mastra = new Mastra({ agents: { agent }, logger: false, telemetry: { enabled: true } });

const messages = [];
for (const content of ['Is the fig sapling in stock?', 'How often should I water it?']) {
  messages.push({ role: 'user', content });
  const answer = await mastra.getAgent('agent').stream(messages);
  messages.push({ role: 'assistant', content: await answer.text });
}
// The last spans end after the answer has come.
process.once('beforeExit', () => provider.shutdown());
