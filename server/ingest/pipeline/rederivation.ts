import type { Settings } from '../../../src/lib/protocol/settings.js';
import type { Sql } from '../../store/sql/sql.js';
import { findLogs } from '../../store/sql/telemetry/record-writes.js';
import { logRows, readLogs, spanRows, unpackedSizes } from '../../store/sql/telemetry/records.js';
import { newStage, pendingRows, type PendingRow } from '../../store/sql/telemetry/rederivation-rows.js';
import { clearSetAside, mayFitNow, setAside, tracesSetAside } from '../../store/sql/telemetry/set-aside.js';
import {
  readState,
  writeState,
  type Rederivation,
  type RederivationStage,
} from '../../store/sql/telemetry/state.js';
import { digest } from '../../store/sql/telemetry/texts.js';
import { DERIVATION_VERSION, traceOfLog } from '../../telemetry/index.js';
import { log } from '../../util/log.js';
import { VERSION } from '../../util/package.js';
import type { LogMove, RecordChanges } from './record-changes.js';

// A step ends before whichever limit it would pass first, so a large trace or session has a step to itself.
const ROWS_PER_STEP = { logs: 500, traces: 100, sessions: 50 };
/** Records, or the turns of sessions. */
const SIZE_PER_STEP = 500;
const BYTES_PER_STEP = 8 * 1024 * 1024;
/** One failure proves nothing, since the server may simply have been killed. */
const ATTEMPTS_ALONE = 2;

/** Held by whoever changes the plan or its progress. */
const REDERIVATION_LOCK = 'rederivation';

const isOpen = ({ after, last }: RederivationStage) => after < last;

const derivedWith = ({ sessionKeys = [], prices = {} }: Settings) => ({
  version: DERIVATION_VERSION,
  reading: digest(JSON.stringify([DERIVATION_VERSION, sessionKeys])),
  // Each release may bring a newer table of prices.
  prices: digest(JSON.stringify([VERSION, prices])),
});

/**
 * Starts deriving old records again, if the code or settings that derived them have changed. Another node may have
 * planned that already, but this one has gone on writing with its `previous` settings, so it starts the work again.
 */
export async function planRederivation(tx: Sql, settings: Settings, previous?: Settings): Promise<void> {
  await tx.lock([REDERIVATION_LOCK]);
  const stored = await readState(tx, 'derivedWith');
  const now = derivedWith(settings);
  const before = [(await mayFitNow(tx)) ? null : stored, derivedWith(previous ?? settings)];
  const readsAlike = before.every((used) => used?.reading === now.reading);
  if (readsAlike && before.every((used) => used?.prices === now.prices)) return;
  await writeState(tx, 'derivedWith', now);
  await clearSetAside(tx, readsAlike ? 'session' : null);

  const unfinished = await readState(tx, 'rederivation');
  const stages = readsAlike
    ? [
        ...(unfinished?.stages.filter(({ name }) => name !== 'sessions') ?? []),
        await newStage(tx, 'sessions'),
      ]
    : [await newStage(tx, 'logs'), await newStage(tx, 'traces')];
  // A long session is left alone if its traces read as before, so new prices need a stage of their own.
  const isRepriced =
    before.some((used) => used && used.prices !== now.prices) ||
    unfinished?.stages.some(({ name }) => name === 'sessions');
  if (!readsAlike && isRepriced && stored?.version === now.version)
    stages.push(await newStage(tx, 'sessions'));
  const isUpgrade = unfinished?.isUpgrade || (stored !== null && stored.version !== now.version);
  await writeState(tx, 'rederivation', stages.some(isOpen) ? { isUpgrade, stages } : null);
}

/** The first rows whose sizes add up to no more than `limit`, and at least one. */
function upTo<Row>(rows: Row[], limit: number, sizeOf: (row: Row) => number): Row[] {
  let total = 0;
  const end = rows.findIndex((row, at) => (total += sizeOf(row)) > limit && at > 0);
  return end === -1 ? rows : rows.slice(0, end);
}

async function withinBytes(sql: Sql, traces: PendingRow[]): Promise<PendingRow[]> {
  if (traces.length < 2) return traces;
  const ids = traces.map(({ id }) => id);
  const rows = [...(await spanRows(sql, ids)), ...(await logRows(sql, ids))];
  const bytes = new Map<number | null, number>();
  (await unpackedSizes(sql, rows)).forEach((size, at) => {
    const { trace } = rows[at]!;
    bytes.set(trace, (bytes.get(trace) ?? 0) + size);
  });
  return upTo(traces, BYTES_PER_STEP, ({ id }) => bytes.get(id) ?? 0);
}

/** A log without a trace id belongs to a trace that depends on the session keys. Returns the last id that is done. */
async function reassignLogs(changes: RecordChanges, rows: PendingRow[]): Promise<number | undefined> {
  const { tx } = changes;
  const pending = new Map(rows.map((row) => [row.id, row]));
  const moves: LogMove[] = [];
  const sizes = new Map<string | null, number>();
  let last = rows.at(-1)?.id;
  for await (const [record, { id }] of readLogs(tx.sql, await findLogs(tx.sql, [...pending.keys()]))) {
    const { key: from, size } = pending.get(id)!;
    const to = traceOfLog(record, tx);
    if (to === from) continue;
    moves.push({ id, from, to });
    // Moving a log derives both of its traces again.
    if ([...sizes.set(from, size).values()].reduce((sum, size) => sum + size) < SIZE_PER_STEP) continue;
    last = id;
    break;
  }
  await changes.moveLogs(moves);
  return last;
}

/** Re-derives the next few rows of a stage, and returns the last id that is done. */
async function advance(changes: RecordChanges, stage: RederivationStage): Promise<number> {
  const { sql } = changes.tx;
  const all = await pendingRows(sql, stage, stage.singly ? 1 : ROWS_PER_STEP[stage.name]);
  const aside = stage.name === 'sessions' ? new Set() : await tracesSetAside(sql);
  let rows = all.filter(({ key }) => !aside.has(key));
  if (rows.length === 0) return all.at(-1)?.id ?? stage.last;
  if (stage.name === 'logs') return (await reassignLogs(changes, rows))!;

  rows = upTo(rows, SIZE_PER_STEP, ({ size }) => size);
  if (stage.name === 'sessions') for (const { key } of rows) changes.reassemble(key!);
  else {
    rows = await withinBytes(sql, rows);
    await changes.rederiveTraces(rows.map(({ key }) => key!));
  }
  return rows.at(-1)!.id;
}

async function giveUp(sql: Sql, stage: RederivationStage): Promise<void> {
  const [row] = await pendingRows(sql, stage, 1);
  stage.after = row?.id ?? stage.last;
  if (!row) return;
  // Moving a log derives its whole trace, so the trace's other logs would fail in the same way.
  const kind = stage.name === 'sessions' ? 'session' : row.key === null ? 'log' : 'trace';
  const id = row.key ?? String(row.id);
  await setAside(sql, kind, id);
  log.warn({ kind, id }, 'stored telemetry could not be read again, and was set aside');
}

/**
 * Counts an attempt at the next step. Commit it before the step, because a worker that runs out of memory can write
 * nothing afterwards. After a failed step its rows are tried singly, and one that keeps failing is set aside.
 * `lastWasCut` says that the database, and not the records, failed the last attempt.
 */
export async function beginStep(tx: Sql, lastWasCut: boolean): Promise<void> {
  await tx.lock([REDERIVATION_LOCK]);
  const plan = await readState(tx, 'rederivation');
  const failed = plan?.stages.find(isOpen);
  if (!plan || (failed?.attempts && lastWasCut)) return;
  if (failed?.attempts && !failed.singly) {
    failed.singly = ROWS_PER_STEP[failed.name];
    failed.attempts = 0;
  } else if (failed && (failed.attempts ?? 0) >= ATTEMPTS_ALONE) {
    await giveUp(tx, failed);
    failed.attempts = 0;
  }
  const stage = plan.stages.find(isOpen);
  if (stage) stage.attempts = (stage.attempts ?? 0) + 1;
  await writeState(tx, 'rederivation', plan);
}

/** Takes the step, and returns the plan that is left. */
export async function rederiveSome(changes: RecordChanges): Promise<Rederivation | null> {
  const { sql } = changes.tx;
  await sql.lock([REDERIVATION_LOCK]);
  const plan = await readState(sql, 'rederivation');
  const stage = plan?.stages.find(isOpen);
  if (stage) {
    stage.after = await advance(changes, stage);
    stage.attempts = 0;
    if (stage.singly) stage.singly -= 1;
  }
  const left = plan?.stages.some(isOpen) ? plan : null;
  await writeState(sql, 'rederivation', left);
  return left;
}
