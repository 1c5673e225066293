import { api, ApiError } from './api.js';
import { socket } from './socket.js';

let hasEnded = $state(false);

/** Whether the server no longer accepts this browser's login or any of its links. */
export const loginHasEnded = (): boolean => hasEnded;

/**
 * Tells a login that has ended from a server that is down. A refused WebSocket handshake has no status, so
 * this asks over HTTP. Returns a function that stops watching.
 */
export function watchLogin(): () => void {
  const connection = socket();
  const accepted = () => (hasEnded = false);
  const check = async () => {
    if (hasEnded) return;
    const error: unknown = await api.get('/api/me').catch((failure: unknown) => failure);
    hasEnded = !connection.connected && error instanceof ApiError && error.status === 401;
  };
  connection.on('connect', accepted).on('connect_error', check);
  return () => {
    connection.off('connect', accepted).off('connect_error', check);
    accepted();
  };
}
