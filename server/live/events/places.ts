import type { Actor } from '../../../src/lib/protocol/access.js';
import type { PresenterView, RoomId } from '../../../src/lib/protocol/presence.js';
import type { RunReader } from '../../replay/run-reader.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import type { Client } from './client.js';
import { roomKey, targetOf } from './presence-room.js';

/** A page that a presenter shows: a room's own, or a session or trace opened from it. */
export interface Place {
  key: string;
  room: RoomId;
  /** One of these sessions must be visible too. Null if the page shows no more than the room does. */
  sessionIds: string[] | null;
}

export interface PlacesDeps {
  runs: Pick<RunReader, 'sessionIds'>;
  telemetry: Pick<TelemetryStore, 'outline'>;
  /** The sessions that a person's links let them watch. */
  linkedSessions(actor: Actor): Promise<string[]>;
}

/** Works out what a presenter's view shows, and who may see that. */
export class Places {
  readonly #deps: PlacesDeps;

  constructor(deps: PlacesDeps) {
    this.#deps = deps;
  }

  /** Returns `last` if the view is of the same page, since views arrive twenty times a second. */
  async of(presenter: Client, room: RoomId, view: PresenterView, last?: Place): Promise<Place> {
    const key = JSON.stringify([roomKey(room), view.trace?.traceId, view.session?.sessionId]);
    if (key === last?.key) return last;
    const sessionIds = await this.#sessionsShown(presenter, view);
    const own = sessionIds && room.runId ? await this.#deps.runs.sessionIds(room.runId) : null;
    return { key, room, sessionIds: sessionIds?.some((id) => own?.includes(id)) ? null : sessionIds };
  }

  async maySee(client: Client, { room, sessionIds }: Place): Promise<boolean> {
    if (sessionIds && !client.may('watch')) {
      const linked = await this.#deps.linkedSessions(client.actor);
      if (!sessionIds.some((id) => linked.includes(id))) return false;
    }
    return client.may('watch', targetOf(room));
  }

  async #sessionsShown(presenter: Client, { trace, session }: PresenterView): Promise<string[] | null> {
    if (!trace) return session ? [session.sessionId] : null;
    // Read it as the presenter, so that naming a trace does not tell them whether it exists.
    const visible = presenter.may('watch') ? null : await this.#deps.linkedSessions(presenter.actor);
    const outline = await this.#deps.telemetry.outline(trace.traceId.toLowerCase(), visible);
    return outline?.trace.session_ids ?? null;
  }
}
