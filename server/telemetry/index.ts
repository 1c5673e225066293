// Turns raw spans and logs into sessions, with no I/O:
// - `dialects/` finds the fields of one record, and `content/` parses the messages in them.
// - `trace/` reduces each record to a reading, and a trace's readings to fragments, which the store keeps.
// - `trace/segments/` does that for a long trace a piece at a time.
// - `session/` assembles the fragments of a session into turns.
// - `request/` recovers the whole request of each model call from the raw records, for replay.

/**
 * Raise this whenever a change makes the same records parse differently. The store then re-derives its
 * sessions.
 */
export const DERIVATION_VERSION = 4;

export type { Fragment } from './fragment.js';
export { inferSessions } from './infer-sessions.js';
export { createPricer, type Pricer } from './prices.js';
export { readCalls } from './request/recorded-calls.js';
export { assembleSession } from './session/assemble.js';
export { readTrace, spanMessages } from './trace/read-trace.js';
export { REPLAY_ATTRIBUTE, traceOfLog, type ReadOptions } from './trace/session-ids.js';
