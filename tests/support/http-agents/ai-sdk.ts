import { createAnthropic } from '@ai-sdk/anthropic';
import { convertToModelMessages, stepCountIs, streamText, tool, validateUIMessages } from 'ai';
import { z } from 'zod';
import { sendJson, startLoopback } from '../loopback.js';
import { startModelServer } from '../model-server.js';
import { EXCEPTION, heard, ORDER, shopState, THOUGHT } from './shop.js';

const inputSchema = z.object({ id: z.string() });
const tools = {
  lookup: tool({ inputSchema, execute: async () => ORDER }),
  refund: tool({ inputSchema, needsApproval: true, execute: async () => 'refunded' }),
  // With no `execute`, this one is the client's to run.
  locate: tool({ inputSchema }),
};
const TOOL_FOR = { order: 'lookup', refund: 'refund', locate: 'locate' };

/** A route of the real AI SDK, on a strict scripted model that refuses thinking whose signature was lost. */
export async function startAiSdkShop() {
  const state = shopState();
  const provider = await startModelServer(({ prompt, last, messages }) => {
    if (prompt === 'boom') return { error: { status: 400 } };
    if (prompt === 'hang') return { text: 'Wait', afterText: 'hang' };
    const name = TOOL_FOR[prompt];
    if (name && last.role === 'user')
      return { reasoning: THOUGHT, text: 'One moment.', toolCalls: [{ name, input: { id: 'A-1' } }] };
    return heard(messages.filter(({ role }) => role === 'user').map(({ text }) => text));
  });
  const model = createAnthropic({ baseURL: `${provider.url}/v1`, apiKey: 'test' })('claude-sonnet-4-5');
  const route = await startLoopback(async ({ url, headers }, response, text) => {
    const body = JSON.parse(text);
    state.requests.push({ path: url!, headers, body });
    const messages = await validateUIMessages({ messages: body.messages, tools }).catch(() => null);
    if (!messages) return sendJson(response, 400, { error: 'Invalid messages' });
    const closed = new AbortController();
    response.on('close', () => {
      if (!response.writableEnded) state.cancelled.open();
      closed.abort();
    });
    streamText({
      model,
      tools,
      messages: await convertToModelMessages(messages),
      providerOptions: { anthropic: { thinking: { type: 'enabled', budgetTokens: 1024 } } },
      stopWhen: stepCountIs(5),
      abortSignal: closed.signal,
      onError() {},
    }).pipeUIMessageStreamToResponse(response, { onError: () => EXCEPTION });
  });
  return {
    ...state,
    provider,
    url: `${route.url}/api/chat`,
    stop: () => Promise.all([route.stop(), provider.stop()]),
  };
}
