import { isDeepStrictEqual } from 'node:util';
import { endpointOf, readBody, type Message, type Part } from './read-body.js';

export interface WireRequest {
  path: string;
  body: any;
}

export interface Difference {
  /** What differs: a key of `aspectsOf`, which is the provider's own name for a setting. */
  aspect: string;
  sent: unknown;
  replayed: unknown;
}

/** The subjects under which a run may declare a difference. An aspect with no subjects must never differ. */
const SUBJECTS: Record<string, string[]> = {
  api: [],
  model: [],
  'system text': [],
  'message text': [],
  'system blocks': ['system'],
  'system role': ['system'],
  'message parts': ['messages', 'attachments'],
  'JSON spelling': ['messages'],
  'speaker names': ['messages'],
  'tool error flags': ['messages'],
  'other message fields': ['messages'],
  'reasoning blocks': ['messages'],
  attachments: ['attachments'],
  'cache marks': ['cacheControl', 'cache_control', 'messages'],
  tools: ['tools'],
  'strict tools': ['tools'],
  'built-in tools': ['builtInTools'],
  tool_choice: ['toolChoice'],
  parallel_tool_calls: ['parallelToolCalls'],
  response_format: ['responseFormat'],
};

const PARAMETERS: Record<string, string> = {
  temperature: 'temperature',
  top_p: 'topP',
  top_k: 'topK',
  max_tokens: 'maxOutputTokens',
  max_completion_tokens: 'maxOutputTokens',
  max_output_tokens: 'maxOutputTokens',
  frequency_penalty: 'frequencyPenalty',
  presence_penalty: 'presencePenalty',
  seed: 'seed',
  stop: 'stopSequences',
  stop_sequences: 'stopSequences',
  reasoning_effort: 'reasoningEffort',
  reasoning: 'reasoningEffort',
  thinking: 'thinkingBudget',
};

/** One sentence may declare several settings that a library leaves out, if it names each of them. */
const NAMED_AS: Record<string, RegExp> = {
  tool_choice: /tool choice/,
  parallel_tool_calls: /parallel tool calls/,
  response_format: /response format/,
  'strict tools': /strict/,
  'built-in tools': /built-in tools/,
  'cache marks': /cache marks/,
  seed: /seed/,
  stop: /stop sequences/,
  stop_sequences: /stop sequences/,
  reasoning_effort: /reasoning settings/,
  thinking: /reasoning settings/,
  max_tokens: /token limit|defaults that it adds/,
  max_completion_tokens: /token limit|max_completion_tokens/,
  max_output_tokens: /token limit/,
};

const subjectsCovering = (aspect: string) =>
  SUBJECTS[aspect] ?? (aspect in PARAMETERS ? [PARAMETERS[aspect], 'parameters'] : [aspect, 'otherSettings']);

/** What a replay sends in place of an attachment that has no bytes. It counts among the parts, not as the text. */
const MISSING_ATTACHMENT = /\[An? (?:file|image) that was not recorded\]/g;

const isSystem = ({ role }: Message) => role === 'system' || role === 'developer';
const isToolPart = ({ type }: Part) => type === 'call' || type === 'result';
const textsOf = ({ parts }: Message) => parts.flatMap((part) => (part.type === 'text' ? [part.text!] : []));

function parsed(text: string) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** The system text, keyed by the number of other messages before it. Blocks count as paragraphs. */
function systemText(messages: Message[]) {
  const texts: Record<number, string> = {};
  let position = 0;
  for (const message of messages) {
    if (!isSystem(message)) position++;
    else texts[position] = [texts[position] ?? [], textsOf(message)].flat().join('\n\n');
  }
  return texts;
}

/** Splits a request into aspects, so that a declared difference in one cannot hide a difference in another. */
function aspectsOf({ path, body }: WireRequest): Record<string, unknown> {
  const api = endpointOf(path);
  const { model, messages, tools, builtInTools, settings } = readBody(path, body);
  const system = messages.filter(isSystem);
  const others = messages.filter((message) => !isSystem(message));
  /** What `pick` finds in the parts, each with the number of its message. */
  const inParts = (from: Message[], pick: (part: Part) => unknown) =>
    from.flatMap(({ parts }, index) => parts.map(pick).flatMap((found) => (found ? [[index, found]] : [])));
  const isKept = ({ type }: Part) => type === 'attachment' || type === 'reasoning';
  const someKeys = (rest: object) => Object.keys(rest).length > 0 && rest;
  return {
    ...settings,
    api,
    model,
    'system text': systemText(messages),
    'system blocks': system.map(textsOf),
    // OpenAI's reasoning models take a system message as a developer message.
    'system role': /^(gpt-5|o\d)/.test(model) ? [] : [...new Set(system.map(({ role }) => role))],
    'message text': others.map((message) => ({
      role: message.role,
      text: textsOf(message).join('').replace(MISSING_ATTACHMENT, ''),
      tools: message.parts
        .filter(isToolPart)
        .map(({ type, id, name, text }) => [type, id, name, parsed(text!)]),
    })),
    'message parts': others.map(({ parts }) =>
      parts.flatMap((part) => (isKept(part) ? [] : [part.type === 'text' ? part.text : part.type])),
    ),
    'JSON spelling': inParts(others, (part) => isToolPart(part) && part.text),
    'speaker names': messages.flatMap(({ role, name }) => (name ? [[role, name]] : [])),
    'tool error flags': inParts(others, (part) => part.isError && part.id),
    'other message fields': [
      messages.flatMap(({ rest }) => someKeys(rest) || []),
      inParts([...others, ...system], (part) => !isKept(part) && someKeys(part.rest)),
    ],
    'reasoning blocks': inParts(others, (part) => part.type === 'reasoning' && part.rest),
    attachments: others.flatMap(({ parts }, index) =>
      parts.flatMap(({ type, rest }, place) => (type === 'attachment' ? [[index, place, rest]] : [])),
    ),
    'cache marks': [
      inParts(messages, (part) => part.cacheControl),
      tools.flatMap(({ name, cacheControl }) => (cacheControl ? [[name, cacheControl]] : [])),
    ],
    tools: tools.map(({ strict, cacheControl, ...tool }) => tool),
    'strict tools': tools.flatMap(({ name, strict }) => (strict === undefined ? [] : [[name, strict]])),
    'built-in tools': builtInTools,
  };
}

/** Every difference in meaning between the original request and its replay. */
export function compareRequests(sent: WireRequest, replayed: WireRequest): Difference[] {
  const [before, after] = [sent, replayed].map(aspectsOf);
  return Object.keys({ ...before, ...after })
    .filter((aspect) => !isDeepStrictEqual(before[aspect], after[aspect]))
    .map((aspect) => ({ aspect, sent: before[aspect], replayed: after[aspect] }));
}

/** Whether a run's `declared` differences cover one in this turn. Only the lack of all system text can be declared. */
export function isDeclared(
  { aspect, replayed }: Difference,
  turn: number,
  declared: { subject: string; message: string; turns: number[] }[],
) {
  const lacksSystemText = aspect === 'system text' && isDeepStrictEqual(replayed, {});
  const covering = lacksSystemText ? ['system'] : subjectsCovering(aspect);
  return declared.some(
    ({ subject, message, turns }) =>
      turns.includes(turn) &&
      (covering.includes(subject) ||
        (['otherSettings', 'tools'].includes(subject) && NAMED_AS[aspect]?.test(message))),
  );
}
