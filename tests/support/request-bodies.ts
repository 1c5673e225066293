/** Writes a recorded request in a provider's format, without fitting it, to compare it with what was sent. */
import { withToolsAsText } from '../../server/providers/fitting/tools-as-text.js';
import { stringifyJson } from '../../src/lib/domain/json.js';
import type { ModelRequest } from '../../src/lib/protocol/request.js';
import { endpointOf } from './request-comparison/read-body.js';

const textOf = (part: any, value: unknown) =>
  part.exactText ?? (typeof value === 'string' ? value : stringifyJson(value));
const roleOf = ({ role, isDeveloper }: any) => (isDeveloper ? 'developer' : role);
const definitionOf = ({ cacheControl, ...tool }: any) => tool;
const isContent = ({ type }: any) => ['text', 'image', 'file'].includes(type);

function chatBody({ messages, tools, parameters, toolChoice, responseFormat, ...request }: any) {
  const content = ({ type, text, url, detail, name }: any) =>
    ({
      text: { type, text },
      image: { type: 'image_url', image_url: { url, detail } },
      file: { type, file: { filename: name, file_data: url } },
    })[type];
  const call = (part: any) => ({
    id: part.id,
    type: 'function',
    function: { name: part.name, arguments: textOf(part, part.input) },
  });
  return {
    messages: messages.flatMap(({ parts, name, ...message }: any) =>
      message.role === 'tool'
        ? parts.map((part: any) => ({
            role: 'tool',
            name,
            tool_call_id: part.id,
            content: textOf(part, part.output),
          }))
        : {
            role: roleOf(message),
            name,
            content: parts.filter(isContent).map(content),
            tool_calls: parts.filter(({ type }: any) => type === 'tool_call').map(call),
          },
    ),
    tools: tools.map((tool: any) => ({ type: 'function', function: definitionOf(tool) })),
    tool_choice: toolChoice?.tool ? { type: 'function', function: { name: toolChoice.tool } } : toolChoice,
    parallel_tool_calls: request.parallelToolCalls,
    response_format: responseFormat && { type: 'json_schema', json_schema: responseFormat },
    max_completion_tokens: parameters.maxOutputTokens,
    frequency_penalty: parameters.frequencyPenalty,
    presence_penalty: parameters.presencePenalty,
    seed: parameters.seed,
    stop: parameters.stopSequences,
    reasoning_effort: parameters.reasoningEffort,
  };
}

function responsesBody({ messages, tools, builtInTools = [], parameters, toolChoice, ...request }: any) {
  const content = ({ type, text, url, detail }: any) =>
    type === 'text' ? { type: 'input_text', text } : { type: 'input_image', image_url: url, detail };
  const item = (message: any) => (part: any) =>
    ({
      text: { role: roleOf(message), content: part.text },
      tool_call: {
        type: 'function_call',
        call_id: part.id,
        name: part.name,
        arguments: textOf(part, part.input),
      },
      tool_result: { type: 'function_call_output', call_id: part.id, output: textOf(part, part.output) },
    })[part.type];
  return {
    input: messages.flatMap((message: any) =>
      message.role === 'user'
        ? { role: 'user', content: message.parts.map(content) }
        : message.parts.map(item(message)),
    ),
    tools: [...tools.map((tool: any) => ({ type: 'function', ...definitionOf(tool) })), ...builtInTools],
    tool_choice: toolChoice?.tool ? { type: 'function', name: toolChoice.tool } : toolChoice,
    parallel_tool_calls: request.parallelToolCalls,
    max_output_tokens: parameters.maxOutputTokens,
  };
}

function anthropicBody({ messages, tools, builtInTools = [], parameters, toolChoice, ...request }: any) {
  const source = { type: 'base64' };
  const block = (part: any) => ({
    ...{
      text: { type: 'text', text: part.text },
      reasoning: { type: 'thinking', thinking: part.text, signature: part.signature },
      image: {
        type: 'image',
        source: { ...source, media_type: part.mediaType, data: part.url?.split(',')[1] },
      },
      file: {
        type: 'document',
        source: { ...source, media_type: part.mediaType, data: part.url?.split(',')[1] },
      },
      tool_call: { type: 'tool_use', id: part.id, name: part.name, input: part.input },
      tool_result: {
        type: 'tool_result',
        tool_use_id: part.id,
        content: textOf(part, part.output),
        is_error: part.isError,
      },
    }[part.type],
    cache_control: part.cacheControl,
  });
  const turns: any[] = [];
  for (const { role, parts } of messages) {
    const speaker = role === 'tool' ? 'user' : role;
    if (turns.at(-1)?.role === speaker) turns.at(-1).content.push(...parts.map(block));
    else turns.push({ role: speaker, content: parts.map(block) });
  }
  const { responseFormat, parallelToolCalls = true } = request;
  return {
    messages: turns,
    tools: [
      ...tools.map(({ parameters, cacheControl, ...tool }: any) => ({
        ...tool,
        input_schema: parameters,
        cache_control: cacheControl,
      })),
      ...builtInTools,
    ],
    tool_choice: {
      ...(toolChoice?.tool ? { type: 'tool', name: toolChoice.tool } : { type: toolChoice ?? 'auto' }),
      disable_parallel_tool_use: !parallelToolCalls,
    },
    output_config: responseFormat && { format: { type: 'json_schema', ...responseFormat } },
    max_tokens: parameters.maxOutputTokens,
    top_k: parameters.topK,
    stop_sequences: parameters.stopSequences,
    thinking: parameters.thinkingBudget && { type: 'enabled', budget_tokens: parameters.thinkingBudget },
  };
}

function geminiBody({ messages, tools, parameters }: any) {
  const part = (part: any) => ({
    ...{
      text: { text: part.text },
      image: { inlineData: { mimeType: part.mediaType, data: part.url?.split(',')[1] } },
      file: { inlineData: { mimeType: part.mediaType, data: part.url?.split(',')[1] ?? '' } },
      tool_call: { functionCall: { name: part.name, args: part.input } },
      tool_result: { functionResponse: { name: part.name, response: part.output } },
    }[part.type],
    thoughtSignature: part.signature,
  });
  const roles = { system: 'system', assistant: 'model' };
  return {
    contents: messages.map(({ role, parts }: any) => ({
      role: roles[role] ?? 'user',
      parts: parts.map(part),
    })),
    tools: [{ functionDeclarations: tools }],
    generationConfig: parameters,
  };
}

export const WIRES = {
  generateContent: { api: 'google', write: geminiBody },
  '/v1/chat/completions': { api: 'openai-chat', write: chatBody },
  '/v1/responses': { api: 'openai-responses', write: responsesBody },
  '/v1/messages': { api: 'anthropic', write: anthropicBody },
};

export function bodyOf(path: string, model: string | null, request: ModelRequest) {
  const { temperature, topP } = request.parameters;
  const { api, write } = WIRES[endpointOf(path)];
  const body = {
    ...(api !== 'google' && { model, temperature, top_p: topP }),
    ...write(withToolsAsText(request)),
    ...request.otherSettings,
  };
  return JSON.parse(JSON.stringify(body));
}
