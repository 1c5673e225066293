import * as Y from 'yjs';
import { CLOSE } from '../../../src/lib/protocol/documents.js';
import type { Bus } from '../../cluster/bus.js';
import { Channel } from '../../util/channel.js';
import { log } from '../../util/log.js';
import type { NoteStore } from '../../store/note-store.js';
import type { Message } from './messages.js';
import { NotesRoom, type NotesChange } from './notes-room.js';
import type { Peer } from './peer.js';
import { ProgressRoom, type ProgressFeed } from './progress-room.js';
import { DOCUMENTS, formatRoomName, type DocumentKind, type Room } from './room.js';
import { RunRoom, type RunRoomDeps } from './run-room.js';
import { LazyRoom, newEpoch } from './lazy-room.js';

const KINDS = Object.keys(DOCUMENTS) as DocumentKind[];

export interface RoomRegistryDeps extends RunRoomDeps {
  bus: Bus;
  notes: NoteStore;
  experimentNotes: NoteStore;
  experimentReviews: ProgressFeed & { exists(experimentId: string): Promise<boolean> };
}

/** Whether a client holds a copy that was built elsewhere, or before. Merging the two would duplicate the text. */
function holdsAnotherBuild({ clientId }: Room, message: Message): boolean {
  if (clientId === undefined || message.type !== 'syncRequest') return false;
  return [...Y.decodeStateVector(message.stateVector).keys()].some((writer) => writer !== clientId);
}

/** Every live document that is open, or whose name was recently given to a client. */
export class RoomRegistry {
  readonly #deps: RoomRegistryDeps;
  readonly #notesChanges = new Channel<NotesChange>();
  readonly #rooms: Record<DocumentKind, Map<string, LazyRoom>> = {
    run: new Map(),
    notes: new Map(),
    progress: new Map(),
    experimentNotes: new Map(),
  };

  constructor(deps: RoomRegistryDeps) {
    this.#deps = deps;
    deps.bus.share('notes', this.#notesChanges);
  }

  names(id: string): { room: string; notesRoom: string } {
    return { room: this.#reserve('run', id), notesRoom: formatRoomName({ kind: 'notes', id }) };
  }

  experimentNames(id: string): { room: string; notesRoom: string } {
    return {
      room: this.#reserve('progress', id),
      notesRoom: formatRoomName({ kind: 'experimentNotes', id }),
    };
  }

  /** Adds a peer to its room until it disconnects, or closes its socket with the reason why it cannot join. */
  async admit(peer: Peer): Promise<void> {
    const { kind, id, epoch } = peer.room;
    const { on } = DOCUMENTS[kind];
    const { runs, experimentReviews, bus } = this.#deps;
    if (!(await (on === 'run' ? runs.sessionIds(id) : experimentReviews.exists(id)))) {
      return peer.close(CLOSE.notFound, `No such ${on}.`);
    }
    const refuseStale = () =>
      peer.close(CLOSE.stale, `This document was rebuilt. Read the ${on} for its new name.`);
    // In a cluster one node gives the name and another is asked for it, so the client's own copy must tell its build.
    if (epoch && !bus.isShared && this.#rooms[kind].get(id)?.epoch !== epoch) return refuseStale();
    const lazyRoom = this.#lazyRoom(kind, id);
    void peer.closed.then(() => lazyRoom.exit(peer));
    const room = await lazyRoom.enter(peer).catch((error) => this.#dropBroken(kind, id, lazyRoom, error));
    if (room === null) await this.forget(id);
    if (!room || !peer.isOpen) return;
    peer.onMessage((message) =>
      bus.isShared && holdsAnotherBuild(room, message) ? refuseStale() : room.receive(peer, message),
    );
    room.join(peer);
    void peer.closed.then(() => room.leave(peer));
  }

  /** Closes the documents of a run or an experiment that was deleted. */
  async forget(id: string): Promise<void> {
    await Promise.all(
      KINDS.map((kind) => this.#drop(kind, id, CLOSE.notFound, `No such ${DOCUMENTS[kind].on}.`)),
    );
  }

  async close(code: number, reason: string): Promise<void> {
    const dropAll = (kind: DocumentKind) =>
      [...this.#rooms[kind].keys()].map((id) => this.#drop(kind, id, code, reason));
    await Promise.all(KINDS.flatMap(dropAll));
  }

  /** Names the next build of a document, and keeps that name valid for a while. */
  #reserve(kind: DocumentKind, id: string): string {
    if (this.#deps.bus.isShared) return formatRoomName({ kind, id, epoch: newEpoch() });
    const lazyRoom = this.#lazyRoom(kind, id);
    lazyRoom.resetIdleTimer();
    return formatRoomName({ kind, id, epoch: lazyRoom.epoch });
  }

  #lazyRoom(kind: DocumentKind, id: string): LazyRoom {
    const known = this.#rooms[kind].get(id);
    if (known) return known;
    const lazyRoom: LazyRoom = new LazyRoom(
      () => this.#build(kind, id, (error) => this.#dropBroken(kind, id, lazyRoom, error)),
      () => void this.#drop(kind, id, CLOSE.unavailable, 'The document was closed.'),
    );
    this.#rooms[kind].set(id, lazyRoom);
    return lazyRoom;
  }

  async #build(kind: DocumentKind, id: string, onBroken: (error: unknown) => void): Promise<Room | null> {
    if (kind === 'run') return RunRoom.open(id, this.#deps, onBroken);
    if (kind === 'progress') return ProgressRoom.open(id, this.#deps.experimentReviews, onBroken);
    return NotesRoom.open({
      id,
      store: this.#deps[kind],
      bus: this.#deps.bus,
      changes: this.#notesChanges,
      onBroken,
    });
  }

  /** Drops a room that failed. Its peers reconnect to one that is rebuilt from the store. */
  #dropBroken(kind: DocumentKind, id: string, lazyRoom: LazyRoom, err: unknown): undefined {
    if (this.#rooms[kind].get(id) !== lazyRoom) return;
    log.error({ err, id, kind }, 'a live document failed');
    void this.#drop(kind, id, CLOSE.unavailable, 'The server could not read or save this document.');
  }

  async #drop(kind: DocumentKind, id: string, code: number, reason: string): Promise<void> {
    const lazyRoom = this.#rooms[kind].get(id);
    this.#rooms[kind].delete(id);
    await lazyRoom?.close(code, reason);
  }
}
