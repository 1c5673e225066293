import { statSync } from 'node:fs';
import { codeOf, messageOf } from '../../util/errors.js';
import { log } from '../../util/log.js';
import { startProgress } from '../../util/progress.js';
import type { AttemptKey } from '../run-store.js';
import { addRequests } from '../sql/runs/requests.js';
import type { Sql } from '../sql/sql.js';
import type { Database } from './database.js';

const STEP_BYTES = 8 * 1024 * 1024;
/** A smaller file is rewritten in a moment. */
const ANNOUNCED_BYTES = 32 * 1024 * 1024;

/** Moves the oldest of the requests that were stored whole into chunks, and returns how many. */
async function chunkSome(tx: Sql): Promise<number> {
  let moved = 0;
  for (let bytes = 0; bytes < STEP_BYTES; moved++) {
    const [row] = await tx.all<AttemptKey & { run_id: string; json: string }>(
      `DELETE FROM whole_requests WHERE position = (SELECT min(position) FROM whole_requests)
       RETURNING run_id, arm, turn AS "index", attempt, body AS json`,
    );
    if (!row) break;
    await addRequests(tx, row.run_id, [row]);
    bytes += row.json.length;
  }
  return moved;
}

async function chunkRequests(db: Database, sql: Sql): Promise<void> {
  if (!(await sql.value("SELECT 1 FROM sqlite_master WHERE name = 'whole_requests'"))) return;
  const total = (await sql.value<number>('SELECT count(*) FROM whole_requests'))!;
  const progress = startProgress(`Upgrading ${db.name}`, total, 'requests');
  for (let moved; (moved = await sql.transaction(chunkSome)) > 0;) progress.add(moved);
  db.exec('DROP TABLE whole_requests');
}

/** Earlier releases made the file without `auto_vacuum`, which only a rewrite can switch on. */
function enableShrinking(db: Database): void {
  if (db.pragma('auto_vacuum', { simple: true }) !== 0) return;
  if (statSync(db.name).size > ANNOUNCED_BYTES) console.error(`Compacting ${db.name}`);
  try {
    db.exec('PRAGMA auto_vacuum = FULL; VACUUM');
    db.pragma('wal_checkpoint(TRUNCATE)');
  } catch (error) {
    if (!/^SQLITE_(FULL|IOERR|CANTOPEN)/.test(codeOf(error) ?? '')) throw error;
    log.warn(
      `Cannot compact ${db.name} (${messageOf(error)}). It will not shrink until a start with more free space.`,
    );
  }
}

/** The parts of an upgrade that take long on a large file. Each step commits, so a kill loses only the last. */
export async function upgradeReviewDatabase(db: Database, sql: Sql): Promise<void> {
  await chunkRequests(db, sql);
  enableShrinking(db);
}
