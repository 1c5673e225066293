import { z } from 'zod';
import { CLOSE, NOTE_NAME } from '../../../src/lib/protocol/documents.js';
import { LIMITS } from '../limits.js';
import type { AwarenessEntry } from './messages.js';
import { Refusal, type Peer } from './peer.js';

const GONE = 'null';

const count = z.number().int().nonnegative();
/** A Yjs relative position in a note. Any other shape would throw in the editors of those who see it. */
const position = z.object({
  type: z.null().optional(),
  tname: z.string().regex(NOTE_NAME),
  item: z.object({ client: count, clock: count }).nullish(),
  assoc: z.number().int().optional(),
});
const announcement = z
  .looseObject({ cursor: z.object({ anchor: position, head: position }).nullable().catch(null) })
  .nullable();

/** Awareness in a notes room. A peer has one entry, which nobody else can write, under its real name. */
export class Cursors {
  readonly #entries = new Map<Peer, AwarenessEntry>();
  readonly #changed = new Map<number, AwarenessEntry>();

  get hasChanges(): boolean {
    return this.#changed.size > 0;
  }

  /** Stock clients repeat what they hear of others, so entries that are not the peer's own are passed over. */
  announce(peer: Peer, entries: AwarenessEntry[]): void {
    for (const { clientId, clock, json } of entries) {
      const own = this.#entries.get(peer);
      if (own ? own.clientId !== clientId : json === GONE || !this.#claim(peer, clientId)) continue;
      const entry = { clientId, clock, json: stamp(peer, json) };
      this.#entries.set(peer, entry);
      this.#changed.set(clientId, entry);
    }
  }

  remove(peer: Peer): void {
    const entry = this.#entries.get(peer);
    this.#entries.delete(peer);
    if (entry) this.#changed.set(entry.clientId, { ...entry, json: GONE });
  }

  all(): AwarenessEntry[] {
    return [...this.#entries.values()];
  }

  takeChanges(): AwarenessEntry[] {
    const changes = [...this.#changed.values()];
    this.#changed.clear();
    return changes;
  }

  /** Someone who reconnects takes their id over from the socket that has not yet been seen to die. */
  #claim(peer: Peer, clientId: number): boolean {
    const [holder] = [...this.#entries].find(([, entry]) => entry.clientId === clientId) ?? [];
    if (!holder) return true;
    return holder.actor.id === peer.actor.id && this.#entries.delete(holder);
  }
}

function stamp({ actor, mayWrite }: Peer, json: string): string {
  if (Buffer.byteLength(json) > LIMITS.awarenessBytes) {
    throw new Refusal(CLOSE.tooLarge, `An awareness state may take ${LIMITS.awarenessBytes} bytes.`);
  }
  const state = announcement.parse(JSON.parse(json));
  const user = { id: actor.id, name: actor.name };
  return JSON.stringify(state && { ...state, cursor: mayWrite ? state.cursor : null, user });
}
