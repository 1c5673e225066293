import { stringifyJson } from '../../../../src/lib/domain/json.js';
import { MAX_OPEN_CONVERSATIONS } from '../../limits.js';
import { quote } from '../../otlp/decode/collector.js';
import type { Gatherer, Reading } from '../reading.js';
import { ConversationSpans, type Entry } from './conversation-spans.js';

/** Drops the keys that were set longest ago. */
export function keepRecent(open: Map<string, unknown>): void {
  for (const key of open.keys()) {
    if (open.size <= MAX_OPEN_CONVERSATIONS) return;
    open.delete(key);
  }
}

/** Sorts by time if all have one. Of those with the same time, a file that is newest first has the later first. */
export function inTimeOrder<Item>(items: Item[], timeOf: (item: Item) => bigint | undefined): Item[] {
  const timed = items.flatMap((item) => {
    const time = timeOf(item);
    return time === undefined ? [] : [{ item, time }];
  });
  if (timed.length < items.length) return items;
  const steps = timed.map(({ time }, at) => time - (timed[at - 1]?.time ?? time));
  if (steps.every((step) => step <= 0n) && steps.some(Boolean)) timed.reverse();
  return timed.sort((a, b) => Number(a.time - b.time)).map(({ item }) => item);
}

/** Puts together the conversations whose messages come a few at a time, in rows that name their session. */
export class Threads implements Gatherer {
  /** The session that the last row named. */
  lastSessionId: string | undefined;
  readonly #held = new Map<string, Entry[][]>();
  readonly #open = new Map<string, ConversationSpans>();
  readonly #reading: Reading;

  constructor(reading: Reading) {
    this.#reading = reading;
  }

  add(sessionId: string, row: Entry[]): void {
    if (row.length === 0) return;
    const rows = this.#held.get(sessionId) ?? [];
    this.#held.set(sessionId, rows);
    rows.push(row);
    this.#reading.heldCharacters += stringifyJson(row).length;
  }

  *flush(): Iterable<void> {
    for (const [sessionId, rows] of this.#held) {
      const spans = this.#open.get(sessionId) ?? new ConversationSpans(sessionId, this.#reading);
      const entries = inTimeOrder(rows, (row) => row.find(({ at }) => at)?.at).flat();
      // Made-up times run a little ahead of the file's.
      if (entries[0]?.at && spans.reached && entries[0].at + 1_000_000_000n < spans.reached) {
        const problem = `The rows of ${quote(sessionId)} are too far apart to be put in order of time.`;
        this.#reading.warnOnce(
          `${problem} Sort the file by time, oldest first, and import it again.`,
          'order',
        );
      }
      spans.write(entries);
      this.#held.delete(sessionId);
      this.#open.delete(sessionId);
      this.#open.set(sessionId, spans);
      yield;
    }
    keepRecent(this.#open);
  }
}
