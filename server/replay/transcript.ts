import type { ToolCall, Turn } from '../../src/lib/protocol/conversation.js';
import { stringifyJson } from '../../src/lib/domain/json.js';
import type { Json } from '../../src/lib/protocol/json.js';
import type { ArmToolCall, OriginalTurn } from '../../src/lib/protocol/run.js';

export const MAX_TOOL_VALUE_CHARS = 4000;

/** A run's detail is read at every step, and would otherwise write out all of its tool values each time. */
const clipped = new WeakMap<object, Json>();

function clipOnce(value: Json): Json {
  if (typeof value !== 'object' || value === null) return clip(value);
  return clipped.get(value) ?? clipped.set(value, clip(value)).get(value)!;
}

function clip(value: Json): Json {
  const text = typeof value === 'string' ? value : stringifyJson(value);
  // The cut may fall inside an emoji.
  return text.length > MAX_TOOL_VALUE_CHARS
    ? `${text.slice(0, MAX_TOOL_VALUE_CHARS).toWellFormed()}…`
    : value;
}

export function withClippedTools<T extends { toolCalls: ArmToolCall[] }>(turn: T): T {
  const toolCalls = turn.toolCalls.map((call) => {
    const [input, output] = [clipOnce(call.input), clipOnce(call.output)];
    return { ...call, input, output, clipped: input !== call.input || output !== call.output };
  });
  return { ...turn, toolCalls };
}

function asArmToolCall(call: ToolCall, index: number, outputOffset: number): ArmToolCall {
  const status = call.error === null ? 'completed' : 'failed';
  return { ...call, id: `call-${index}`, status, source: 'live', clipped: false, outputOffset };
}

/** A recorded turn in the shape of a streamed one: one text, with each tool call's place in it. */
export function transcriptOf(turn: Turn): OriginalTurn {
  let output = '';
  const reasoning: string[] = [];
  const offsets: number[] = [];
  for (const part of turn.agentMessages.flatMap(({ role, parts }) => (role === 'assistant' ? parts : []))) {
    if (part.type === 'text' && part.text) output += (output ? '\n\n' : '') + part.text;
    if (part.type === 'reasoning') reasoning.push(part.text);
    if (part.type === 'tool_call') offsets.push(output.length);
  }
  return {
    userInput: turn.userInput ?? '',
    userImages: turn.userImages,
    output: output || (turn.llmOutput ?? ''),
    reasoning: reasoning.join('\n\n'),
    // A turn lists the main agent's calls first.
    toolCalls: turn.toolCalls.map((call, index) => ({
      ...asArmToolCall(call, index, offsets[index] ?? offsets.at(-1) ?? 0),
      ...(index >= offsets.length && turn.subAgents.length > 0 && { bySubAgent: true }),
    })),
    metrics: turn.metrics,
    traceId: turn.trace_id,
    error: turn.error,
  };
}
