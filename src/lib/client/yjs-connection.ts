import { WebsocketProvider } from 'y-websocket';
import type { Doc } from 'yjs';
import { CLOSE } from '../protocol/documents.js';
import { ApiError } from './api.js';

/** An `offline` connection reconnects by itself. `forbidden` and `deleted` are final. */
export type ConnectionState = 'connecting' | 'live' | 'offline' | 'forbidden' | 'deleted';

/** Maps a failed request about a run to a final connection state, or to null if a retry may succeed. */
export function finalStateOf(error: unknown): ConnectionState | null {
  if (!(error instanceof ApiError)) return null;
  if (error.status === 404) return 'deleted';
  return error.status === 401 || error.status === 403 ? 'forbidden' : null;
}

/** Asks what this person may do in the run or experiment that a document belongs to. */
export type FetchAccess = () => Promise<{ permissions: readonly string[] }>;

interface Options {
  fetchAccess: FetchAccess;
  /** The permission that reading the document takes: `watch` unless given. */
  needs?: 'open' | 'watch';
  room: string;
  doc: Doc;
  onState(state: ConnectionState): void;
  /** The server refused this copy of the document, and the connection will not retry by itself. */
  onRefused(code: number): void;
}

/** Syncs one Y.Doc with one Yjs room on the server. */
export class YjsConnection {
  readonly provider: WebsocketProvider;
  readonly #options: Options;
  readonly #lifetime = new AbortController();

  constructor(options: Options) {
    this.#options = options;
    const server = `${location.origin.replace(/^http/, 'ws')}/yjs`;
    // Disable BroadcastChannel: tabs that synced with each other directly would bypass the server's checks.
    this.provider = new WebsocketProvider(server, options.room, options.doc, { disableBc: true });
    this.provider.on('sync', (synced) => synced && this.#report('live'));
    this.provider.on('connection-close', (event) => this.#closed(event?.code));

    // A socket can take half a minute to notice that the network is gone. A loopback server stays reachable
    // without a network, so reconnect to find out instead of assuming that we are offline.
    for (const change of ['online', 'offline']) {
      addEventListener(change, () => this.#retryNow(), { signal: this.#lifetime.signal });
    }
  }

  close(): void {
    this.#lifetime.abort();
    this.provider.destroy();
    this.provider.awareness.destroy();
  }

  #retryNow(): void {
    if (!this.provider.shouldConnect) return;
    this.provider.disconnect();
    this.provider.connect();
  }

  #closed(code: number | undefined): void {
    if (this.#lifetime.signal.aborted) return;
    if (code === CLOSE.forbidden) this.#report('forbidden');
    else if (code === CLOSE.notFound) this.#report('deleted');
    else if (code && code >= 4400 && code < 4500) queueMicrotask(() => this.#options.onRefused(code));
    else {
      this.#report('offline');
      if (code && !this.provider.wsconnected) void this.#checkAccess();
    }
  }

  // Browsers do not expose why a WebSocket handshake failed, so ask over HTTP.
  async #checkAccess(): Promise<void> {
    const finalState = await this.#options
      .fetchAccess()
      .then(
        ({ permissions }) => (permissions.includes(this.#options.needs ?? 'watch') ? null : 'forbidden'),
        finalStateOf,
      );
    if (!finalState) return;
    this.#report(finalState);
    this.close();
  }

  #report(state: ConnectionState): void {
    if (!this.#lifetime.signal.aborted) this.#options.onState(state);
  }
}
