import { randomUUID } from 'node:crypto';
import { stringifyJson, tryParseJson } from '../../../src/lib/domain/json.js';
import { blocksOf, halves, seen, splitSystem, textOf, type Answer, type Failure, type Wire } from './wire.js';

const finishReason = ({ toolCalls, finish }: Answer) => finish ?? (toolCalls.length ? 'tool_calls' : 'stop');

const usageOf = ({ usage }: Answer) => ({
  prompt_tokens: usage.input,
  completion_tokens: usage.output,
  total_tokens: usage.input + usage.output,
  prompt_tokens_details: { cached_tokens: usage.cached ?? 0 },
});

function reasoningOf({ profile, signature }: Answer, text: string, isLast: boolean) {
  if (profile === 'gemini') return {};
  if (profile === 'groq' || profile === 'cerebras') return { reasoning: text };
  if (profile !== 'openrouter') return { reasoning_content: text };
  const detail = { type: 'reasoning.text', text, format: 'anthropic-claude-v1', index: 0 };
  return { reasoning: text, reasoning_details: [{ ...detail, ...(isLast && { signature }) }] };
}

const callsOf = ({ toolCalls, profile, signature }: Answer) =>
  toolCalls.map(({ id, name, input }, index) => ({
    index,
    id,
    type: 'function',
    function: { name, arguments: typeof input === 'string' ? input : stringifyJson(input) },
    ...(profile === 'gemini' &&
      index === 0 && { extra_content: { google: { thought_signature: signature } } }),
  }));

const readMessage = ({ role, content, tool_calls, tool_call_id }: any) => [
  seen(role, {
    text: textOf(content),
    images: blocksOf(content).flatMap((block) => block.image_url?.url ?? []),
    files: blocksOf(content).flatMap(({ file, input_audio: audio }) =>
      audio ? `data:audio/${audio.format};base64,${audio.data}` : (file?.file_data ?? file?.file_id ?? []),
    ),
    toolCallId: tool_call_id,
    toolCalls: (tool_calls ?? []).map(({ id, function: call }: any) => ({
      id,
      name: call.name,
      input: tryParseJson(call.arguments) ?? call.arguments,
    })),
  }),
];

export function openaiError({ status, message, code, param }: Failure) {
  const usual = { 401: 'invalid_api_key', 404: 'model_not_found', 429: 'rate_limit_exceeded' }[status];
  const limit = code === 'insufficient_quota' ? code : 'requests';
  const type = status >= 500 ? 'server_error' : status === 429 ? limit : 'invalid_request_error';
  return { message, type, param: param ?? null, code: code ?? usual ?? null };
}

export const openai: Wire = {
  read: (_path, body) => ({
    model: body.model,
    stream: body.stream === true,
    tools: (body.tools ?? []).flatMap((tool: any) => tool.function ?? []),
    schema: body.response_format?.json_schema?.schema,
    ...splitSystem([], body.messages, readMessage),
  }),

  whole(model, answer) {
    const calls = answer.toolCalls.length > 0 && { tool_calls: callsOf(answer) };
    const reasoning = answer.reasoning ? reasoningOf(answer, answer.reasoning, true) : {};
    const message = { role: 'assistant', content: answer.text, ...reasoning, ...calls };
    const choices = [{ index: 0, message, finish_reason: finishReason(answer) }];
    return {
      id: `chatcmpl-${randomUUID()}`,
      object: 'chat.completion',
      created: 1,
      model,
      choices,
      usage: usageOf(answer),
    };
  },

  events(model, answer) {
    const id = `chatcmpl-${randomUUID()}`;
    const event = (fields: object) =>
      `data: ${stringifyJson({ id, object: 'chat.completion.chunk', created: 1, model, ...fields })}\n\n`;
    const delta = (delta: object, finish_reason: string | null = null) =>
      event({ choices: [{ index: 0, delta, finish_reason }] });
    return {
      head: [
        delta({ role: 'assistant' }),
        ...halves(answer.reasoning).map((text, at, all) =>
          delta(reasoningOf(answer, text, at === all.length - 1)),
        ),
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

  error: (failure) => ({ body: { error: openaiError(failure) } }),
  errorEvent: (failure) => `data: ${stringifyJson({ error: openaiError(failure) })}\n\n`,
};
