import type { Server } from 'node:http';
import type { Notice } from '../../src/lib/protocol/notices.js';
import type { Channel } from '../common/channel.js';
import type { Entrance } from '../http/entrance.js';
import type { RunReader } from '../replay/runs.js';
import type { CommentFeed } from '../review/comment-feed.js';
import type { Gatekeeper } from '../review/gatekeeper.js';
import type { NoteStore } from '../store/note-store.js';

export interface LiveParts {
  entrance: Entrance;
  gatekeeper: Gatekeeper;
  runs: RunReader;
  comments: CommentFeed;
  notes: NoteStore;
  notices: Channel<Notice>;
}

export interface Live {
  /** The current names of a run's live documents. */
  rooms(runId: string): { room: string; notesRoom: string };
  attach(server: Server): void;
  close(): Promise<void>;
}

export function createLive(_parts: LiveParts): Live {
  return { rooms: (runId) => ({ room: runId, notesRoom: runId }), attach() {}, close: async () => {} };
}
