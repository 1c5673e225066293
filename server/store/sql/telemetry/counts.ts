import { randomInt } from 'node:crypto';
import type { Sql } from '../sql.js';

/** Running totals. Only PostgreSQL's size is estimated from the two byte counts, so on SQLite they are incomplete. */
export interface Counts {
  spans: number;
  logs: number;
  record_bytes: number;
  text_bytes: number;
}

/** Nodes add to different rows, so that they seldom wait for each other. */
const SLOT = randomInt(64);

/**
 * PostgreSQL's files do not shrink when rows are deleted, so its size is an estimate of what the live rows take with
 * their indexes and all that is derived from them. The factors were fitted to the ingest benchmark's data.
 */
const POSTGRES_BYTES = { perRecord: 1250, perRecordByte: 1, perTextByte: 3 };

export async function addCounts(sql: Sql, change: Partial<Counts>): Promise<void> {
  const { spans = 0, logs = 0, record_bytes = 0, text_bytes = 0 } = change;
  if (!(spans || logs || record_bytes || text_bytes)) return;
  await sql.run(
    `INSERT INTO record_counts AS c VALUES (?, ?, ?, ?, ?) ON CONFLICT (slot) DO UPDATE SET
       spans = c.spans + excluded.spans, logs = c.logs + excluded.logs,
       record_bytes = c.record_bytes + excluded.record_bytes, text_bytes = c.text_bytes + excluded.text_bytes`,
    SLOT,
    spans,
    logs,
    record_bytes,
    text_bytes,
  );
}

export async function readCounts(sql: Sql): Promise<Counts> {
  const sums = ['spans', 'logs', 'record_bytes', 'text_bytes'].map(
    (it) => `coalesce(sum(${it}), 0) AS ${it}`,
  );
  return (await sql.get<Counts>(`SELECT ${sums.join()} FROM record_counts`))!;
}

/** The size of the stored telemetry, without the space that is free for reuse. */
export async function usedBytes(sql: Sql): Promise<number> {
  if (sql.dialect === 'sqlite') {
    const query = `SELECT (page_count - freelist_count) * page_size
      FROM pragma_page_count, pragma_freelist_count, pragma_page_size`;
    return (await sql.value<number>(query)) ?? 0;
  }
  const { spans, logs, record_bytes, text_bytes } = await readCounts(sql);
  const { perRecord, perRecordByte, perTextByte } = POSTGRES_BYTES;
  return Math.round((spans + logs) * perRecord + record_bytes * perRecordByte + text_bytes * perTextByte);
}
