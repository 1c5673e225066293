import { stringifyJson, tryParseJson } from '../../../src/lib/domain/json.js';
import { openai, openaiError } from './openai.js';
import {
  blocksOf,
  halves,
  seen,
  splitSystem,
  textOf,
  type Answer,
  type SeenMessage,
  type Wire,
} from './wire.js';

export const inputOf = ({ input }: any): any[] =>
  typeof input === 'string' ? [{ role: 'user', content: input }] : (input ?? []);

/** An assistant's text and its calls are separate items here, and one message in the other APIs. */
function itemReader() {
  let previous: SeenMessage | undefined;
  return (item: any): SeenMessage[] => {
    if (item.type === 'function_call') {
      const call = {
        id: item.call_id,
        name: item.name,
        input: tryParseJson(item.arguments) ?? item.arguments,
      };
      if (previous?.role !== 'assistant') return [(previous = seen('assistant', { toolCalls: [call] }))];
      previous.toolCalls.push(call);
      return [];
    }
    if (item.type === 'function_call_output')
      return [(previous = seen('tool', { text: textOf(item.output), toolCallId: item.call_id }))];
    if (!item.role) return [];
    const addresses = (type: string) =>
      blocksOf(item.content)
        .filter((part) => part.type === type)
        .map((part) => part.image_url ?? part.file_data ?? part.file_url ?? part.file_id);
    const attachments = { images: addresses('input_image'), files: addresses('input_file') };
    return [(previous = seen(item.role, { text: textOf(item.content), ...attachments }))];
  };
}

export function outputOf({ id: answerId, reasoning, signature, text, toolCalls, finish }: Answer): any[] {
  const summary = [{ type: 'summary_text', text: reasoning }];
  const content = [{ type: 'output_text', text, annotations: [] }];
  const status = finish ? 'incomplete' : 'completed';
  return [
    reasoning && { type: 'reasoning', id: `rs_${answerId}`, summary, encrypted_content: signature },
    text && { type: 'message', id: `msg_${answerId}`, role: 'assistant', status, content },
    ...toolCalls.map(({ id, name, input }, index) => ({
      type: 'function_call',
      id: `fc_${answerId}${index}`,
      call_id: id,
      name,
      arguments: typeof input === 'string' ? input : stringifyJson(input),
      status: 'completed',
    })),
  ].filter(Boolean);
}

/** A response repeats these settings of its request, or gives their defaults. Some libraries record only this. */
const REPEATED = {
  instructions: null,
  max_output_tokens: null,
  metadata: {},
  parallel_tool_calls: true,
  previous_response_id: null,
  reasoning: { effort: null, summary: null },
  store: true,
  temperature: 1,
  text: { format: { type: 'text' } },
  tool_choice: 'auto',
  tools: [],
  top_p: 1,
  truncation: 'disabled',
};

const responseOf = (model: string, answer: Answer, body: any = {}) => ({
  ...Object.fromEntries(Object.entries(REPEATED).map(([key, value]) => [key, body[key] ?? value])),
  id: `resp_${answer.id}`,
  object: 'response',
  created_at: 1,
  model,
  status: answer.finish ? 'incomplete' : 'completed',
  error: null,
  incomplete_details: answer.finish ? { reason: 'max_output_tokens' } : null,
  output: outputOf(answer),
  usage: {
    input_tokens: answer.usage.input,
    input_tokens_details: { cached_tokens: answer.usage.cached ?? 0 },
    output_tokens: answer.usage.output,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: answer.usage.input + answer.usage.output,
  },
});

type Event = [type: string, fields: object];

const spell = ([type, fields]: Event, sequence_number: number) =>
  `event: ${type}\ndata: ${stringifyJson({ type, sequence_number, ...fields })}\n\n`;

/** The empty item that the stream announces first, and the events that then fill it. */
function filling(item: any): { empty: object; events: Event[] } {
  const streamed = (type: string, field: string, text: string): Event[] => [
    ...halves(text).map((delta): Event => [`response.${type}.delta`, { delta }]),
    [`response.${type}.done`, { [field]: text }],
  ];
  if (item.type === 'function_call') {
    const events = streamed('function_call_arguments', 'arguments', item.arguments);
    return { empty: { ...item, arguments: '', status: 'in_progress' }, events };
  }
  const [list, partType, textType] =
    item.type === 'reasoning'
      ? ['summary', 'reasoning_summary_part', 'reasoning_summary_text']
      : ['content', 'content_part', 'output_text'];
  const [part] = item[list];
  const events: Event[] = [
    [`response.${partType}.added`, { part: { ...part, text: '' } }],
    ...streamed(textType, 'text', part.text),
    [`response.${partType}.done`, { part }],
  ];
  return {
    empty: { ...item, [list]: [] },
    events: events.map(([type, fields]) => [type, { [`${list}_index`]: 0, ...fields }]),
  };
}

function eventsOfItem(item: any, output_index: number): Event[] {
  const { empty, events } = filling(item);
  return [
    ['response.output_item.added', { output_index, item: empty }],
    ...events.map(([type, fields]): Event => [type, { item_id: item.id, output_index, ...fields }]),
    ['response.output_item.done', { output_index, item }],
  ];
}

/** OpenAI's Responses API. */
export const responses: Wire = {
  read: (_path, body) => ({
    model: body.model,
    stream: body.stream === true,
    tools: (body.tools ?? []).filter(({ type }: any) => type === 'function'),
    schema: body.text?.format?.schema,
    ...splitSystem(body.instructions ? [body.instructions] : [], inputOf(body), itemReader()),
  }),

  whole: responseOf,

  events(model, answer, body) {
    const response = responseOf(model, answer, body);
    const begun = { ...response, status: 'in_progress', incomplete_details: null, output: [], usage: null };
    const items = response.output.map(eventsOfItem);
    const firstCall = items.length - answer.toolCalls.length;
    const head: Event[] = [
      ['response.created', { response: begun }],
      ['response.in_progress', { response: begun }],
      ...items.slice(0, firstCall).flat(),
    ];
    const tail: Event[] = [...items.slice(firstCall).flat(), [`response.${response.status}`, { response }]];
    const all = [...head, ...tail].map(spell);
    return { head: all.slice(0, head.length), tail: all.slice(head.length) };
  },

  error: openai.error,
  errorEvent(failure) {
    const error = openaiError(failure);
    return spell(['error', { error: { ...error, code: error.code ?? error.type } }], 0);
  },
};
