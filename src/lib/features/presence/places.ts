import { withQuery } from '$lib/client/api.js';
import { links } from '$lib/client/links.js';
import type { PresenterView, RoomId } from '$lib/protocol/presence.js';

/** Where a tab is: on a room's own page, or in a trace or session that was opened from it. */
export interface Place extends Pick<PresenterView, 'trace' | 'session'> {
  room: RoomId;
}

export const roomKey = ({ runId, experimentId }: RoomId): string => runId ?? experimentId;

export const pageKey = ({ room, trace, session }: Place): string =>
  JSON.stringify([roomKey(room), trace?.traceId, session?.sessionId]);

/** Also tells apart the spans of a trace and the turns of a session. */
export const placeKey = (place: Place): string =>
  JSON.stringify([pageKey(place), place.trace?.spanId, place.session?.turn]);

/** The query that keeps a trace or session page in a room. */
export const roomQuery = ({ runId, experimentId }: RoomId) => ({ run: runId, experiment: experimentId });

export function roomIn({ searchParams }: URL): RoomId | null {
  const [runId, experimentId] = [searchParams.get('run'), searchParams.get('experiment')];
  return runId ? { runId } : experimentId ? { experimentId } : null;
}

export function addressOf({ room, trace, session }: Place, turn?: number): string {
  if (trace) return withQuery(links.trace(trace.traceId), { span: trace.spanId, ...roomQuery(room) });
  if (session)
    return withQuery('/session', { id: session.sessionId, turn: session.turn, ...roomQuery(room) });
  return room.runId === undefined ? links.experiment(room.experimentId) : links.run(room.runId, { turn });
}
