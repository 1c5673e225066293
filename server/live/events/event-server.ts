import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { Server, type ServerOptions, type Socket } from 'socket.io';
import type { WebSocket } from 'ws';
import type { Actor } from '../../../src/lib/protocol/access.js';
import { SUCCESS } from '../../../src/lib/protocol/common.js';
import type { Notice, Resync } from '../../../src/lib/protocol/notices.js';
import type { EventAnswer } from '../../../src/lib/protocol/presence.js';
import type { Bus } from '../../cluster/bus.js';
import { AppError, found } from '../../util/errors.js';
import type { RequestAuthenticator } from '../../access/request-authenticator.js';
import { describeError } from '../../util/error-status.js';
import type { RunReader } from '../../replay/run-reader.js';
import type { AccessChange, AccessControl } from '../../access/access-control.js';
import { refusal } from '../../access/guard.js';
import type { Permissions } from '../../access/permissions.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import { authenticate } from '../handshake.js';
import { SocketRegistry } from '../socket-registry.js';
import { LIMITS } from '../limits.js';
import { ALL_NOTICES, Client, inboxOf } from './client.js';
import { Places } from './places.js';
import { targetOf } from './presence-room.js';
import { permissionIn, PresenceRooms } from './presence-rooms.js';
import { noticeForGuest } from './notice-filter.js';
import { roomOf, socketEvents } from './event-table.js';

export const EVENTS_PATH = '/socket.io/';

const CONNECT_TIMEOUT_MS = 10_000;

export interface EventServerDeps {
  bus: Bus;
  /** Carries a broadcast to the other nodes' sockets. Absent if there can be none. */
  socketAdapter?: ServerOptions['adapter'];
  authenticator: RequestAuthenticator;
  accessControl: AccessControl;
  runs: RunReader;
  telemetry: Pick<TelemetryStore, 'outline'>;
  hasExperiment(experimentId: string): Promise<boolean>;
}

interface Identity {
  actor: Actor;
  permissions: Permissions;
}

function errorAnswer(error: unknown): EventAnswer {
  const { status, message } = describeError(error);
  return { error: message, status };
}

/** If a client has stopped reading, ws would keep its closed socket and unsent data for 30 seconds. */
function terminateSoonAfterClose(connection: Socket['conn']): void {
  connection.once('close', () => {
    const { socket } = connection.transport as unknown as { socket?: WebSocket };
    setTimeout(() => socket?.terminate(), LIMITS.closeTimeoutMs).unref();
  });
}

/** The Socket.IO server. It carries change notices, presence and presenting, none of which is stored. */
export class EventServer {
  readonly #deps: EventServerDeps;
  readonly #io: Server;
  readonly #presenceRooms: PresenceRooms;
  readonly #clients: SocketRegistry<Client>;
  /** The sessions that each guest may see. Cached, because ingest sends many notices a second. */
  readonly #sessions = new Map<string, Promise<string[]>>();

  constructor(deps: EventServerDeps) {
    this.#deps = deps;
    this.#clients = new SocketRegistry(deps.bus, 'event-sockets');
    // Socket.IO takes over and later closes the HTTP server that it is given, so it gets one that never listens.
    this.#io = new Server(createServer(), {
      serveClient: false,
      adapter: deps.socketAdapter,
      maxHttpBufferSize: LIMITS.eventBytes,
      connectTimeout: CONNECT_TIMEOUT_MS,
      allowRequest: (request, decide) =>
        void this.#identify(request).then(
          () => decide(null, true),
          (error) => decide(describeError(error).message, false),
        ),
    });
    this.#io.engine.on('connection', terminateSoonAfterClose);
    const places = new Places({ ...deps, linkedSessions: (actor) => this.#sessionsOf(actor) });
    this.#presenceRooms = new PresenceRooms({ ...deps, io: this.#io, places });
    // Authenticate again, because a link can be revoked between the transport's handshake and this connect.
    this.#io.use((socket, next) => {
      this.#identify(socket.request).then(
        (identity) => {
          socket.data = identity;
          next();
        },
        (error) => next(new Error(describeError(error).message)),
      );
    });
    this.#io.on('connection', (socket) => this.#onConnection(socket, socket.data as Identity));
  }

  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    socket.on('error', () => socket.destroy());
    this.#io.engine.handleUpgrade(request, socket, head);
  }

  /** Serves long polling, which a default Socket.IO client uses before it upgrades. */
  request(request: IncomingMessage, response: ServerResponse): void {
    this.#io.engine.handleRequest(request, response);
  }

  /** Sends a notice to those who may have all of it, on every node. */
  broadcast(notice: Notice): void {
    this.#io.to(notice.topic === 'inbox' ? inboxOf(notice.personId) : ALL_NOTICES).emit('notice', notice);
  }

  /** Sends each of this node's guests the part of a notice that they may see. */
  notifyGuests(notice: Notice): void {
    for (const client of this.#clients.all()) {
      if (client.may('browse')) continue;
      void client.enqueue(async () => {
        const visible = await noticeForGuest(notice, {
          may: (permission, runId) => client.may(permission, runId),
          sessionIds: () => this.#sessionsOf(client.actor),
        });
        if (visible) client.socket.emit('notice', visible);
      });
    }
  }

  /** Tells this node's clients that they may have missed notices. */
  resync(): void {
    this.#sessions.clear();
    this.#io.local.emit('resync', { delayed: !this.#deps.bus.reachesAll } satisfies Resync);
  }

  /** Clears the session cache, because an arm may have gained a session. */
  runChanged(runId: string, deleted: boolean): void {
    this.#sessions.clear();
    if (deleted) for (const client of this.#clients.all()) this.#presenceRooms.leave(client, { runId });
  }

  /** Reads the affected clients' permissions again, and tells those who have the run to do the same. */
  recheck({ runId, experimentId, personId, addedTo }: AccessChange): void {
    this.#sessions.clear();
    for (const client of personId ? this.#clients.of(personId) : this.#clients.all()) {
      void client.enqueue(async () => {
        if (runId && addedTo) client.addRun(runId, addedTo);
        else await client.refreshPermissions();
        this.#presenceRooms.refreshMember(client);
        if (experimentId && client.may('open', experimentId))
          client.socket.emit('notice', { topic: 'experiment-access', id: experimentId } satisfies Notice);
        if (runId && client.may('open', runId))
          client.socket.emit('notice', { topic: 'access', runId } satisfies Notice);
      });
    }
  }

  /** Closes those of a person's connections whose login or key has ended, and has the others read their access again. */
  async recheckPerson(personId: string): Promise<void> {
    this.#sessions.delete(personId);
    const recheck = (client: Client) =>
      client.enqueue(async () => {
        await client.refreshPermissions();
        if (!client.may('connect')) return;
        this.#presenceRooms.refreshMember(client);
        client.socket.emit('notice', { topic: 'me' } satisfies Notice);
      });
    await Promise.all(this.#clients.of(personId).map(recheck));
  }

  get socketCount(): number {
    return this.#clients.all().length;
  }

  get personIds(): string[] {
    return this.#clients.personIds;
  }

  rename({ id, name }: Actor): void {
    for (const client of this.#clients.of(id)) {
      if (client.actor.name === name) continue;
      client.actor = { ...client.actor, name };
      this.#presenceRooms.refreshMember(client);
    }
  }

  async close(): Promise<void> {
    await this.#io.close();
    this.#presenceRooms.close();
    this.#clients.close();
  }

  async #identify(request: IncomingMessage): Promise<Identity> {
    const actor = await authenticate(this.#deps.authenticator, request);
    // A script tag sends the cookie and no Origin, so JSONP would bypass the Origin check.
    if (new URL(request.url ?? '', 'http://localhost').searchParams.has('j')) {
      throw new AppError('forbidden', 'JSONP is not supported.');
    }
    const permissions = await this.#deps.accessControl.permissionsOf(actor);
    if (!permissions.opensAnyRun) throw refusal(permissions, 'follow changes');
    this.#clients.assertCapacityFor(actor);
    return { actor, permissions };
  }

  #onConnection(socket: Socket, { actor, permissions }: Identity): void {
    const client = new Client(socket, actor, permissions, this.#deps.accessControl);
    this.#clients.add(client);
    if (!this.#deps.bus.reachesAll) socket.emit('resync', { delayed: true } satisfies Resync);
    void client.enqueue(() => client.refreshPermissions());
    socket.onAny((name: unknown, ...rest: unknown[]) => this.#receive(client, name, rest));
    socket.on('disconnect', () => {
      this.#clients.delete(client);
      this.#sessions.delete(actor.id);
      this.#presenceRooms.leaveAll(client);
    });
  }

  #receive(client: Client, name: unknown, rest: unknown[]): void {
    const last = rest.at(-1);
    const answer = typeof last === 'function' ? (last as (answer: EventAnswer) => void) : () => {};
    if (!client.rateLimit.take()) return answer(errorAnswer(new AppError('too_fast', 'Too many events.')));
    void client.enqueue(() =>
      this.#handle(client, name, rest[0])
        .then(() => SUCCESS, errorAnswer)
        .then(answer),
    );
  }

  async #handle(client: Client, name: unknown, payload: unknown): Promise<void> {
    const event = found(
      socketEvents.find((known) => known.name === name),
      'such event',
    );
    const room = roomOf(event.name, payload);
    if (!client.may(permissionIn(room, event.may), targetOf(room))) {
      throw new AppError(
        'forbidden',
        `You may not send ${event.name} in this ${room.runId ? 'run' : 'experiment'}.`,
      );
    }
    await event.handle({ client, room, presenceRooms: this.#presenceRooms }, payload);
  }

  #sessionsOf(guest: Actor): Promise<string[]> {
    const { accessControl } = this.#deps;
    const read = async () =>
      accessControl.sessionsOf((await accessControl.permissionsOf(guest)).linkedRuns('watch'));
    const sessions = this.#sessions.get(guest.id) ?? read();
    this.#sessions.set(guest.id, sessions);
    sessions.catch(() => this.#sessions.delete(guest.id));
    return sessions;
  }
}
