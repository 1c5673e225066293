import { Agent, type Dispatcher } from 'undici';

/**
 * Carries calls to agents and providers. The callers own the time limits. No connection is reused: one that
 * the other side closed while it was idle would fail a prompt, which must never be sent again.
 */
export const dispatcher: Dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0, pipelining: 0 });
