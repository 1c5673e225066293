// SQLite's indexes keep no text, so `lockstep migrate` puts each document together again from its words and positions.
import { HOUR_MS } from '../../../../src/lib/domain/clock.js';
import { decodeTerms } from '../../../telemetry/search/terms.js';
import { splitDocument } from '../../../telemetry/search/documents.js';
import type { Sql } from '../../sql/sql.js';
import type { Piece } from '../../sql/telemetry/search/engine.js';
import { tableOf, TERMS_SHARD } from '../../sqlite/telemetry/search-shards.js';
import type { TableCount } from '../copy-tables.js';
import { postgresSearch } from './search-engine.js';

const ROWS_AT_ONCE = 500;
const LENGTH_AT_ONCE = 2_000_000;
/** The name under which `state` keeps how far the copy has come. */
const PROGRESS = 'searchCopied';

interface Progress {
  shard: number;
  number: number;
  /** How many more rows than documents were written: a long document takes several, and one without words none. */
  extraRows: number;
}

async function copyShard(from: Sql, to: Sql, progress: Progress): Promise<void> {
  const { shard } = progress;
  await from.run(`CREATE VIRTUAL TABLE temp.instances USING fts5vocab (main, ${tableOf(shard)}, instance)`);
  await from.run('CREATE TEMP TABLE documents (number INTEGER PRIMARY KEY, words TEXT)');
  try {
    await from.run(
      "INSERT INTO temp.documents SELECT doc, group_concat(term, ' ' ORDER BY offset) FROM instances GROUP BY doc",
    );
    const next =
      'FROM search_documents d LEFT JOIN temp.documents w USING (number) WHERE shard = ? AND number > ?';
    for (;;) {
      const sizes = await from.column<number | null>(
        `SELECT octet_length(words) ${next} ORDER BY number LIMIT ?`,
        shard,
        progress.number,
        ROWS_AT_ONCE,
      );
      if (sizes.length === 0) return;
      let count = 0;
      for (let length = 0; count < sizes.length && length < LENGTH_AT_ONCE; count++)
        length += sizes[count] ?? 0;
      const rows = await from.all<
        Omit<Piece, 'hash' | 'documents'> & { number: number; words: string | null }
      >(
        `SELECT number, session, kind, owner, piece, words ${next} ORDER BY number LIMIT ?`,
        shard,
        progress.number,
        count,
      );
      const pieces = rows.map((row) => ({ ...row, hash: null, documents: splitDocument(row.words ?? '') }));
      progress.number = rows.at(-1)!.number;
      for (const { documents } of pieces) progress.extraRows += documents.length - 1;
      await to.transaction(async (tx) => {
        await postgresSearch.changeDocuments(tx, { removedSessions: [], removals: [], pieces });
        await tx.insert(
          'state',
          [[PROGRESS, JSON.stringify(progress)]],
          '(name) DO UPDATE SET value = excluded.value',
        );
      });
    }
  } finally {
    for (const table of ['instances', 'documents']) await from.run(`DROP TABLE temp.${table}`);
  }
}

/** Returns the `extraRows` of this try and of earlier ones. */
async function copyDocuments(from: Sql, to: Sql): Promise<number> {
  const saved = await to.value<string>('SELECT value FROM state WHERE name = ?', PROGRESS);
  const progress: Progress = saved ? (JSON.parse(saved) as Progress) : { shard: 0, number: 0, extraRows: 0 };
  const query = 'SELECT id FROM search_shards WHERE id >= ? AND id <> ? ORDER BY id';
  for (const shard of await from.column<number>(query, progress.shard, TERMS_SHARD)) {
    if (shard > progress.shard) Object.assign(progress, { shard, number: 0 });
    await copyShard(from, to, progress);
  }
  return progress.extraRows;
}

/** Goes on after the last session that the table has. */
async function copyBySession<Row extends { session: number }>(
  from: Sql,
  to: Sql,
  table: string,
  write: (tx: Sql, rows: Row[]) => Promise<void>,
): Promise<void> {
  for (let after = (await to.value<number | null>(`SELECT max(session) FROM ${table}`)) ?? 0; ;) {
    const rows = await from.all<Row>(
      `SELECT * FROM ${table} WHERE session > ? ORDER BY session LIMIT ?`,
      after,
      ROWS_AT_ONCE,
    );
    if (rows.length === 0) return;
    await to.transaction((tx) => write(tx, rows));
    after = rows.at(-1)!.session;
  }
}

/**
 * Copies the search indexes, terms and vectors, and returns the counts on both sides. Copy `sessions` first, and keep
 * their ids. If it is cut short, call it again with the same file. The hourly sums are worked out again later.
 */
export async function copySearch(from: Sql, to: Sql): Promise<TableCount[]> {
  const extraRows = await copyDocuments(from, to);
  await copyBySession<{ session: number; terms: Buffer; sample_rank: number }>(
    from,
    to,
    'session_terms',
    (tx, rows) =>
      postgresSearch.changeTerms(
        tx,
        [],
        rows.map((row) => ({
          session: row.session,
          terms: decodeTerms(row.terms),
          sampleRank: row.sample_rank,
        })),
      ),
  );
  await copyBySession<{ session: number; model: string; vector: Buffer }>(
    from,
    to,
    'session_vectors',
    async (tx, rows) => {
      for (const { session, model, vector } of rows) {
        await postgresSearch.saveVector(tx, session, {
          model,
          values: [...new Float32Array(new Uint8Array(vector).buffer)],
        });
      }
    },
  );
  await to.run(
    `INSERT INTO hours SELECT DISTINCT floor(start_ms / ${HOUR_MS}), 1, 0, 0 FROM sessions ON CONFLICT DO NOTHING`,
  );

  const count = async (sql: Sql, table: string) =>
    (await sql.value<number>(`SELECT count(*) FROM ${table}`))!;
  const documents = (await count(to, 'search_documents')) - extraRows;
  const counts = [
    { table: 'search_documents', source: await count(from, 'search_documents'), target: documents },
  ];
  for (const table of ['session_terms', 'session_vectors']) {
    counts.push({ table, source: await count(from, table), target: await count(to, table) });
  }
  return counts;
}
