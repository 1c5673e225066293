import type { Server } from 'node:http';
import type { Notice } from '../../src/lib/protocol/notices.js';
import type { Channel } from '../common/channel.js';
import type { Entrance } from '../http/entrance.js';
import type { RunReader } from '../replay/runs.js';
import type { CommentFeed } from '../review/comment-feed.js';
import type { Gatekeeper } from '../review/gatekeeper.js';
import type { NoteStore } from '../store/note-store.js';
import { takeRequests, takeUpgrades } from './attach.js';
import { DOCUMENTS_PATH, DocumentServer } from './documents/server.js';
import { EVENTS_PATH, EventServer } from './events/server.js';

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

export function createLive(parts: LiveParts): Live {
  const documents = new DocumentServer(parts);
  const events = new EventServer(parts);
  const subscriptions = [
    parts.notices.subscribe((notice) => events.notify(notice)),
    parts.gatekeeper.changes.subscribe((change) => {
      documents.recheck(change);
      events.recheck(change);
    }),
    parts.gatekeeper.renames.subscribe((actor) => {
      documents.rename(actor);
      events.rename(actor);
    }),
    parts.runs.changes.subscribe(({ runId, deleted }) => {
      events.runChanged(runId, deleted);
      if (deleted) void documents.rooms.forget(runId);
    }),
  ];

  return {
    rooms: (runId) => documents.rooms.names(runId),
    attach(server) {
      subscriptions.push(
        takeRequests(server, EVENTS_PATH, (request, response) => events.request(request, response)),
        takeUpgrades(server, {
          [DOCUMENTS_PATH]: (request, socket, head) => documents.upgrade(request, socket, head),
          [EVENTS_PATH]: (request, socket, head) => events.upgrade(request, socket, head),
        }),
      );
    },
    async close() {
      for (const unsubscribe of subscriptions.splice(0)) unsubscribe();
      await Promise.all([documents.close(), events.close()]);
    },
  };
}
