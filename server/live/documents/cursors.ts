import { z } from 'zod';
import { CLOSE, NOTE_NAME } from '../../../src/lib/protocol/documents.js';
import type { Bus } from '../../cluster/bus.js';
import { NodeMap } from '../../cluster/node-map.js';
import { LIMITS } from '../limits.js';
import type { AwarenessEntry } from './messages.js';
import { CloseError, type Peer } from './peer.js';

const GONE = 'null';

const count = z.number().int().nonnegative();
/** A Yjs relative position in a note. Any other shape would throw in other people's editors. */
const position = z.object({
  type: z.null().optional(),
  tname: z.string().regex(NOTE_NAME),
  item: z.object({ client: count, clock: count }).nullish(),
  assoc: z.number().int().optional(),
});
const awarenessState = z
  .looseObject({ cursor: z.object({ anchor: position, head: position }).nullable().catch(null) })
  .nullable();

interface Cursor {
  entry: AwarenessEntry;
  personId: string;
}

/**
 * Yjs awareness in a notes room, on all nodes. Each peer has one entry, which only it can write and which carries its
 * real name.
 */
export class Cursors {
  readonly #clientIds = new Map<Peer, number>();
  readonly #byNode: NodeMap<number, Cursor>;
  /** What the peers have been sent, or will be, by Yjs client id. */
  readonly #entries = new Map<number, AwarenessEntry>();
  readonly #changed = new Map<number, AwarenessEntry>();
  /** The changes of this node's peers, which the other nodes have yet to get. */
  readonly #unshared = new Map<number, Cursor | undefined>();
  readonly #own = new Map<number, Cursor>();

  /** `onChange` is called when a cursor has changed on another node. */
  constructor(bus: Bus, name: string, onChange: () => void) {
    this.#byNode = new NodeMap(bus, name, (clientId) => {
      this.#refresh(clientId);
      onChange();
    });
  }

  get hasChanges(): boolean {
    return this.#changed.size > 0;
  }

  /** y-websocket clients echo the entries of others, so any entry that is not the peer's own is ignored. */
  update(peer: Peer, entries: AwarenessEntry[]): void {
    for (const { clientId, clock, json } of entries) {
      const own = this.#clientIds.get(peer);
      if (own !== undefined ? own !== clientId : json === GONE || !this.#claim(peer, clientId)) continue;
      this.#clientIds.set(peer, clientId);
      this.#set(clientId, {
        entry: { clientId, clock, json: sanitizeState(peer, json) },
        personId: peer.actor.id,
      });
    }
  }

  remove(peer: Peer): void {
    const clientId = this.#clientIds.get(peer);
    this.#clientIds.delete(peer);
    if (clientId !== undefined) this.#set(clientId, undefined);
  }

  all(): AwarenessEntry[] {
    return [...this.#entries.values()];
  }

  /** Returns the changes so far, and a function that sends this node's own to the other nodes. */
  takeChanges(): { entries: AwarenessEntry[]; share(): void } {
    const [entries, unshared] = [[...this.#changed.values()], [...this.#unshared]];
    this.#changed.clear();
    this.#unshared.clear();
    return {
      entries,
      share: () => unshared.forEach(([clientId, cursor]) => this.#byNode.set(clientId, cursor)),
    };
  }

  close(): void {
    this.#byNode.close();
  }

  #set(clientId: number, cursor: Cursor | undefined): void {
    if (cursor) this.#own.set(clientId, cursor);
    else this.#own.delete(clientId);
    this.#unshared.set(clientId, cursor);
    this.#refresh(clientId);
  }

  /** Someone who has reconnected to another node is on both for a while. The newer entry counts. */
  #cursorOf(clientId: number): Cursor | undefined {
    return [this.#own.get(clientId) ?? [], this.#byNode.others(clientId)]
      .flat()
      .sort((a, b) => b.entry.clock - a.entry.clock)[0];
  }

  #refresh(clientId: number): void {
    const [last, entry] = [this.#entries.get(clientId), this.#cursorOf(clientId)?.entry];
    if (entry) {
      this.#entries.set(clientId, entry);
      this.#changed.set(clientId, entry);
    } else if (last) {
      this.#entries.delete(clientId);
      this.#changed.set(clientId, { ...last, json: GONE });
    }
  }

  /**
   * Whether the peer may use a client id. A person who reconnects takes theirs over from their old,
   * undetected dead socket.
   */
  #claim(peer: Peer, clientId: number): boolean {
    if ((this.#cursorOf(clientId)?.personId ?? peer.actor.id) !== peer.actor.id) return false;
    for (const [holder, held] of this.#clientIds) if (held === clientId) this.#clientIds.delete(holder);
    return true;
  }
}

/** Validates an awareness state, sets its user from the handshake, and removes the cursor of a read-only peer. */
function sanitizeState({ actor, mayWrite }: Peer, json: string): string {
  if (Buffer.byteLength(json) > LIMITS.awarenessBytes) {
    throw new CloseError(CLOSE.tooLarge, `An awareness state may take ${LIMITS.awarenessBytes} bytes.`);
  }
  const state = awarenessState.parse(JSON.parse(json));
  const user = { id: actor.id, name: actor.name };
  return JSON.stringify(state && { ...state, cursor: mayWrite ? state.cursor : null, user });
}
