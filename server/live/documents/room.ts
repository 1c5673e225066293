import type { Message } from './messages.js';
import type { Peer } from './peer.js';

/** One live document and the peers who have it open. */
export interface Room {
  join(peer: Peer): void;
  receive(peer: Peer, message: Message): void;
  leave(peer: Peer): void;
  close(): void | Promise<void>;
}

const CROWD = 100;

/** Each tick costs one write a peer, so a crowd gets fewer of them. */
export const tickFor = (peers: number): number => (peers > CROWD ? 33 : 16);
