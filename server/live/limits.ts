const KiB = 1024;
const MiB = 1024 * KiB;

/** Every bound on real-time traffic. docs/live-documents.md lists them for people who write clients. */
export const LIMITS = {
  /** Of each kind, Yjs and Socket.IO. */
  sockets: 10_000,
  socketsPerGuest: 2000,
  /** Unsent bytes that a slow reader may have, beyond its largest single message. */
  backlogBytes: 4 * MiB,

  documentMessageBytes: 8 * MiB,
  documentMessages: { burst: 2000, perSecond: 200 },
  /** Each can cost a whole document. */
  syncRequests: { burst: 10, perSecond: 1 },
  awarenessBytes: 2 * KiB,
  /** All of a run's notes as one Yjs update, history included. */
  notesBytes: 4 * MiB,

  eventBytes: 16 * KiB,
  events: { burst: 300, perSecond: 60 },
  roomsPerSocket: 8,

  /** How long a document outlives its last reader. */
  idleMs: 30_000,
  /** How long a name that nobody has used stays good. */
  reservedMs: 5 * 60_000,
  heartbeatMs: 30_000,
  /** How long a client has to answer a close. */
  goodbyeMs: 2000,
} as const;
