import type { Part } from '../../../src/lib/protocol/conversation.js';
import type { ModelRequest } from '../../../src/lib/protocol/request.js';
import { asObject, toText } from '../../telemetry/content/values.js';

/** Whether this is the call with which smolagents ends a turn. Its argument is the answer, so it needs no result. */
export const isAnswerCall = (part: Part, { hasToolsAsText }: ModelRequest): boolean =>
  hasToolsAsText === true && part.type === 'tool_call' && part.name === 'final_answer';

/** The answer that a reply gives through that call, if it has one. */
export function answerIn(
  reply: Part[],
  request: ModelRequest,
): { id: string | null; name: string; text: string } | null {
  const call = reply.find((part) => isAnswerCall(part, request));
  if (call?.type !== 'tool_call') return null;
  return { id: call.id, name: call.name, text: toText(asObject(call.input).answer ?? call.input) };
}
