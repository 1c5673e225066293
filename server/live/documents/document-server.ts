import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { WebSocketServer } from 'ws';
import type { Actor } from '../../../src/lib/protocol/access.js';
import { CLOSE } from '../../../src/lib/protocol/documents.js';
import { found } from '../../util/errors.js';
import { log } from '../../util/log.js';
import type { RequestAuthenticator } from '../../access/request-authenticator.js';
import { guard } from '../../access/guard.js';
import type { AccessChange, AccessControl } from '../../access/access-control.js';
import { refuseUpgrade, authenticate } from '../handshake.js';
import { SocketRegistry } from '../socket-registry.js';
import { LIMITS } from '../limits.js';
import { Peer } from './peer.js';
import { DOCUMENTS, parseRoomName, type RoomName } from './room.js';
import { RoomRegistry, type RoomRegistryDeps } from './room-registry.js';

export const DOCUMENTS_PATH = '/yjs/';

const GOING_AWAY = 1001;

interface DocumentServerDeps extends RoomRegistryDeps {
  authenticator: RequestAuthenticator;
  accessControl: AccessControl;
}

/** Serves live documents to y-websocket clients. */
export class DocumentServer {
  readonly rooms: RoomRegistry;
  readonly #deps: DocumentServerDeps;
  readonly #peers: SocketRegistry<Peer>;
  readonly #sockets = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: LIMITS.documentMessageBytes,
  });
  readonly #heartbeat = setInterval(() => {
    for (const peer of this.#peers.all()) peer.ping();
  }, LIMITS.heartbeatMs).unref();

  constructor(deps: DocumentServerDeps) {
    this.#deps = deps;
    this.#peers = new SocketRegistry(deps.bus, 'document-sockets');
    this.rooms = new RoomRegistry(deps);
  }

  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    // Node leaves an upgraded socket without an error listener, and a reset would then end the process.
    socket.on('error', () => socket.destroy());
    this.#handshake(request, socket, head).catch((error) => refuseUpgrade(socket, error));
  }

  /** Closes each affected socket whose permission to read or write has changed. */
  recheck({ runId, personId }: AccessChange): void {
    const peers = personId ? this.#peers.of(personId) : this.#peers.all();
    for (const peer of peers) if (runId === undefined || peer.room.id === runId) void this.#recheck(peer);
  }

  async recheckPerson(personId: string): Promise<void> {
    await Promise.all(this.#peers.of(personId).map((peer) => this.#recheck(peer)));
  }

  get socketCount(): number {
    return this.#peers.all().length;
  }

  get personIds(): string[] {
    return this.#peers.personIds;
  }

  rename({ id, name }: Actor): void {
    for (const peer of this.#peers.of(id)) peer.actor = { ...peer.actor, name };
  }

  async close(): Promise<void> {
    clearInterval(this.#heartbeat);
    this.#sockets.close();
    const peers = this.#peers.all();
    for (const peer of peers) peer.close(GOING_AWAY, 'The server is stopping.');
    await this.rooms.close(GOING_AWAY, 'The server is stopping.');
    await Promise.all(peers.map((peer) => peer.closed));
    this.#peers.close();
  }

  async #handshake(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    const { authenticator, accessControl } = this.#deps;
    const actor = await authenticate(authenticator, request);
    const [path = ''] = (request.url ?? '').split('?');
    const name = found(parseRoomName(path.slice(DOCUMENTS_PATH.length)), 'such live document');
    const { read: may, on } = DOCUMENTS[name.kind];
    await guard(accessControl, { may, on }, actor, { runId: name.id, experimentId: name.id });
    const mayWrite = await this.#mayWrite(actor, name);

    this.#peers.assertCapacityFor(actor);
    this.#sockets.handleUpgrade(request, socket, head, (connection) => {
      // The client sends its first message at once, but its room may not be built yet.
      connection.pause();
      const peer = new Peer(connection, actor, name, mayWrite);
      void this.#admit(peer).then(() => connection.resume());
    });
  }

  async #admit(peer: Peer): Promise<void> {
    this.#peers.add(peer);
    void peer.closed.then(() => this.#peers.delete(peer));
    // Check again, because a revocation during the handshake would not have found this socket.
    await this.#recheck(peer);
    try {
      if (peer.isOpen) await this.rooms.admit(peer);
    } catch (err) {
      log.error({ err }, 'a live document could not be opened');
      peer.close(CLOSE.unavailable, 'The server could not open this document.');
    }
  }

  async #mayWrite(actor: Actor, { kind, id }: RoomName): Promise<boolean> {
    const { write } = DOCUMENTS[kind];
    return write !== null && this.#deps.accessControl.may(actor, write, id);
  }

  async #recheck(peer: Peer): Promise<void> {
    const { accessControl } = this.#deps;
    const { actor, room } = peer;
    try {
      // In this order, a revocation between the two reads is not taken for a change of role.
      const mayWrite = await this.#mayWrite(actor, room);
      if (!(await accessControl.may(actor, DOCUMENTS[room.kind].read, room.id))) {
        peer.close(CLOSE.forbidden, `Your link no longer opens this ${DOCUMENTS[room.kind].on}.`);
      } else if (peer.mayWrite !== mayWrite) {
        peer.close(CLOSE.roleChanged, 'Your role changed.');
      }
    } catch (err) {
      log.error({ err }, 'access to a live document could not be checked');
      peer.close(CLOSE.unavailable, 'The server could not check your access.');
    }
  }
}
