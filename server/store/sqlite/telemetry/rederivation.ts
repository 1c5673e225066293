import type { Settings } from '../../../../src/lib/protocol/settings.js';
import { DERIVATION_VERSION } from '../../../telemetry/index.js';
import { log } from '../../../util/log.js';
import { VERSION } from '../../../util/package.js';
import type { Connection } from './connection.js';
import type { IngestTransaction } from './ingest-transaction.js';
import type { LogRow } from './record-rows.js';
import { clearSetAside, isSetAside, mayFitNow, setAside } from './set-aside.js';
import { digest } from './shared-texts.js';
import { readState, writeState, type Rederivation } from './state.js';

// A step ends at whichever limit it reaches first, so it holds at most one large trace or session.
const ROWS_PER_STEP = { logs: 500, traces: 100, sessions: 50 };
const SPANS_PER_STEP = 500;
const BYTES_PER_STEP = 8 * 1024 * 1024;
/** One failure proves nothing, since the server may simply have been killed. */
const ATTEMPTS_ALONE = 2;

type Stage = Rederivation['stages'][number];
/** `key` is the id of the session, or of the trace. A log may have no trace. */
type Row = { id: number; key: string | null };

const isOpen = ({ after, last }: Stage) => after < last;

const ROWS = {
  logs: 'SELECT r.id, t.trace_id AS key FROM logs r LEFT JOIN traces t ON t.id = r.trace',
  traces: 'SELECT id, trace_id AS key FROM traces r',
  sessions: 'SELECT id, session_id AS key FROM sessions r',
};

const nextRows = (sql: Connection, { name, after }: Stage, limit: number): Row[] =>
  sql.all(`${ROWS[name]} WHERE r.id > ? ORDER BY r.id LIMIT ?`, after, limit);

/** Starts deriving old records again, if the code or settings that derived them have changed. */
export function planRederivation(sql: Connection, { sessionKeys = [], prices = {} }: Settings): void {
  const before = mayFitNow(sql) ? null : readState(sql, 'derivedWith');
  const now = {
    reading: digest(JSON.stringify([DERIVATION_VERSION, sessionKeys])),
    // Each release may bring a newer table of prices.
    prices: digest(JSON.stringify([VERSION, prices])),
  };
  if (before?.reading === now.reading && before.prices === now.prices) return;
  writeState(sql, 'derivedWith', now);
  clearSetAside(sql, before?.reading === now.reading ? 'session' : null);

  const stageOf = (name: Stage['name']): Stage => {
    return { name, after: 0, last: sql.value<number | null>(`SELECT max(id) FROM ${name}`) ?? 0 };
  };
  const unfinished = readState(sql, 'rederivation')?.stages.filter(({ name }) => name !== 'sessions') ?? [];
  const stages =
    before?.reading === now.reading
      ? [...unfinished, stageOf('sessions')]
      : [stageOf('logs'), stageOf('traces')];
  writeState(sql, 'rederivation', stages.some(({ after, last }) => after < last) ? { stages } : null);
}

/** Re-derives the next few rows of a stage, and returns the last id that is done. */
function advance(tx: IngestTransaction, stage: Stage): number {
  const rows = nextRows(tx.sql, stage, stage.singly ? 1 : ROWS_PER_STEP[stage.name]);
  let spans = 0;
  for (const { id, key } of rows) {
    if (stage.name === 'sessions') tx.reassemble(key!);
    else if (key !== null && isSetAside(tx.sql, key)) continue;
    else if (stage.name === 'traces') spans += tx.rederiveTrace(key!);
    else tx.reassignLog({ ...tx.sql.get<LogRow>('SELECT * FROM logs WHERE id = ?', id)!, trace_id: key });
    if (spans >= SPANS_PER_STEP || tx.loadedBytes >= BYTES_PER_STEP) return id;
  }
  return rows.at(-1)?.id ?? stage.last;
}

function giveUp(sql: Connection, stage: Stage): void {
  const [row] = nextRows(sql, stage, 1);
  stage.after = Math.min(stage.last, row?.id ?? stage.last);
  if (!row) return;
  // Moving a log loads its whole trace, so the trace's other logs would fail in the same way.
  const kind = stage.name === 'sessions' ? 'session' : row.key === null ? 'log' : 'trace';
  const id = row.key ?? String(row.id);
  setAside(sql, kind, id);
  log.warn({ kind, id }, 'stored telemetry could not be read again, and was set aside');
}

/**
 * Counts an attempt at the next step. Commit it before the step, because a worker that runs out of memory can write
 * nothing afterwards. After a failed step its rows are tried singly, and one that keeps failing is set aside.
 */
export function beginStep(sql: Connection, { stages }: Rederivation): Rederivation {
  const next = structuredClone(stages);
  const failed = next.find(isOpen);
  if (failed?.attempts && !failed.singly) {
    failed.singly = ROWS_PER_STEP[failed.name];
    failed.attempts = 0;
  } else if (failed && (failed.attempts ?? 0) >= ATTEMPTS_ALONE) {
    giveUp(sql, failed);
    failed.attempts = 0;
  }
  const stage = next.find(isOpen);
  if (stage) stage.attempts = (stage.attempts ?? 0) + 1;
  writeState(sql, 'rederivation', { stages: next });
  return { stages: next };
}

export function rederiveSome(tx: IngestTransaction, { stages }: Rederivation): void {
  const stage = stages.find(isOpen);
  if (stage) {
    stage.after = Math.min(stage.last, advance(tx, stage));
    stage.attempts = 0;
    if (stage.singly) stage.singly -= 1;
  }
  writeState(tx.sql, 'rederivation', stages.some(isOpen) ? { stages } : null);
}
