import {
  environment,
  install,
  langfuseEnvironment,
  lines,
  MANY_ATTRIBUTES,
  NAME_THE_SESSION,
  START_TRACING,
  type SetupGuide,
  type Step,
} from './steps.js';

const EXPORTER = '@opentelemetry/exporter-trace-otlp-proto';
const TRACING = `@opentelemetry/sdk-trace-node ${EXPORTER}`;

const typescript = (code: string, text = NAME_THE_SESSION): Step => ({ text, title: 'TypeScript', code });

const START = typescript(
  `import { OTLPTraceExporter } from '${EXPORTER}';
import { NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';

new NodeTracerProvider({
  spanProcessors: [new SimpleSpanProcessor(new OTLPTraceExporter())],
}).register();`,
  START_TRACING,
);

export const JAVASCRIPT_GUIDES: SetupGuide[] = [
  {
    value: 'ai-sdk-7',
    label: 'Vercel AI SDK 7',
    steps: (endpoint) => [
      install(`npm install ai@7 @ai-sdk/openai @ai-sdk/otel ${TRACING}`),
      environment(endpoint),
      START,
      typescript(`import { openai } from '@ai-sdk/openai';
import { OpenTelemetry } from '@ai-sdk/otel';
import { generateText, registerTelemetry } from 'ai';

registerTelemetry(new OpenTelemetry({ runtimeContext: true }));

await generateText({
  model: openai('gpt-4o-mini'),
  prompt: question,
  runtimeContext: { sessionId: conversationId },
  telemetry: { includeRuntimeContext: { sessionId: true } },
});`),
    ],
  },
  {
    value: 'ai-sdk',
    label: 'Vercel AI SDK 6',
    steps: (endpoint) => [
      install(`npm install ai@6 @ai-sdk/openai@3 ${TRACING}`),
      environment(endpoint),
      START,
      typescript(
        `import { openai } from '@ai-sdk/openai';
import { generateText } from 'ai';

await generateText({
  model: openai('gpt-4o-mini'),
  prompt: question,
  experimental_telemetry: { isEnabled: true, metadata: { sessionId: conversationId } },
});`,
        `${NAME_THE_SESSION} AI SDK 5 takes the same option.`,
      ),
    ],
  },
  {
    value: 'langchain-js',
    label: 'LangChain and LangGraph',
    steps: (endpoint) => [
      install(
        `npm install langchain @langchain/core @langchain/openai @arizeai/openinference-instrumentation-langchain ${TRACING}`,
      ),
      environment(endpoint, MANY_ATTRIBUTES),
      START,
      typescript(
        `import { LangChainInstrumentation } from '@arizeai/openinference-instrumentation-langchain';
import * as callbacks from '@langchain/core/callbacks/manager';
import { createAgent } from 'langchain';

new LangChainInstrumentation().manuallyInstrument(callbacks);

const agent = createAgent({ model: 'openai:gpt-4o-mini' });
await agent.invoke({ messages }, { configurable: { thread_id: conversationId } });`,
        'Turn tracing on. Each thread becomes a session.',
      ),
    ],
  },
  {
    value: 'mastra',
    label: 'Mastra',
    steps: ({ url, needsToken }) => [
      install(
        `npm install @mastra/core@1 @mastra/observability@1 @mastra/otel-exporter@1 @ai-sdk/openai ${EXPORTER}`,
      ),
      typescript(
        lines(
          `import { openai } from '@ai-sdk/openai';
import { Mastra } from '@mastra/core';
import { Agent } from '@mastra/core/agent';
import { Observability } from '@mastra/observability';
import { OtelExporter } from '@mastra/otel-exporter';

const custom = {
  endpoint: '${url}/v1/traces',
  protocol: 'http/protobuf',`,
          needsToken && '  headers: { Authorization: `Bearer ${process.env.LOCKSTEP_INGEST_TOKEN}` },',
          `} as const;
const exporters = [new OtelExporter({ provider: { custom } })];

const model = openai('gpt-4o-mini');
const agent = new Agent({ id: 'assistant', name: 'Assistant', instructions: 'Help.', model });
const mastra = new Mastra({
  agents: { agent },
  observability: new Observability({ configs: { otel: { serviceName: 'my-agent', exporters } } }),
});

await agent.generate(question, { tracingOptions: { metadata: { threadId: conversationId } } });
await mastra.shutdown(); // Sends the last spans before a script ends.`,
        ),
        'Add an exporter, and name the conversation. A memory thread names it too.',
      ),
    ],
  },
  {
    value: 'opentelemetry-js',
    label: 'OpenTelemetry',
    steps: (endpoint) => [
      install(
        'npm install openai@6 @opentelemetry/api @opentelemetry/sdk-node @opentelemetry/instrumentation-openai',
      ),
      environment(endpoint, 'export OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true'),
      typescript(
        `import { createRequire } from 'node:module';
import { trace } from '@opentelemetry/api';
import { OpenAIInstrumentation } from '@opentelemetry/instrumentation-openai';
import { NodeSDK } from '@opentelemetry/sdk-node';

const sdk = new NodeSDK({ instrumentations: [new OpenAIInstrumentation()] });
sdk.start();
// The instrumentation patches the client as it is required.
const { OpenAI } = createRequire(import.meta.url)('openai');

await trace.getTracer('my-agent').startActiveSpan('turn', async (span) => {
  span.setAttribute('gen_ai.conversation.id', conversationId);
  await new OpenAI().chat.completions.create({ model: 'gpt-4o-mini', messages });
  span.end();
});
await sdk.shutdown(); // Sends the last spans before a script ends.`,
        `${NAME_THE_SESSION} This library puts the messages in logs, which NodeSDK exports too.`,
      ),
    ],
  },
  {
    value: 'langfuse',
    label: 'Langfuse',
    steps: (endpoint) => [
      install(
        'npm install openai @langfuse/openai @langfuse/otel @langfuse/tracing @opentelemetry/sdk-trace-node',
      ),
      langfuseEnvironment(endpoint),
      typescript(`import { observeOpenAI } from '@langfuse/openai';
import { LangfuseSpanProcessor } from '@langfuse/otel';
import { propagateAttributes } from '@langfuse/tracing';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import OpenAI from 'openai';

const provider = new NodeTracerProvider({ spanProcessors: [new LangfuseSpanProcessor()] });
provider.register();

await propagateAttributes({ sessionId: conversationId }, () =>
  observeOpenAI(new OpenAI()).chat.completions.create({ model: 'gpt-4o-mini', messages }),
);
await provider.shutdown(); // Sends the last spans before a script ends.`),
    ],
  },
];
