import { Doc } from 'yjs';
import { api, runUrl } from './api.js';
import { finalStateOf, YjsConnection, type ConnectionState } from './yjs-connection.js';

export type { ConnectionState };

const RETRY_MS = 1000;

export interface LiveDocumentOptions {
  runId: string;
  /** The name of the run's Yjs room, as last fetched. */
  room: string;
  /** Called with each new document after its first sync. The previous document is then destroyed. */
  onDocument(doc: Doc): void;
  onState(state: ConnectionState): void;
}

/**
 * Keeps a run's Yjs document in sync. When the server rebuilds the document, this starts a fresh copy,
 * because merging the old and new ones would duplicate the text.
 */
export class LiveDocument {
  readonly #options: LiveDocumentOptions;
  #connection: YjsConnection;
  #current: Doc | undefined;
  #retry: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  constructor(options: LiveDocumentOptions) {
    this.#options = options;
    this.#connection = this.#connect(options.room);
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#retry);
    this.#connection.close();
    this.#current?.destroy();
  }

  #connect(room: string): YjsConnection {
    const doc = new Doc();
    return new YjsConnection({
      fetchAccess: () => api.get(runUrl(this.#options.runId, '/access')),
      room,
      doc,
      onState: (state) => {
        if (state === 'live') this.#setCurrent(doc);
        this.#options.onState(state);
      },
      onRefused: () => {
        this.#connection.close();
        void this.#reconnect();
      },
    });
  }

  #setCurrent(doc: Doc): void {
    const previous = this.#current;
    if (previous === doc) return;
    this.#current = doc;
    this.#options.onDocument(doc);
    previous?.destroy();
  }

  async #reconnect(): Promise<void> {
    try {
      const { room } = await api.get(runUrl(this.#options.runId, ''));
      if (!this.#closed) this.#connection = this.#connect(room);
    } catch (error) {
      if (this.#closed) return;
      const finalState = finalStateOf(error);
      this.#options.onState(finalState ?? 'offline');
      if (!finalState) this.#retry = setTimeout(() => void this.#reconnect(), RETRY_MS);
    }
  }
}
