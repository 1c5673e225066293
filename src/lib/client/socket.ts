import { io, type Socket } from 'socket.io-client';
import type { Notice, Topic } from '../protocol/notices.js';

const RETRY_MS = 2500;

let shared: Socket | undefined;

/** The page's one Socket.IO connection, opened on first use. */
export function socket(): Socket {
  if (shared) return shared;
  const created = io({ transports: ['websocket'], reconnectionDelay: 300, reconnectionDelayMax: RETRY_MS });
  // Socket.IO gives up when the server refuses it after the handshake, but the user may log in again.
  created.on('connect_error', () => created.active || setTimeout(() => created.connect(), RETRY_MS));
  return (shared = created);
}

/** Connects anew, because a socket keeps the login that it was opened with. */
export function reconnect(): void {
  shared?.disconnect().connect();
}

/**
 * Calls `listener` for each notice on `topic`. It also calls it with null on every connection and
 * resync, because notices may have been missed. Returns a function that unsubscribes.
 */
export function onNotice<T extends Topic>(
  topic: T,
  listener: (notice: (Notice & { topic: T }) | null) => void,
): () => void {
  const handleNotice = (notice: Notice) => {
    if (notice.topic === topic) listener(notice as Notice & { topic: T });
  };
  const handleConnect = () => listener(null);
  const connection = socket()
    .on('notice', handleNotice)
    .on('connect', handleConnect)
    .on('resync', handleConnect);
  return () =>
    void connection.off('notice', handleNotice).off('connect', handleConnect).off('resync', handleConnect);
}
