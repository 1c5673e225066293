import { apiUrl } from '$lib/client/api.js';

/** Well within the time for which the server keeps a session with its reviewer, even in a background tab. */
const RENEW_MS = 30_000;

/** Tells the queue that this person has the session open. Returns a function that stops. */
export function holdSession(queueId: string, sessionId: string): () => void {
  // `keepalive` lets the last request outlive the page. If one fails, the hold only runs out sooner or later.
  const send = (open: string | null) =>
    void fetch(apiUrl('/api/label-queues/:id/place', { id: queueId }), {
      method: 'PUT',
      body: JSON.stringify({ sessionId: open }),
      keepalive: true,
    }).catch(() => {});
  const leave = () => send(null);
  const timer = setInterval(() => send(sessionId), RENEW_MS);
  send(sessionId);
  addEventListener('pagehide', leave);
  return () => {
    clearInterval(timer);
    removeEventListener('pagehide', leave);
    // On the way to the queue's next session, the server has already moved the hold.
    if (new URLSearchParams(location.search).get('queue') !== queueId) leave();
  };
}
