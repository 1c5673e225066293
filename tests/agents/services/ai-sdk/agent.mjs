// An AI SDK route for useChat, on the Responses API. A person must approve each refund.
import { openai } from '@ai-sdk/openai';
import { serve } from '@hono/node-server';
import { convertToModelMessages, stepCountIs, streamText, tool, validateUIMessages } from 'ai';
import { Hono } from 'hono';
import { z } from 'zod';

const inputSchema = z.object({ order_id: z.string() });
const tools = {
  lookup_order: tool({
    description: 'Looks up an order.',
    inputSchema,
    execute: async ({ order_id }) => `${order_id}: a tent, delivered`,
  }),
  refund_order: tool({
    description: 'Refunds an order.',
    inputSchema,
    needsApproval: true,
    execute: async ({ order_id }) => `${order_id}: refunded`,
  }),
};

const app = new Hono().post('/api/chat', async ({ req }) => {
  const messages = await validateUIMessages({ messages: (await req.json()).messages, tools });
  const result = streamText({
    model: openai('gpt-5-mini'),
    system: 'You work for a camping shop. Refund an order when asked.',
    messages: await convertToModelMessages(messages),
    tools,
    stopWhen: stepCountIs(5),
  });
  return result.toUIMessageStreamResponse();
});

serve({ fetch: app.fetch, hostname: '127.0.0.1', port: Number(process.env.PORT ?? 3000) });
