import { stringifyJson } from '../../../../src/lib/domain/json.js';
import type { Gatherer, Reading } from '../reading.js';
import { ConversationSpans, type Entry } from './conversation-spans.js';
import { keepRecent } from './threads.js';

/** A coding agent's session, whose log adds to its latest messages line by line. */
export interface LoggedSession {
  spans: ConversationSpans;
  entries: Entry[];
  /** For the messages that follow. */
  context: Pick<Entry, 'setup' | 'attributes' | 'model'>;
  /** The latest answer, and what tells the lines that belong to it. */
  answer?: { entry: Entry; key: string };
}

export class AgentLog implements Gatherer {
  readonly #sessions = new Map<string, LoggedSession>();
  #latest: LoggedSession | undefined;
  protected readonly reading: Reading;

  constructor(reading: Reading) {
    this.reading = reading;
  }

  session(sessionId: string): LoggedSession {
    const session = this.#sessions.get(sessionId) ?? {
      spans: new ConversationSpans(sessionId, this.reading),
      entries: [],
      context: {},
    };
    this.#sessions.set(sessionId, session);
    return (this.#latest = session);
  }

  add(session: LoggedSession, entry: Entry): void {
    this.reading.heldCharacters += stringifyJson(entry.message).length;
    if (entry.message.role === 'user') session.answer = undefined;
    const { setup, attributes, model } = session.context;
    session.entries.push(Object.assign(entry, { setup, attributes, model: entry.model ?? model }));
  }

  /** Adds to the latest answer if it has the same key, and else begins another. */
  addToAnswer(session: LoggedSession, entry: Entry, key: string): void {
    if (session.answer?.key !== key) {
      this.add(session, entry);
      session.answer = { entry, key };
      return;
    }
    this.reading.heldCharacters += stringifyJson(entry.message).length;
    const answer = session.answer.entry;
    answer.message.parts.push(...entry.message.parts);
    answer.usage = entry.usage ?? answer.usage;
  }

  *flush(isEnd: boolean): Iterable<void> {
    for (const session of this.#sessions.values()) {
      const { spans, entries, answer } = session;
      // The next lines may still add to the answer that is being logged.
      const isOpen = !isEnd && answer && session === this.#latest;
      spans.write(entries.splice(0, isOpen ? entries.indexOf(answer.entry) : Infinity));
      if (!isOpen) session.answer = undefined;
      yield;
    }
    keepRecent(this.#sessions);
  }
}
