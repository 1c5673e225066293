import type { Message } from '../../../src/lib/protocol/conversation.js';
import type { RequestDifference, RequestMessage } from '../../../src/lib/protocol/request.js';
import { toText } from '../content/values.js';
import type { Call } from '../session/steps.js';
import type { Interner } from './interner.js';
import type { SentCall } from './sent-call.js';
import { splitSystem } from './sent-messages.js';
import type { SessionTranscript } from './session-transcript.js';

/** All the messages that a call sent, except a system prompt that was sent as a separate field. */
export interface History {
  messages: RequestMessage[];
  gaps: RequestDifference[];
}

interface EarlierCall {
  call: Call;
  sent: SentCall;
  history: History | null;
}

const lacksToolCalls = (messages: Message[]) =>
  messages.some(({ role }, index) => {
    const before = messages[index - 1];
    const wasRequested =
      before?.role !== 'assistant' || before.parts.some(({ type }) => type === 'tool_call');
    return role === 'tool' && !wasRequested;
  });

function hasPlaceholders({ library: { placeholder }, history }: SentCall): boolean {
  const isPlaceholder = (part: Message['parts'][number]) =>
    part.type === 'tool_result' && part.id === null && placeholder?.test(toText(part.output));
  return placeholder !== undefined && history.some(({ parts }) => parts.some(isPlaceholder));
}

/** The reason why a call's recorded history is unusable, if it is. */
function lossIn(sent: SentCall): string | undefined {
  const { name } = sent.library;
  if (sent.isCut) return `${name} cut the history short`;
  if (hasPlaceholders(sent)) return `${name} records placeholders for tool calls and their results`;
  if (sent.library.hasToolsAsText) return undefined;
  return lacksToolCalls(sent.history) ? `${name} leaves tool calls out of the history` : undefined;
}

const gap = (kind: RequestDifference['kind'], message: string): RequestDifference => ({
  kind,
  subject: 'messages',
  message,
});
const STORED_BY_PROVIDER = gap(
  'changed',
  'The provider kept the earlier messages (previous_response_id), so they were rebuilt from the recording and are sent in full.',
);
const STORED_BUT_NOT_RECORDED = gap(
  'not_recorded',
  'The provider kept earlier messages (previous_response_id) that are not in the recording.',
);
const OLD_IMPORT = gap(
  'not_recorded',
  'An earlier version of Lockstep imported this file without cache marks, signatures and some later system messages. Delete the session and import it again to have them.',
);

interface HistoryBuilderDeps {
  transcript: SessionTranscript;
  interner: Interner;
}

/** Builds each call's whole history, using earlier calls when its own record has only a part. */
export class HistoryBuilder {
  readonly #bySpan = new Map<string | null, EarlierCall>();
  readonly #byResponse = new Map<string | undefined, EarlierCall>();
  /** The latest call of the conversation. */
  #last: EarlierCall | undefined;
  readonly #transcript: SessionTranscript;
  readonly #interner: Interner;

  constructor({ transcript, interner }: HistoryBuilderDeps) {
    this.#transcript = transcript;
    this.#interner = interner;
  }

  /** Call this for each call in time order. Returns null if the history cannot be recovered. */
  next(call: Call, sent: SentCall, inConversation: boolean): History | null {
    const last = inConversation ? this.#last : undefined;
    const history = sent.imported ? this.#imported(call, sent) : this.#recorded(call, sent, last);
    const earlier = { call, sent, history };
    if (sent.imported) this.#bySpan.set(call.spanId, earlier);
    if (sent.responseId) this.#byResponse.set(sent.responseId, earlier);
    if (inConversation) this.#last = earlier;
    return history;
  }

  #recorded(call: Call, sent: SentCall, last: EarlierCall | undefined): History | null {
    const [system, conversation] = splitSystem(sent.history);
    const loss = lossIn(sent);
    if (loss) return this.#rebuilt(call, sent, last, loss);
    // A final message without content means that the library hid the content.
    if (conversation.length === 0 ? system.length === 0 : conversation.at(-1)?.parts.length === 0)
      return null;

    const isUnanswered = !conversation.some(({ role }) => role === 'assistant');
    // Some libraries do not record `previous_response_id`, and then only the missing history shows it.
    const seemsChained =
      conversation[0]?.role === 'tool' ||
      (last && isUnanswered && !sent.isComplete && sent.setup.api === 'openai-responses');
    if (sent.previousResponseId === undefined && !(seemsChained && isUnanswered))
      return { messages: sent.history, gaps: [] };

    const isNamed = sent.previousResponseId && this.#byResponse.size > 0;
    const before = isNamed ? this.#byResponse.get(sent.previousResponseId) : last;
    if (!before?.history) return { messages: sent.history, gaps: [STORED_BUT_NOT_RECORDED] };
    const [earlierSystem, earlier] = splitSystem(before.history.messages);
    const reply = before.sent.output.length > 0 ? before.sent.output : this.#transcript.replyOf(before.call);
    const guess = gap(
      'changed',
      `${sent.library.name} recorded calls without their earlier messages. The provider is taken to have kept those (previous_response_id), so they were rebuilt from the recording.`,
    );
    return {
      messages: [
        ...(system.length > 0 ? system : earlierSystem),
        ...earlier,
        ...this.#interner.internAll(reply),
        ...conversation,
      ],
      gaps: [
        ...new Set([
          ...before.history.gaps,
          sent.previousResponseId === undefined ? this.#interner.intern(guess) : STORED_BY_PROVIDER,
        ]),
      ],
    };
  }

  #rebuilt(call: Call, sent: SentCall, last: EarlierCall | undefined, loss: string): History | null {
    const base = last?.history ? last : undefined;
    const since = this.#transcript.between(base?.call, call);
    if (!since) return null;
    const [ownSystem] = splitSystem(sent.history);
    const [earlierSystem, earlier] = splitSystem(base?.history?.messages ?? []);
    const system = ownSystem.length > 0 ? ownSystem : earlierSystem;
    const rebuilt = this.#interner.intern(
      gap('changed', `${loss}, so the messages were rebuilt from the rest of the recording.`),
    );
    return {
      messages: [...system, ...earlier, ...this.#interner.internAll(since)],
      gaps: [...new Set([...(base?.history?.gaps ?? []), rebuilt])],
    };
  }

  #imported(call: Call, sent: SentCall): History {
    const follows = sent.imported?.follows;
    const before = follows === undefined ? this.#last : this.#bySpan.get(follows);
    const earlier = [...(before?.history?.messages ?? []), ...(before?.sent.output ?? [])];
    if (follows !== undefined) return { messages: [...earlier, ...sent.history], gaps: [] };

    // Release 0.1.0 began the input at the user's latest message, and lost what came between the last answer
    // and that.
    const since = (sent.history[0]?.role === 'user' && this.#transcript.between(before?.call, call)) || [];
    const skipped = since.slice(0, -1).filter(({ role }) => role !== 'assistant');
    return {
      messages: [...earlier, ...this.#interner.internAll(skipped), ...sent.history],
      gaps: [OLD_IMPORT],
    };
  }
}
