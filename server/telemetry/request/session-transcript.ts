import type { Message } from '../../../src/lib/protocol/conversation.js';
import { transcribeTurn } from '../session/finish-turn.js';
import type { Call } from '../session/steps.js';
import type { TurnDraft } from '../session/draft.js';

interface Transcribed {
  /** Null stands for a user's message that was not recorded. */
  messages: (Message | null)[];
  replyStarts: Map<Call, number>;
}

function transcribe(drafts: TurnDraft[]): Transcribed {
  const all: Transcribed = { messages: [], replyStarts: new Map() };
  drafts.forEach((draft, index) => {
    const { messages, replyStarts } = transcribeTurn(draft, drafts[index + 1]);
    all.messages.push(draft.question ? { role: 'user', parts: draft.question } : null);
    for (const [call, start] of replyStarts) all.replyStarts.set(call, all.messages.length + start);
    for (const message of messages) all.messages.push(message);
  });
  return all;
}

/** The conversation as the session page shows it. It is the fallback for histories that were not recorded. */
export class SessionTranscript {
  #transcribed: Transcribed | undefined;
  readonly #drafts: TurnDraft[];

  constructor(drafts: TurnDraft[]) {
    this.#drafts = drafts;
  }

  /** The messages from the reply to `from` (or the start) up to the reply to `to`. Null if any is missing. */
  between(from: Call | undefined, to: Call): Message[] | null {
    const { messages, replyStarts } = (this.#transcribed ??= transcribe(this.#drafts));
    const end = replyStarts.get(to);
    if (end === undefined) return null;
    const found = messages.slice(from && replyStarts.get(from), end);
    return found.every((message) => message !== null) ? found : null;
  }

  replyOf(call: Call): Message[] {
    const { messages, replyStarts } = (this.#transcribed ??= transcribe(this.#drafts));
    const reply = messages[replyStarts.get(call) ?? -1];
    return reply?.role === 'assistant' ? [reply] : [];
  }
}
