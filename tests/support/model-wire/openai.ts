import { randomUUID } from 'node:crypto';
import { parseJson, stringifyJson } from '../../../src/lib/protocol/json.js';
import { blocksOf, halves, seen, textOf, type Answer, type Wire } from './wire.js';

const isSystem = ({ role }: any) => role === 'system' || role === 'developer';
const finishReason = ({ toolCalls }: Answer) => (toolCalls.length ? 'tool_calls' : 'stop');

const usageOf = ({ usage }: Answer) => ({
  prompt_tokens: usage.input,
  completion_tokens: usage.output,
  total_tokens: usage.input + usage.output,
  prompt_tokens_details: { cached_tokens: usage.cached ?? 0 },
});

const callsOf = ({ toolCalls }: Answer) =>
  toolCalls.map(({ id, name, input }, index) => ({
    index,
    id,
    type: 'function',
    function: { name, arguments: typeof input === 'string' ? input : stringifyJson(input) },
  }));

export const openai: Wire = {
  read: (_path, body) => ({
    model: body.model,
    stream: body.stream === true,
    system: body.messages
      .filter(isSystem)
      .map((message: any) => textOf(message.content))
      .join('\n'),
    tools: (body.tools ?? []).map((tool: any) => tool.function),
    schema: body.response_format?.json_schema?.schema,
    messages: body.messages
      .filter((message: any) => !isSystem(message))
      .map(({ role, content, tool_calls = [], tool_call_id }: any) =>
        seen(role, {
          text: textOf(content),
          images: blocksOf(content).flatMap((block) => block.image_url?.url ?? []),
          toolCallId: tool_call_id,
          toolCalls: tool_calls.map((call: any) => ({
            id: call.id,
            name: call.function.name,
            input: parseJson(call.function.arguments),
          })),
        }),
      ),
  }),

  whole(model, answer) {
    const calls = answer.toolCalls.length > 0 && { tool_calls: callsOf(answer) };
    const message = { role: 'assistant', content: answer.text, ...calls };
    const choices = [{ index: 0, message, finish_reason: finishReason(answer) }];
    return {
      id: randomUUID(),
      object: 'chat.completion',
      created: 1,
      model,
      choices,
      usage: usageOf(answer),
    };
  },

  events(model, answer) {
    const id = randomUUID();
    const event = (fields: object) =>
      `data: ${stringifyJson({ id, object: 'chat.completion.chunk', created: 1, model, ...fields })}\n\n`;
    const delta = (delta: object, finish_reason: string | null = null) =>
      event({ choices: [{ index: 0, delta, finish_reason }] });
    return {
      head: [
        delta({ role: 'assistant' }),
        ...halves(answer.reasoning).map((text) => delta({ reasoning_content: text })),
        ...halves(answer.text).map((content) => delta({ content })),
      ],
      tail: [
        ...callsOf(answer).map((call) => delta({ tool_calls: [call] })),
        delta({}, finishReason(answer)),
        event({ choices: [], usage: usageOf(answer) }),
        'data: [DONE]\n\n',
      ],
    };
  },
};
