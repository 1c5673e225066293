/**
 * Reads a provider's request body into one shape, and ignores only differences that mean nothing: a string or one
 * text block, stream flags, an explicit default, and null or absent. A key that it does not know is kept, so that it
 * is compared too. It uses nothing of the product, which it is there to check.
 */

export interface Part {
  type: 'text' | 'call' | 'result' | 'reasoning' | 'attachment';
  text?: string;
  id?: string;
  name?: string;
  isError?: boolean;
  cacheControl?: unknown;
  /** Every other key. */
  rest: object;
}

export interface Message {
  role: string;
  name?: string;
  parts: Part[];
  rest: object;
}

export interface Tool {
  name: string;
  strict?: boolean;
  cacheControl?: unknown;
  [key: string]: unknown;
}

export interface Body {
  model: string;
  messages: Message[];
  tools: Tool[];
  builtInTools: object[];
  settings: Record<string, unknown>;
}

/** Leaves out the keys that are null, or that spell out their default. */
const given = (object: object, defaults: object = {}): any =>
  Object.fromEntries(
    Object.entries(object).filter(
      ([key, value]) => value != null && JSON.stringify(value) !== JSON.stringify(defaults[key]),
    ),
  );

const blocksOf = (content: any): any[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);

const TEXT_TYPES = ['text', 'input_text', 'output_text'];

function contentPart({ cache_control: cacheControl, ...block }: any): Part {
  const { type, text, ...rest } = block;
  if (TEXT_TYPES.includes(type))
    return { type: 'text', text, cacheControl, rest: given(rest, { annotations: [], logprobs: [] }) };
  if (block.image_url?.url) block.image_url = given(block.image_url, { detail: 'auto' });
  return { type: 'attachment', cacheControl, rest: given(block, { detail: 'auto' }) };
}

const contentParts = (content: any) =>
  blocksOf(content)
    .map(contentPart)
    .filter((part) => part.text !== '');

/** A tool's result is text, unless it has more than one block or one of another kind. */
function resultPart(id: string, content: any, rest: object = {}): Part {
  const blocks = blocksOf(content);
  const isText = blocks.length === 1 && TEXT_TYPES.includes(blocks[0].type);
  return { type: 'result', id, text: isText ? blocks[0].text : JSON.stringify(blocks), rest };
}

const OPENAI_DEFAULTS = {
  temperature: 1,
  top_p: 1,
  frequency_penalty: 0,
  presence_penalty: 0,
  tool_choice: 'auto',
  parallel_tool_calls: true,
};

const isFunction = (tool: any) => tool.type === 'function';

function chatMessage({ role, name, content, tool_calls, tool_call_id, ...rest }: any): Message {
  const calls = (tool_calls ?? []).map(
    ({ id, index, function: { name, arguments: text }, ...rest }: any): Part => ({
      type: 'call',
      id,
      name,
      text,
      rest: given(rest),
    }),
  );
  const parts = role === 'tool' ? [resultPart(tool_call_id, content)] : [...contentParts(content), ...calls];
  return { role, name, parts, rest: given(rest, { annotations: [] }) };
}

function readChat({ model, messages, tools, stream, stream_options, max_tokens, stop, ...rest }: any): Body {
  const settings = { max_completion_tokens: max_tokens, stop: stop && [stop].flat(), ...given(rest) };
  return {
    model,
    messages: messages.map(chatMessage),
    tools: (tools ?? [])
      .filter(isFunction)
      .map(({ type, function: own, ...rest }: any) => given({ ...own, ...rest }, { strict: false })),
    builtInTools: (tools ?? []).filter((tool: any) => !isFunction(tool)),
    settings: given(settings, { ...OPENAI_DEFAULTS, n: 1, store: false, response_format: { type: 'text' } }),
  };
}

/** An item's `id` and `status` say where it came from, and are not shown to the model. */
function responsesMessage({ id, status, type = 'message', ...item }: any): Message {
  const message = (role: string, parts: Part[], rest = {}) => ({ role, parts, rest: given(rest) });
  if (type === 'message') {
    const { role, content, ...rest } = item;
    return message(role, contentParts(content), rest);
  }
  if (type === 'function_call') {
    const { call_id, name, arguments: text, ...rest } = item;
    return message('assistant', [{ type: 'call', id: call_id, name, text, rest: given(rest) }]);
  }
  if (type === 'function_call_output') {
    const { call_id, output, ...rest } = item;
    return message('tool', [resultPart(call_id, output, given(rest))]);
  }
  if (type === 'reasoning') return message('assistant', [{ type: 'reasoning', rest: given(item) }]);
  return message(type, [], { id, ...item });
}

function readResponses({ model, instructions, input, tools, stream, text, ...rest }: any): Body {
  const items = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
  const system = instructions ? [{ role: 'system', content: instructions }] : [];
  const { format, ...moreText } = text ?? {};
  return {
    model,
    messages: [...system, ...items].map(responsesMessage),
    // Here `strict: false` is no default, so it is kept.
    tools: (tools ?? []).filter(isFunction).map(({ type, ...tool }: any) => given(tool)),
    builtInTools: (tools ?? []).filter((tool: any) => !isFunction(tool)),
    settings: given(
      { ...rest, response_format: format, text: given(moreText) },
      {
        ...OPENAI_DEFAULTS,
        store: true,
        truncation: 'disabled',
        include: [],
        text: {},
        response_format: { type: 'text' },
      },
    ),
  };
}

function anthropicPart(block: any): Part {
  const { type, cache_control: cacheControl, ...fields } = block;
  if (type === 'tool_use') {
    const { id, name, input, ...rest } = fields;
    return { type: 'call', id, name, text: JSON.stringify(input), cacheControl, rest: given(rest) };
  }
  if (type === 'tool_result') {
    const { tool_use_id, content, is_error, ...rest } = fields;
    return { ...resultPart(tool_use_id, content, given(rest)), isError: is_error || undefined, cacheControl };
  }
  if (type.endsWith('thinking')) return { type: 'reasoning', rest: given(block) };
  return contentPart(block);
}

function readAnthropic({
  model,
  system,
  messages,
  tools,
  stream,
  tool_choice,
  output_config,
  ...rest
}: any): Body {
  const isOwn = (tool: any) => (tool.type ?? 'custom') === 'custom';
  const { disable_parallel_tool_use: isSerial, ...choice } = tool_choice ?? { type: 'auto' };
  const { format, ...output } = output_config ?? {};
  return {
    model,
    messages: [...(system ? [{ role: 'system', content: system }] : []), ...messages].map(
      ({ role, content, ...rest }) => ({
        role,
        parts: blocksOf(content).map(anthropicPart),
        rest: given(rest),
      }),
    ),
    tools: (tools ?? [])
      .filter(isOwn)
      .map(({ type, eager_input_streaming, cache_control, ...tool }: any) =>
        given({ ...tool, cacheControl: cache_control }, { strict: false }),
      ),
    builtInTools: (tools ?? []).filter((tool: any) => !isOwn(tool)),
    settings: given(
      {
        ...rest,
        tool_choice: choice,
        parallel_tool_calls: !isSerial,
        response_format: format,
        output_config: output,
      },
      { temperature: 1, tool_choice: { type: 'auto' }, parallel_tool_calls: true, output_config: {} },
    ),
  };
}

function geminiPart({
  text,
  functionCall: call,
  functionResponse: result,
  thoughtSignature,
  ...rest
}: any): Part[] {
  const signature: Part[] = thoughtSignature ? [{ type: 'reasoning', rest: { thoughtSignature } }] : [];
  if (call)
    return [
      ...signature,
      { type: 'call', id: call.id, name: call.name, text: JSON.stringify(call.args), rest },
    ];
  if (result)
    return [
      { type: 'result', id: result.id, name: result.name, text: JSON.stringify(result.response), rest },
    ];
  if (text !== undefined) return [...signature, ...(text ? [{ type: 'text' as const, text, rest }] : [])];
  // Google takes both spellings of a key, and both alphabets of base64.
  const { data, mimeType, mime_type } = rest.inlineData;
  const bytes = data.replaceAll('-', '+').replaceAll('_', '/');
  return [{ type: 'attachment', rest: { bytes, mimeType: mimeType ?? mime_type } }];
}

function readGemini(
  model: string,
  { systemInstruction, contents, tools = [], generationConfig, toolConfig, ...rest }: any,
): Body {
  const system = systemInstruction ? [{ ...systemInstruction, role: 'system' }] : [];
  const declared = ({ parameters, parametersJsonSchema, parameters_json_schema, ...tool }: any) =>
    given({ ...tool, parameters: parameters ?? parametersJsonSchema ?? parameters_json_schema });
  const { topP, maxOutputTokens, stopSequences, ...config } = generationConfig ?? {};
  const named = {
    top_p: topP,
    max_output_tokens: maxOutputTokens,
    stop_sequences: stopSequences,
    tool_choice: toolConfig,
  };
  return {
    model,
    messages: [...system, ...contents].map(({ role, parts, ...rest }) => ({
      role,
      parts: parts.flatMap(geminiPart),
      rest,
    })),
    tools: tools.flatMap((tool: any) => tool.functionDeclarations ?? []).map(declared),
    builtInTools: tools.filter((tool: any) => !tool.functionDeclarations),
    settings: given(
      { ...rest, ...config, ...named },
      { tool_choice: { functionCallingConfig: { mode: 'AUTO' } } },
    ),
  };
}

const GEMINI_PATH = /\/models\/(.+):\w*generateContent/i;

/** The path without what varies within one API. Gemini's names the model, and says whether to stream. */
export const endpointOf = (path: string) => (GEMINI_PATH.test(path) ? 'generateContent' : path.split('?')[0]);

const READERS = {
  '/v1/chat/completions': readChat,
  '/v1/responses': readResponses,
  '/v1/messages': readAnthropic,
};

export function readBody(path: string, body: object): Body {
  const endpoint = endpointOf(path);
  if (endpoint === 'generateContent') return readGemini(GEMINI_PATH.exec(path)![1], body);
  if (!(endpoint in READERS)) throw new Error(`Cannot read a request to ${path}`);
  return READERS[endpoint](body);
}
