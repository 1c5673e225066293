/** What every player needs: an exporter, a loop over the script, and hand-written agents for the bare SDKs. */
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { z } from 'zod';
import { IMAGE, IMAGE_BASE64, IMAGE_URL, SYSTEM_PROMPT, TOOL_SCHEMA, TOOLS, TURNS } from './script.js';

// Stack traces would put this machine's paths in the captures.
Error.stackTraceLimit = 0;

export const { MODEL_URL, OTLP_URL, SESSION_ID } = process.env;
export const CLIENT = { apiKey: 'unused', baseURL: `${MODEL_URL}/v1` };
export const GPT = 'gpt-4o-mini';
export const CLAUDE = 'claude-haiku-4-5';
export const toolInput = z.object({ order_id: z.string() });
export const resource = resourceFromAttributes({ 'service.name': 'bicycle-shop' });

export const traceExporter = () => new OTLPTraceExporter({ url: `${OTLP_URL}/v1/traces` });

export function startTracing(processor = new BatchSpanProcessor(traceExporter())) {
  const provider = new NodeTracerProvider({ resource, spanProcessors: [processor] });
  provider.register();
  return provider;
}

/** A turn's message: plain text, or parts with `image` in its place. */
export const contentOf = ({ user }, image) =>
  user.length === 1 ? user[0] : user.map((part) => (part === IMAGE ? image : { type: 'text', text: part }));

export const OPENAI_IMAGE = { type: 'image_url', image_url: { url: IMAGE_URL } };

/** Plays every turn, then tells the recorder `about` the library: its model, and what it is known not to send. */
export async function play(playTurn, flush, about) {
  for (const turn of TURNS) {
    await playTurn(turn);
    await flush();
  }
  process.send(about, () => process.exit(0));
}

const runDirectly = (tool, input) => tool.run(input);

async function callTool(runTool, name, input) {
  try {
    const tool = TOOLS.find((candidate) => candidate.name === name);
    return { content: JSON.stringify(await runTool(tool, input)) };
  } catch (error) {
    return { content: `Error: ${error.message}`, isError: true };
  }
}

async function collect(chunks) {
  const message = { role: 'assistant', content: '' };
  for await (const chunk of chunks) {
    const { content, tool_calls } = chunk.choices[0]?.delta ?? {};
    message.content += content ?? '';
    if (tool_calls) message.tool_calls = [...(message.tool_calls ?? []), ...tool_calls];
  }
  return message;
}

export function openAiAgent(client, runTool = runDirectly) {
  const messages = [{ role: 'system', content: SYSTEM_PROMPT }];
  const tools = TOOLS.map(({ name, description }) => ({
    type: 'function',
    function: { name, description, parameters: TOOL_SCHEMA },
  }));
  return async (turn) => {
    messages.push({ role: 'user', content: contentOf(turn, OPENAI_IMAGE) });
    for (;;) {
      const streaming = turn.stream && { stream: true, stream_options: { include_usage: true } };
      const request = { model: GPT, temperature: 0.2, messages: [...messages], tools, ...streaming };
      const response = await client.chat.completions.create(request);
      const reply = turn.stream ? await collect(response) : response.choices[0].message;
      messages.push(reply);
      if (!reply.tool_calls) return reply.content;
      const results = reply.tool_calls.map(async (call) => {
        const { content } = await callTool(runTool, call.function.name, JSON.parse(call.function.arguments));
        return { role: 'tool', tool_call_id: call.id, content };
      });
      messages.push(...(await Promise.all(results)));
    }
  };
}

export function anthropicAgent(client) {
  const messages = [];
  const tools = TOOLS.map(({ name, description }) => ({ name, description, input_schema: TOOL_SCHEMA }));
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: IMAGE_BASE64 } };
  return async (turn) => {
    messages.push({ role: 'user', content: contentOf(turn, image) });
    for (;;) {
      const request = {
        model: CLAUDE,
        max_tokens: 500,
        temperature: 0.2,
        system: SYSTEM_PROMPT,
        messages: [...messages],
        tools,
      };
      const { content } = await (turn.stream
        ? client.messages.stream(request).finalMessage()
        : client.messages.create(request));
      messages.push({ role: 'assistant', content });
      const calls = content.filter((block) => block.type === 'tool_use');
      if (calls.length === 0) return;
      const results = calls.map(async ({ id, name, input }) => {
        const { content, isError } = await callTool(runDirectly, name, input);
        return { type: 'tool_result', tool_use_id: id, content, is_error: isError };
      });
      messages.push({ role: 'user', content: await Promise.all(results) });
    }
  };
}

/** The span that an application would open around each turn. */
export const inSessionSpan = (provider, playTurn) => (turn) =>
  provider
    .getTracer('bicycle-shop')
    .startActiveSpan('handle message', { attributes: { 'session.id': SESSION_ID } }, (span) =>
      playTurn(turn).finally(() => span.end()),
    );

/** An agent on the AI SDK, whose versions differ in the `settings` that turn telemetry on. */
export function aiSdkAgent({ generateText, streamText, stepCountIs, tool }, settings) {
  const messages = [];
  const tools = Object.fromEntries(
    TOOLS.map(({ name, description, run }) => [
      name,
      tool({ description, inputSchema: toolInput, execute: run }),
    ]),
  );
  return async (turn) => {
    messages.push({ role: 'user', content: contentOf(turn, { type: 'image', image: IMAGE_URL }) });
    const request = { ...settings, temperature: 0.2, messages, tools, stopWhen: stepCountIs(5) };
    const result = await (turn.stream ? streamText : generateText)(request);
    if (turn.stream) await result.consumeStream();
    messages.push(...((await result.responseMessages) ?? (await result.response).messages));
  };
}
