const KiB = 1024;
const MiB = 1024 * KiB;

/** Every bound on real-time traffic. docs/limits.md lists them. */
export const LIMITS = {
  /** Yjs and Socket.IO sockets are counted separately. */
  sockets: 10_000,
  socketsPerGuest: 2000,
  /** How many unsent bytes may queue up for a slow client, on top of its largest single message. */
  backlogBytes: 4 * MiB,

  documentMessageBytes: 8 * MiB,
  documentMessages: { burst: 2000, perSecond: 200 },
  /** Limited more tightly, because the reply to each can be the whole document. */
  syncRequests: { burst: 10, perSecond: 1 },
  awarenessBytes: 2 * KiB,
  /** All of a run's notes as one Yjs update, history included. */
  notesBytes: 4 * MiB,

  eventBytes: 16 * KiB,
  events: { burst: 300, perSecond: 60 },
  roomsPerSocket: 8,
  /** How long a presentation waits for a presenter who has reloaded or lost their connection. */
  presenterAwayMs: 30_000,

  /** How long a document stays in memory after its last client leaves. */
  idleMs: 30_000,
  /** How long a document's name stays valid if no client connects to it. */
  reservedMs: 5 * 60_000,
  heartbeatMs: 30_000,
  /** How long a client has to complete the closing handshake. */
  closeTimeoutMs: 2000,
} as const;
