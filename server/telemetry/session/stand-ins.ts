// Assembly never looks inside a large value, so a short string stands in for it. Wherever the string ends up in a turn,
// the value would have.

import { randomUUID } from 'node:crypto';
import { parseJson } from '../../../src/lib/domain/json.js';
import type { Message, Part, Turn } from '../../../src/lib/protocol/conversation.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import { parseIfJson, toText } from '../content/values.js';
import type { FragmentSteps, LargeValue } from '../fragment.js';
import { mapLargeValues } from '../large-values.js';

/** Random, so that no recorded text can pass for a stand-in. Another thread has another, so never store or send one. */
const MARK = `large-${randomUUID()}:`;

/** With `parse`, the value is a tool's own output, which is shown parsed if it is JSON. */
export type StandIn = LargeValue & { parse?: true };

export const withStandIns = <T extends FragmentSteps>(steps: T): T =>
  mapLargeValues(steps, (large, isStep) => MARK + JSON.stringify(isStep ? { ...large, parse: true } : large));

export const largeOf = (value: unknown): StandIn | undefined =>
  typeof value === 'string' && value.startsWith(MARK)
    ? (JSON.parse(value.slice(MARK.length)) as StandIn)
    : undefined;

/** What belongs in a stand-in's place, given its shared text. `isText` says that the place takes only a string. */
export function valueOf({ form, parse }: StandIn, body: string, isText: boolean): Json {
  const value = form === 'json' ? parseJson(body) : parse ? parseIfJson(body) : body;
  return isText ? toText(value) : value;
}

/** Copies a turn, with something else in the place of each stand-in. */
export function replaceStandIns(turn: Turn, replace: (large: StandIn, isText: boolean) => Json): Turn {
  const inValue = (value: Json, isText = false) => {
    const large = largeOf(value);
    return large ? replace(large, isText) : value;
  };
  const inText = <T extends string | null>(text: T) => inValue(text, true) as T;
  function inPart<T extends Part>(part: T): T {
    if (part.type === 'tool_result') return { ...part, output: inValue(part.output) };
    if (part.type === 'text') return { ...part, text: inText(part.text) };
    return 'url' in part ? { ...part, url: inText(part.url) } : part;
  }
  const inMessages = (messages: Message[]) =>
    messages.map((message) => ({ ...message, parts: message.parts.map(inPart) }));
  return {
    ...turn,
    userImages: turn.userImages.map(inPart),
    ...(turn.userFiles && { userFiles: turn.userFiles.map(inPart) }),
    llmOutput: inText(turn.llmOutput),
    agentMessages: inMessages(turn.agentMessages),
    subAgents: turn.subAgents.map((agent) => ({ ...agent, messages: inMessages(agent.messages) })),
    toolCalls: turn.toolCalls.map((call) => ({
      ...call,
      output: inValue(call.output),
      error: inText(call.error),
    })),
  };
}
