import type { CaseConversation, Recorded } from '../../src/lib/protocol/case-conversation.js';
import type { RequestDifference } from '../../src/lib/protocol/request.js';
import { isReplayable } from '../replay/select-recording.js';
import { AppError } from '../util/errors.js';
import { compact, digestOfMessages } from './from-recording.js';
import { readCaseMessages, readCaseTools, writeMessage, writeTool } from './messages.js';
import { turnRanges, turnsOf } from './to-recording.js';

/** Over all of a case's requests, each of which repeats its history. */
const MAX_SENT_ITEMS = 50_000_000;

const EDITED: RequestDifference = {
  kind: 'changed',
  subject: 'messages',
  message: 'The case was edited after it was recorded, so its requests are rebuilt from its messages.',
};

/** Keeps what does not depend on the messages: the settings of the first call. */
function withoutRequests({ settings, gaps = [] }: Recorded): Recorded {
  return { settings: { ...settings, isEdited: true }, gaps: [...gaps.filter(({ turns }) => !turns), EDITED] };
}

function assertFits({ messages, tools = [], recorded = {} }: CaseConversation): void {
  const messageCount = messages.length + readCaseMessages(recorded.messages).length;
  const toolCount = tools.length + readCaseTools(recorded.tools).length;
  const calls = (recorded.turns ?? []).flatMap((turn) => turn.calls ?? []);
  const ofMessages = calls.flatMap((call) => [...call.messages, ...call.answer]);
  const ofTools = [recorded, ...calls, ...(recorded.sideCalls ?? [])].flatMap(
    (it) => it.settings?.tools ?? [],
  );
  for (const call of recorded.sideCalls ?? []) readCaseMessages(call.messages);
  const fits =
    [...ofMessages, ...turnRanges(readCaseMessages(messages), recorded.turns)].every(
      ([start, end]) => start <= end && end <= messageCount,
    ) &&
    ofTools.every(([start, end]) => start <= end && end <= toolCount) &&
    [...ofMessages, ...ofTools].reduce((sum, [start, end]) => sum + end - start, 0) <= MAX_SENT_ITEMS;
  if (!fits) throw new AppError('invalid', '"recorded" does not fit its messages and tools. Remove it');
}

/**
 * Checks a conversation that a person or a file gave, and puts it in the one form in which it is stored and exported.
 * Throws an `invalid` error whose message is part of a sentence.
 */
export function normalize(given: CaseConversation): {
  conversation: CaseConversation;
  lostRequests: boolean;
} {
  const messages = readCaseMessages(given.messages).map(writeMessage);
  const tools = readCaseTools(given.tools).map(writeTool);
  const digest = given.recorded?.digest;
  const lostRequests = digest !== undefined && digest !== digestOfMessages({ messages, tools });
  const recorded = lostRequests ? withoutRequests(given.recorded!) : given.recorded;
  const { userId, attributes, model, provider, parameters } = given;
  const conversation = {
    ...compact({ userId, attributes, model, provider, parameters }),
    messages,
    ...compact({ tools, recorded }),
  };
  assertFits(conversation);

  const turns = turnsOf(conversation);
  if (turns.length === 0) throw new AppError('invalid', 'it has no user message to play');
  const empty = turns.findIndex((turn) => !isReplayable(turn));
  if (empty !== -1) throw new AppError('invalid', `the user’s message in turn ${empty + 1} has no text`);
  return { conversation, lostRequests };
}
