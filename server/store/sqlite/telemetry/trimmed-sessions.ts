import type { Session } from '../../../../src/lib/protocol/conversation.js';
import type { Connection } from './connection.js';

export const trimmedOf = (sql: Connection, sessionId: string): Session['trimmed'] =>
  sql.get('SELECT records, at FROM trimmed_sessions WHERE session_id = ?', sessionId);
