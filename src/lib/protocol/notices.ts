/**
 * Says that something changed, never what to: a browser then reads it again with its own rights.
 * Sent as the Socket.IO event `notice`. The owner gets all; a guest those that name their run or its sessions.
 */
export type Notice =
  /** Null means any session may have changed, as after a reset. */
  | { topic: 'sessions'; sessionIds: string[] | null; traceIds: string[] }
  /** A request was refused, or an import or re-derivation moved on. */
  | { topic: 'ingest' }
  | { topic: 'settings' }
  /** A run was created or deleted, or its status or queue moved. */
  | { topic: 'runs'; runId: string }
  /** The only topic that reaches a blind voter. */
  | { topic: 'ballot'; runId: string }
  | { topic: 'votes' | 'access'; runId: string }
  | { topic: 'links'; runId: string }
  | { topic: 'analysis'; sessionIds: string[]; runId?: string }
  | { topic: 'jobs' | 'experiments'; id: string };

export type Topic = Notice['topic'];
