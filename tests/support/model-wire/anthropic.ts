import { stringifyJson, tryParseJson } from '../../../src/lib/protocol/json.js';
import { blocksOf, halves, seen, textOf, type Answer, type Wire } from './wire.js';

const stopReason = ({ toolCalls }: Answer) => (toolCalls.length ? 'tool_use' : 'end_turn');

const usageOf = ({ usage }: Answer) => ({
  input_tokens: usage.input - (usage.cached ?? 0),
  cache_read_input_tokens: usage.cached ?? 0,
  output_tokens: usage.output,
});

function readMessage({ role, content }: any) {
  const ofType = (type: string) => blocksOf(content).filter((block) => block.type === type);
  const results = ofType('tool_result').map((block) =>
    seen('tool', { text: textOf(block.content), toolCallId: block.tool_use_id }),
  );
  if (results.length === blocksOf(content).length) return results;
  const images = ofType('image').map(
    ({ source }) => source.url ?? `data:${source.media_type};base64,${source.data}`,
  );
  const toolCalls = ofType('tool_use').map(({ id, name, input }) => ({ id, name, input }));
  return [...results, seen(role, { text: textOf(content), images, toolCalls })];
}

/** Older models are asked for structured output through a tool of this name. */
const JSON_TOOL = 'json';

export const asJsonToolCall = (body: any, answer: Answer): Answer =>
  body.tools?.some(({ name }: any) => name === JSON_TOOL)
    ? {
        ...answer,
        text: '',
        toolCalls: [{ id: 'toolu_json', name: JSON_TOOL, input: tryParseJson(answer.text) }],
      }
    : answer;

export const anthropic: Wire = {
  read(_path, body) {
    const tools = (body.tools ?? []).map(({ name, description, input_schema }: any) => ({
      name,
      description,
      parameters: input_schema,
    }));
    return {
      model: body.model,
      stream: body.stream === true,
      system: textOf(body.system),
      tools,
      schema:
        body.output_config?.format?.schema ?? tools.find(({ name }: any) => name === JSON_TOOL)?.parameters,
      messages: body.messages.flatMap(readMessage),
    };
  },

  whole: (model, answer) => ({
    type: 'message',
    id: 'msg',
    role: 'assistant',
    model,
    content: [
      ...(answer.text ? [{ type: 'text', text: answer.text }] : []),
      ...answer.toolCalls.map((call) => ({ type: 'tool_use', ...call })),
    ],
    stop_reason: stopReason(answer),
    usage: usageOf(answer),
  }),

  events(model, answer) {
    const event = (type: string, fields = {}) =>
      `event: ${type}\ndata: ${stringifyJson({ type, ...fields })}\n\n`;
    let blocks = 0;
    const block = (content_block: object, deltas: object[]) => {
      if (deltas.length === 0) return [];
      const index = blocks++;
      return [
        event('content_block_start', { index, content_block }),
        ...deltas.map((delta) => event('content_block_delta', { index, delta })),
        event('content_block_stop', { index }),
      ];
    };
    const thoughts = halves(answer.reasoning).map((thinking) => ({ type: 'thinking_delta', thinking }));
    const signature = answer.reasoning ? [{ type: 'signature_delta', signature: 'signed' }] : [];
    const usage = usageOf(answer);
    return {
      head: [
        event('message_start', {
          message: {
            id: 'msg',
            type: 'message',
            content: [],
            role: 'assistant',
            model,
            usage: { ...usage, output_tokens: 1 },
          },
        }),
        ...block({ type: 'thinking', thinking: '' }, [...thoughts, ...signature]),
        ...block(
          { type: 'text', text: '' },
          halves(answer.text).map((text) => ({ type: 'text_delta', text })),
        ),
      ],
      tail: [
        ...answer.toolCalls.flatMap(({ id, name, input }) =>
          block(
            { type: 'tool_use', id, name, input: {} },
            halves(stringifyJson(input)).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
          ),
        ),
        event('message_delta', { delta: { stop_reason: stopReason(answer) }, usage }),
        event('message_stop'),
      ],
    };
  },
};
