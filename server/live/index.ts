import type { Server } from 'node:http';
import type { Actor } from '../../src/lib/protocol/access.js';
import type { Notice } from '../../src/lib/protocol/notices.js';
import type { Channel } from '../util/channel.js';
import type { RequestAuthenticator } from '../access/request-authenticator.js';
import type { RunReader } from '../replay/run-reader.js';
import type { CommentFeed } from '../review/comments.js';
import type { AccessControl } from '../access/access-control.js';
import type { NoteStore } from '../store/note-store.js';
import type { TelemetryStore } from '../store/telemetry-store.js';
import { AccessSweep } from './access-sweep.js';
import { interceptRequests, interceptUpgrades } from './attach.js';
import { DOCUMENTS_PATH, DocumentServer } from './documents/document-server.js';
import type { RoomRegistryDeps } from './documents/room-registry.js';
import { EVENTS_PATH, EventServer, type EventServerDeps } from './events/event-server.js';
import { Ticker } from './ticker.js';

/** Each resync makes every page read all that it shows. */
const RESYNC_EVERY_MS = 2000;

export interface LiveDeps
  extends
    Pick<RoomRegistryDeps, 'experimentNotes' | 'experimentReviews'>,
    Pick<EventServerDeps, 'bus' | 'socketAdapter'> {
  experiments: { deletions: Channel<string> };
  authenticator: RequestAuthenticator;
  accessControl: AccessControl;
  runs: RunReader;
  comments: CommentFeed;
  notes: NoteStore;
  notices: Channel<Notice>;
  telemetry: Pick<TelemetryStore, 'outline'>;
  hasExperiment(experimentId: string): Promise<boolean>;
}

export interface Live {
  /** The current names of a run's live documents. */
  documentNames(runId: string): { room: string; notesRoom: string };
  experimentDocumentNames(experimentId: string): { room: string; notesRoom: string };
  sockets(): { documents: number; events: number };
  attach(server: Server): void;
  close(): Promise<void>;
}

export function createLive(deps: LiveDeps): Live {
  const documents = new DocumentServer(deps);
  const events = new EventServer(deps);
  const rename = (actor: Actor) => {
    documents.rename(actor);
    events.rename(actor);
  };
  const recheckPerson = (personId: string) =>
    Promise.all([documents.recheckPerson(personId), events.recheckPerson(personId)]);
  const resync = new Ticker(
    () => events.resync(),
    () => RESYNC_EVERY_MS,
  );
  const sweep = new AccessSweep({
    personIds: () => [...documents.personIds, ...events.personIds],
    async recheck(personId) {
      await recheckPerson(personId);
      const person = await deps.accessControl.person(personId).catch(() => null);
      if (person) rename(person);
    },
  });
  const subscriptions = [
    () => resync.cancel(),
    () => sweep.close(),
    deps.notices.subscribeOwn((notice) => events.broadcast(notice)),
    deps.notices.subscribe((notice) => events.notifyGuests(notice)),
    deps.notices.onMissed(() => resync.request()),
    deps.accessControl.onMissed(() => {
      sweep.request();
      resync.request();
    }),
    deps.accessControl.changes.subscribe((change) => {
      documents.recheck(change);
      events.recheck(change);
    }),
    deps.accessControl.personChanges.subscribe((personId) => void recheckPerson(personId)),
    deps.accessControl.renames.subscribe(rename),
    deps.experiments.deletions.subscribe((id) => void documents.rooms.forget(id)),
    deps.runs.changes.subscribe(({ runId, deleted }) => {
      events.runChanged(runId, deleted);
      if (deleted) void documents.rooms.forget(runId);
    }),
  ];

  return {
    documentNames: (runId) => documents.rooms.names(runId),
    experimentDocumentNames: (experimentId) => documents.rooms.experimentNames(experimentId),
    sockets: () => ({ documents: documents.socketCount, events: events.socketCount }),
    attach(server) {
      subscriptions.push(
        interceptRequests(server, EVENTS_PATH, (request, response) => events.request(request, response)),
        interceptUpgrades(server, {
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
