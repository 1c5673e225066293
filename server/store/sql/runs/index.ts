import { stringifyJson } from '../../../../src/lib/domain/json.js';
import type { ProviderRequest, RunSummary, ScriptLine } from '../../../../src/lib/protocol/run.js';
import type { Attempt, RunCommit, RunFilter, RunHead, RunRecord, RunStore } from '../../run-store.js';
import { fromJson, fromJsonOrNull } from '../json.js';
import { fenced } from '../leases.js';
import type { Scrub, Sql, SqlValue } from '../sql.js';
import { packInputs, unpackInputs, type StoredInputs } from './packed-steps.js';
import { addRequests, readRequests } from './requests.js';

const FILTER_COLUMNS = {
  sourceSessionId: 'source_session_id',
  experimentId: 'experiment_id',
  parentRunId: 'parent_run_id',
} as const;

function isUnsettled({ queue }: RunHead): boolean {
  const mayContinue = Object.values(queue.arms).some(
    ({ turns, autoRun, catchUpTo, gate }) =>
      turns.at(-1) === 'streaming' ||
      gate?.state === 'inspecting' ||
      turns.length < (autoRun ? queue.turnCount : catchUpTo),
  );
  return queue.phase === 'started' && mayContinue;
}

/** A run goes on changing while its commit waits for the database, so the commit is turned into rows at once. */
function rowsOf(runId: string, { head, summary, lines, added, changed, requests }: RunCommit) {
  const keyOf = ({ arm, index, turn }: Attempt) => [runId, arm, index, turn.attempt];
  return {
    run: [Number(isUnsettled(head)), stringifyJson(summary), stringifyJson(head), runId],
    sessions: Object.values(head.arms).flatMap(({ sessionId }) => (sessionId ? [[sessionId, runId]] : [])),
    lines: Array.from(lines, ([turn, line]) => [runId, turn, stringifyJson(line)]),
    added: added.map((attempt) => [...keyOf(attempt), stringifyJson(attempt)]),
    changed: changed.map((attempt) => [stringifyJson(attempt), ...keyOf(attempt)]),
    requests: requests.map(({ request, ...key }) => ({ ...key, json: stringifyJson(request) })),
  };
}

async function write(tx: Sql, runId: string, rows: ReturnType<typeof rowsOf>): Promise<void> {
  await tx.run('UPDATE runs SET unsettled = ?, summary = ?, head = ? WHERE id = ?', ...rows.run);
  await tx.insert('run_sessions (session_id, run_id)', rows.sessions, 'DO NOTHING');
  await tx.insert(
    'run_lines (run_id, turn, body)',
    rows.lines,
    '(run_id, turn) DO UPDATE SET body = excluded.body',
  );
  await tx.insert('attempts (run_id, arm, turn, attempt, body)', rows.added);
  for (const row of rows.changed) {
    await tx.run(
      'UPDATE attempts SET body = ? WHERE run_id = ? AND arm = ? AND turn = ? AND attempt = ?',
      ...row,
    );
  }
  await addRequests(tx, runId, rows.requests);
}

async function load(tx: Sql, runId: string): Promise<RunRecord | null> {
  const run = await tx.get<{ head: string; inputs: string }>(
    'SELECT head, body AS inputs FROM runs JOIN run_inputs ON run_id = id WHERE id = ?',
    runId,
  );
  if (!run) return null;
  const lines = await tx.column<string>('SELECT body FROM run_lines WHERE run_id = ? ORDER BY turn', runId);
  const attempts = await tx.column<string>(
    'SELECT body FROM attempts WHERE run_id = ? ORDER BY position',
    runId,
  );
  return {
    inputs: unpackInputs(fromJson<StoredInputs>(run.inputs)),
    head: fromJson<RunHead>(run.head),
    script: lines.map(fromJson<ScriptLine>),
    attempts: attempts.map(fromJson<Attempt>),
  };
}

export function runStore(sql: Sql, scrub: Scrub): RunStore {
  const one = async <Value>(query: string, ...values: SqlValue[]) =>
    fromJsonOrNull<Value>(await sql.value<string>(query, ...values));

  return {
    saveConfig: (config) =>
      sql.transaction(async (tx) => {
        // A config that is saved again becomes the latest, so it needs a new position.
        await tx.lock([`config:${config.id}`]);
        await tx.run('DELETE FROM configs WHERE id = ?', config.id);
        await tx.run('INSERT INTO configs (id, body) VALUES (?, ?)', config.id, stringifyJson(config));
      }),
    config: (configId) => one('SELECT body FROM configs WHERE id = ?', configId),
    latestConfig: () => one('SELECT body FROM configs ORDER BY position DESC LIMIT 1'),

    async create({ inputs, head, script, attempts }, summary) {
      const lines = new Map(script.entries());
      const rows = rowsOf(inputs.id, { head, summary, lines, added: attempts, changed: [], requests: [] });
      await sql.transaction(async (tx) => {
        await tx.run(
          `INSERT INTO runs (id, source_session_id, experiment_id, parent_run_id, unsettled, summary, head)
           VALUES (?, ?, ?, ?, 0, '', '')`,
          ...[inputs.id, inputs.recording.sessionId, inputs.experimentId, inputs.parent?.runId ?? null],
        );
        await tx.run('INSERT INTO run_inputs VALUES (?, ?)', inputs.id, stringifyJson(packInputs(inputs)));
        await write(tx, inputs.id, rows);
      });
    },
    async commit(runId, commit, fence) {
      const rows = rowsOf(runId, commit);
      await fenced(sql, fence, (tx) => write(tx, runId, rows));
    },
    load: (runId) => sql.snapshot((tx) => load(tx, runId)),
    summary: (runId) => one('SELECT summary FROM runs WHERE id = ?', runId),
    async list(filter: RunFilter) {
      const keys = Object.keys(FILTER_COLUMNS) as (keyof typeof FILTER_COLUMNS)[];
      const used = keys.filter((key) => filter[key] !== undefined);
      const where = ['TRUE', ...used.map((key) => `${FILTER_COLUMNS[key]} = ?`)].join(' AND ');
      const summaries = await sql.column<string>(
        `SELECT summary FROM runs WHERE ${where} ORDER BY position DESC LIMIT ? OFFSET ?`,
        ...[...used.map((key) => filter[key]!), filter.limit, filter.offset],
      );
      return summaries.map(fromJson<RunSummary>);
    },
    requests: async (runId, key) =>
      (await sql.snapshot((tx) => readRequests(tx, runId, key))).map(fromJson<ProviderRequest>),
    unsettled: () => sql.column('SELECT id FROM runs WHERE unsettled = 1 ORDER BY position'),
    withArmSession: (sessionIds) =>
      sql.column('SELECT DISTINCT run_id FROM run_sessions WHERE session_id IN ?', sessionIds),
    async delete(runId, fence) {
      await fenced(sql, fence, (tx) => tx.run('DELETE FROM runs WHERE id = ?', runId));
      await scrub();
    },
  };
}
