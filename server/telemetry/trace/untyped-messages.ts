// Not every message with the user's role is the user's. These functions take out the others, so that they start
// no turn. Direct replay reads the request anew, and still sends them.

import type { Guess, Message } from '../../../src/lib/protocol/conversation.js';
import type { ReadMessage } from '../content/messages.js';
import { textOf } from '../content/parts.js';
import { splitPrompt } from '../content/role-lines.js';
import { parseIfJson } from '../content/values.js';
import type { Observation } from '../fragment.js';

const OBSERVATION =
  /^\s*(?:(?:observation(?: \d+)?|tool[ _](?:response|result|output)):|<(observation|tool_response|tool_result|function_results)>)/i;
const TOOL_REQUEST =
  /^[ *]*(?:Action(?: \d+)? Input|Calling tools)\**:|^Action(?: \d+)?:\s*(?:[`{]|[\w-]+(?:[[(:]| *$))|"action" ?:|<(?:execute|tool_call|tool_use|function_calls)>/im;
/** An ordinary answer has these too, so they ask for a tool only after a thought. */
const LOOSE_REQUEST = /^[ *]*(?:Action(?: \d+)?|Code)\**:|<code>/im;
const THOUGHT = /^[ *]*Thought(?: \d+)?\**:/im;
const ACTION_NAME = /(?:^Action(?: \d+)?: *|"(?:action|name)" ?: ?")([\w.-]+)/m;
const ACTION_INPUT = /^Action(?: \d+)? Input: *([^]*)/m;

export const GUESSES = {
  observation: {
    kind: 'observation',
    message: "A tool's result went to the model as a user message. It is not counted as the user's.",
  },
  historyAsText: {
    kind: 'history_as_text',
    message: 'The conversation was recorded as one text. It was split where a line begins with a role.',
  },
  typedInput: {
    kind: 'typed_input',
    message:
      'The model was sent a longer prompt that contains this message, which is taken to be what the user typed.',
  },
} satisfies Record<string, Guess>;

/** An empty tool message shows that the turn continues, and adds nothing to it. */
export const continuation = (): Message => ({ role: 'tool', parts: [] });

const asksForTool = (reply: string) =>
  TOOL_REQUEST.test(reply) || (THOUGHT.test(reply) && LOOSE_REQUEST.test(reply));

function readObservation(request: string, text: string): Observation {
  const [label = '', tag] = OBSERVATION.exec(text) ?? [];
  const output = text.slice(label.length).trim();
  return {
    name: ACTION_NAME.exec(request)?.[1],
    input: parseIfJson(ACTION_INPUT.exec(request)?.[1]?.trim() ?? null),
    output: tag && output.endsWith(`</${tag}>`) ? output.slice(0, -tag.length - 3).trim() : output,
  };
}

export interface SortedHistory {
  messages: Message[];
  /** What was inferred about the messages since the model's last reply. */
  guesses: Guess[];
  observation?: Observation;
  /** The prompt, if the whole conversation was written into one. */
  prompt?: string;
}

/** Replaces the messages of a history that have, or fell back to, the user's role but are not the user's. */
export function withoutUntyped(history: ReadMessage[]): SortedHistory {
  const last = history.at(-1);
  // An application that sends answers as messages does not also write them into a prompt. Its user pasted them.
  const mayBePrompt = last?.role === 'user' && !history.some(({ role }) => role === 'assistant');
  const prompt = mayBePrompt && last.parts.length === 1 ? textOf(last.parts) : null;
  const inPrompt = prompt === null ? null : splitPrompt(prompt);
  if (prompt && inPrompt)
    return { messages: [...history.slice(0, -1), ...inPrompt], guesses: [GUESSES.historyAsText], prompt };

  const sorted: SortedHistory = { messages: [], guesses: [] };
  let reply: Message | undefined;
  for (const message of history) {
    const { role, parts, unknownRole } = message;
    if (role === 'assistant') [reply, sorted.guesses, sorted.observation] = [message, [], undefined];
    if (role !== 'user') {
      sorted.messages.push(message);
      continue;
    }
    const text = textOf(parts) ?? '';
    const request = () => textOf(reply?.parts ?? []) ?? '';
    if (unknownRole === 'tool-response' || (OBSERVATION.test(text) && asksForTool(request()))) {
      sorted.observation = readObservation(request(), text);
      // smolagents says what the message is, so nothing is guessed.
      if (unknownRole === undefined) sorted.guesses.push(GUESSES.observation);
      sorted.messages.push(continuation());
    } else if (unknownRole === undefined) {
      sorted.messages.push(message);
      reply = undefined;
    } else {
      const isResult = reply?.parts.some((part) => part.type === 'tool_call' && part.name === unknownRole);
      const result = { type: 'tool_result', id: null, name: unknownRole, isError: false } as const;
      sorted.messages.push(
        isResult ? { role: 'tool', parts: [{ ...result, output: parseIfJson(text) }] } : continuation(),
      );
      const reading = isResult
        ? 'the result of the tool of that name'
        : "someone else's than the user's, and is shown only in the trace";
      const note = `A message has the unknown role “${unknownRole}”. It is taken to be ${reading}.`;
      sorted.guesses.push({ kind: 'unknown_role', message: note });
    }
  }
  return sorted;
}
