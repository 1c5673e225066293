import { runPermission, type RunPermission } from '../../../src/lib/protocol/access.js';
import { payloads, type EventName, type Payload, type RoomId } from '../../../src/lib/protocol/presence.js';
import { AppError } from '../../util/errors.js';
import { validate } from '../../util/validate.js';
import type { Client } from './client.js';
import type { PresenceRooms } from './presence-rooms.js';
import type { Presentations, Seat } from './presentations.js';

interface Context {
  client: Client;
  room: RoomId;
  presenceRooms: PresenceRooms;
}

export interface SocketEvent {
  name: EventName;
  /** The permission that the sender needs on the run that the payload names. For an experiment, see `permissionIn`. */
  may: RunPermission;
  payload: (typeof payloads)[EventName];
  handle(context: Context, payload: unknown): void | Promise<void>;
}

/** The room that an event's payload names. */
export function roomOf(name: EventName, payload: unknown): RoomId {
  const { runId, experimentId } = validate(payloads['room:join'], payload, name);
  if (runId !== undefined) return { runId };
  if (experimentId !== undefined) return { experimentId };
  throw new AppError('invalid', `${name}: Give a runId or an experimentId.`);
}

function event<Name extends EventName>(
  name: Name,
  may: RunPermission,
  handle: (context: Context, payload: Payload<Name>) => void | Promise<void>,
): SocketEvent {
  if (!runPermission.safeParse(may).success) throw new Error(`${name} does not declare who may send it`);
  const payload = payloads[name];
  return {
    name,
    may,
    payload,
    handle: (context, given) => handle(context, validate(payload, given, name) as Payload<Name>),
  };
}

function presenterEvent<Name extends EventName>(
  name: Name,
  may: RunPermission,
  act: (presentations: Presentations, seat: Seat, payload: Payload<Name>) => void | Promise<void>,
): SocketEvent {
  // Views come twenty times a second, and one that is out of turn does no harm.
  const options = { catchUp: name !== 'presenter:view' };
  return event(name, may, ({ client, room, presenceRooms }, payload) =>
    presenceRooms.present(client, room, options, (presentations, seat) => act(presentations, seat, payload)),
  );
}

/** Every event that a client may send. The sender's identity comes from the handshake, never from a payload. */
export const socketEvents: SocketEvent[] = [
  event('room:join', 'watch', ({ client, room, presenceRooms }) => presenceRooms.join(client, room)),
  event('room:leave', 'watch', ({ client, room, presenceRooms }) => presenceRooms.leave(client, room)),
  event('presence:update', 'watch', ({ client, room, presenceRooms }, { runId, experimentId, ...activity }) =>
    presenceRooms.update(client, room, activity),
  ),
  presenterEvent('presenter:start', 'review', (all, seat, options) => all.start(seat, options)),
  presenterEvent('presenter:take', 'drive', (all, seat) => all.take(seat)),
  presenterEvent('presenter:stop', 'review', (all, seat) => all.stop(seat)),
  presenterEvent('presenter:view', 'review', (all, seat, { view }) => all.show(seat, view)),
  presenterEvent('presenter:ask', 'review', (all, seat) => all.ask(seat)),
  presenterEvent('presenter:withdraw', 'review', (all, seat) => all.withdraw(seat)),
  presenterEvent('presenter:give', 'review', (all, seat, { memberId }) => all.give(seat, memberId)),
  presenterEvent('presenter:decline', 'review', (all, seat, { memberId }) => all.decline(seat, memberId)),
];
