import type { Sql } from './sql.js';

/** SQLite keeps no statistics here, so it is told which index to use. PostgreSQL chooses for itself. */
export const hint = (sql: Sql, text: string): string => (sql.dialect === 'sqlite' ? text : '');
