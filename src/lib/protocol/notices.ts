/**
 * Says that something changed, without the new data: the browser fetches that with its own permissions.
 * Sent as the Socket.IO event `notice`. Members get every notice, and a guest those about their runs and
 * sessions.
 */
export type Notice =
  /** Null means any session may have changed, as after a reset. */
  | { topic: 'sessions'; sessionIds: string[] | null; traceIds: string[] }
  /** A request was refused, or an import or re-derivation made progress. */
  | { topic: 'ingest' }
  | { topic: 'settings' }
  /** Any session's scores may have changed. */
  | { topic: 'scores' }
  /** A queue of sessions to label changed, or who has which of them open. */
  | { topic: 'label-queues'; id: string }
  /** The recipient's own role may have changed. */
  | { topic: 'me' }
  /** Sent to that person only. */
  | { topic: 'inbox'; personId: string }
  /** The members, invitations, keys or audit log changed. */
  | { topic: 'members' }
  /** A run was created or deleted, or its status or queue changed. */
  | { topic: 'runs'; runId: string }
  /** The only topic about a run's content that reaches a blind voter. */
  | { topic: 'ballot'; runId: string }
  | { topic: 'votes' | 'access'; runId: string }
  | { topic: 'links'; runId: string }
  | { topic: 'analysis'; sessionIds: string[]; runId?: string }
  /** Someone's access to an experiment changed, or its links did. Only the first reaches a blind reviewer. */
  | { topic: 'experiment-access' | 'experiment-links'; id: string }
  | { topic: 'jobs' | 'experiments' | 'datasets'; id: string };

/**
 * The Socket.IO event `resync`: notices from other nodes may have been lost, so read everything again. While `delayed`,
 * this node cannot reach Redis or another node, and lacks the others' presence and streaming.
 */
export interface Resync {
  delayed: boolean;
}

export type Topic = Notice['topic'];
