import type { Sql } from './sql.js';

/** In a transaction: whether a row exists. If so, nobody can delete it before the transaction ends. */
export async function holdRow(tx: Sql, table: string, id: string): Promise<boolean> {
  // SQLite has one writer, and no locks on rows.
  const locking = tx.dialect === 'postgres' ? 'FOR KEY SHARE' : '';
  return (await tx.value(`SELECT 1 FROM ${table} WHERE id = ? ${locking}`, id)) !== undefined;
}
