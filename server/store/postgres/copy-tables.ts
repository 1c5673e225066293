import { startProgress } from '../../util/progress.js';
import type { Sql, SqlValue } from '../sql/sql.js';
import type { Database } from '../sqlite/database.js';

const STEP_BYTES = 4 * 1024 * 1024;
const STEP_ROWS = 5000;

/** How many rows a table has on each side of a copy. */
export interface TableCount {
  table: string;
  source: number;
  target: number;
}

/** For the tables whose rows differ between the databases: gives the values of a row that must change. */
export type RowConverters = Record<string, (row: Record<string, SqlValue>) => Record<string, SqlValue>>;

/** A file's tables, each after those that it refers to. */
export function tablesOf(db: Database): string[] {
  const names =
    "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name";
  const parents = db
    .prepare<[string], string>('SELECT DISTINCT "table" FROM pragma_foreign_key_list(?)')
    .pluck();
  const ordered = new Set<string>();
  function add(table: string): void {
    for (const parent of parents.all(table)) if (parent !== table) add(parent);
    ordered.add(table);
  }
  db.prepare<[], string>(names).pluck().all().forEach(add);
  return [...ordered];
}

const sizeOf = (value: SqlValue) => (typeof value === 'number' || value === null ? 8 : value.length);

function* inSteps(rows: Iterable<SqlValue[]>): Generator<SqlValue[][]> {
  let step: SqlValue[][] = [];
  let bytes = 0;
  for (const row of rows) {
    step.push(row);
    for (const value of row) bytes += sizeOf(value);
    if (bytes < STEP_BYTES && step.length < STEP_ROWS) continue;
    yield step;
    [step, bytes] = [[], 0];
  }
  if (step.length > 0) yield step;
}

/** The lock makes a count wait for a step that a killed copy has left to commit. */
const inTurn = <Result>(sql: Sql, work: (tx: Sql) => Promise<Result>) =>
  sql.transaction(async (tx) => {
    await tx.lock(['copy-tables']);
    return work(tx);
  });

const countIn = async (sql: Sql, table: string) =>
  (await inTurn(sql, (tx) => tx.value<number>(`SELECT count(*) FROM ${table}`)))!;

/** Makes each serial column go on after the values that were copied into it. */
async function advanceSequences(sql: Sql, table: string, columns: string[]): Promise<void> {
  for (const column of columns) {
    const sequence = await sql.value<string | null>('SELECT pg_get_serial_sequence(?, ?)', table, column);
    if (sequence) await sql.value(`SELECT setval(?, max(${column})) FROM ${table}`, sequence);
  }
}

/**
 * Copies tables to those of the same names and columns in PostgreSQL. Rows go in a fixed order, and each step commits,
 * so the number of rows that are already there says where to resume.
 */
export async function copyTables(
  title: string,
  db: Database,
  sql: Sql,
  tables: string[],
  converters: RowConverters = {},
): Promise<TableCount[]> {
  const counts: TableCount[] = [];
  for (const table of tables) {
    const source = db.prepare<[], number>(`SELECT count(*) FROM ${table}`).pluck().get()!;
    counts.push({ table, source, target: await countIn(sql, table) });
  }
  const total = (side: 'source' | 'target') => counts.reduce((sum, count) => sum + count[side], 0);
  const progress = startProgress(title, total('source'), 'rows', total('target'));

  for (const count of counts) {
    const { table } = count;
    // A table without rowids is read in the order of its key.
    const hasRowid = db.prepare('SELECT 1 FROM pragma_table_list(?) WHERE NOT wr').get(table) !== undefined;
    const select = db.prepare<[number], SqlValue[]>(
      `SELECT * FROM ${table} ${hasRowid ? 'ORDER BY rowid' : 'NOT INDEXED'} LIMIT -1 OFFSET ?`,
    );
    const columns = select.columns().map(({ name }) => name);
    const convert = converters[table];
    for (const rows of inSteps(select.raw().iterate(count.target))) {
      for (const row of convert ? rows : []) {
        const changed = convert!(Object.fromEntries(columns.map((name, at) => [name, row[at]!])));
        for (const [name, value] of Object.entries(changed)) row[columns.indexOf(name)] = value;
      }
      await inTurn(sql, (tx) => tx.insert(`${table} (${columns.join()})`, rows));
      progress.add(rows.length);
    }
    await advanceSequences(sql, table, columns);
    await sql.run(`ANALYZE ${table}`);
    count.target = await countIn(sql, table);
  }
  return counts;
}
