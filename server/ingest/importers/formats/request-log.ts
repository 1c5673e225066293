import { stringifyJson } from '../../../../src/lib/domain/json.js';
import type { Gatherer, Reading } from '../reading.js';
import { ConversationSpans, type Entry } from './conversation-spans.js';
import { derivedId } from './fields.js';
import { addScore, type ScoreValue } from './score-fields.js';
import { keepRecent } from './threads.js';

/** One logged call to a model. */
interface Call {
  /** The session that it begins, unless it continues another. */
  sessionId: string;
  /** Only calls with the same owner are joined. */
  owner: string;
  /** Its whole history, and its answer. */
  entries: Entry[];
  /** What each message says, without the details that change when it is sent back. */
  gists: string[];
  scores: ScoreValue[];
  responseId: string;
  previousResponseId: string;
}

interface Chain {
  spans: ConversationSpans;
  /** Its messages from the calls that are held. */
  entries: Entry[];
  /** What its next call can be found by. */
  keys: string[];
}

const timeOf = ({ entries }: Call) => entries.findLast(({ at }) => at)?.at ?? 0n;

/** Joins logged calls into conversations. Each call repeats the history, so only what follows that is new. */
export class RequestLog implements Gatherer {
  #held: Call[] = [];
  /** Conversations can be the same so far, so each key has a list. */
  readonly #open = new Map<string, Chain[]>();
  readonly #reading: Reading;

  constructor(reading: Reading) {
    this.#reading = reading;
  }

  add(call: Call): void {
    this.#held.push(call);
    for (const { message } of call.entries) this.#reading.heldCharacters += 2 * stringifyJson(message).length;
    this.#reading.heldCharacters += stringifyJson(call.entries[0]).length;
  }

  *flush(): Iterable<void> {
    const calls = this.#held.sort(
      (a, b) => Number(timeOf(a) - timeOf(b)) || a.entries.length - b.entries.length,
    );
    this.#held = [];
    for (const chain of new Set(calls.map((call) => this.#join(call)))) {
      chain.spans.write(chain.entries.splice(0));
      yield;
    }
    keepRecent(this.#open);
  }

  #join(call: Call): Chain {
    const { entries, gists, owner, scores } = call;
    const found = entries.findIndex(({ message }) => message.role !== 'system');
    const start = found === -1 ? entries.length : found;
    // The system prompt is left out of the keys, as it may hold the time of day.
    let hash = owner;
    const prefixes = gists.slice(start).map((gist) => (hash = derivedId(12, hash, gist)));
    // A known owner's history may have lost its start, so the last two messages can also tell what it continues.
    const endings = gists
      .slice(start)
      .map((gist, at) => owner && derivedId(12, owner, gists[start + at - 1] ?? '', gist));
    const sent = prefixes.length - (entries.at(-1)?.message.role === 'assistant' ? 1 : 0);
    const keyAt = (at: number) => [prefixes[at], endings[at]].find((key) => key && this.#open.has(key));
    const known = prefixes.findLastIndex((_, at) => at < sent && keyAt(at));
    const previous = this.#open.get(keyAt(known) ?? `response ${call.previousResponseId}`)?.at(-1);
    const chain = previous ?? {
      spans: new ConversationSpans(call.sessionId, this.#reading),
      entries: [],
      keys: [],
    };

    const fresh = entries.slice(start + known + 1);
    const [first] = fresh;
    if (first) {
      first.at ??= entries[0]?.at;
      first.setup = entries[0]?.setup ?? {};
      first.system = entries.slice(0, start).map(({ message }) => message);
    }
    for (const entry of fresh) chain.entries.push(entry);
    const last = fresh.at(-1);
    if (previous && last) last.scores = scores;
    else for (const score of scores) addScore(this.#reading, score, { sessionId: chain.spans.sessionId });
    this.#index(
      chain,
      [hash, endings.at(-1) ?? '', call.responseId && `response ${call.responseId}`].filter(Boolean),
    );
    return chain;
  }

  #index(chain: Chain, keys: string[]): void {
    for (const key of chain.keys) {
      const chains = this.#open.get(key) ?? [];
      const at = chains.lastIndexOf(chain);
      if (at !== -1) chains.splice(at, 1);
      if (chains.length === 0) this.#open.delete(key);
    }
    chain.keys = keys;
    for (const key of keys) {
      const chains = this.#open.get(key) ?? [];
      this.#open.set(key, chains);
      chains.push(chain);
    }
  }
}
