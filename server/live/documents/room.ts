import type { Message } from './messages.js';
import type { Peer } from './peer.js';

/** What each kind of document belongs to, and what a client needs there. Only the server writes those with no `write`. */
export const DOCUMENTS = {
  run: { on: 'run', read: 'watch', write: null },
  notes: { on: 'run', read: 'watch', write: 'review' },
  progress: { on: 'experiment', read: 'open', write: null },
  experimentNotes: { on: 'experiment', read: 'watch', write: 'review' },
} as const;

export type DocumentKind = keyof typeof DOCUMENTS;

export interface RoomName {
  kind: DocumentKind;
  /** The id of its run or experiment. */
  id: string;
  /**
   * Identifies one build of a document that the server writes. Notes need none: they are stored as Yjs updates, so
   * any two copies merge.
   */
  epoch?: string;
}

export function formatRoomName({ kind, id, epoch }: RoomName): string {
  if (kind === 'experimentNotes') return `notes.experiment.${id}`;
  return kind === 'notes' ? `notes.${id}` : `${kind}.${epoch}.${id}`;
}

export function parseRoomName(name: string): RoomName | null {
  const [, built, epoch, ofExperiment, id] =
    /^(?:(run|progress)\.(\w+)|notes(\.experiment)?)\.([\w-]+)$/.exec(name) ?? [];
  if (!id) return null;
  if (built) return { kind: built === 'run' ? 'run' : 'progress', id, epoch };
  return { kind: ofExperiment ? 'experimentNotes' : 'notes', id };
}

/** One live document and the peers who have it open. */
export interface Room {
  join(peer: Peer): void;
  receive(peer: Peer, message: Message): void;
  leave(peer: Peer): void;
  close(): void | Promise<void>;
  /** For a document that only the server writes: the Yjs client that wrote this build of it. */
  readonly clientId?: number;
}

const LARGE_ROOM_PEERS = 100;

/** Each broadcast is one socket write for every peer, so large rooms broadcast less often. */
export const tickMsFor = (peers: number): number => (peers > LARGE_ROOM_PEERS ? 33 : 16);
