import type {
  AnalysisStore,
  RunAnalysisStore,
  SessionAnalysisStore,
  StoredSessionAnalysis,
} from '../../analysis-store.js';
import { holdRow } from '../hold.js';
import { fromJson, fromJsonOrNull } from '../json.js';
import type { Scrub, Sql } from '../sql.js';
import { jobStore } from './jobs.js';

function sessionAnalysisStore(sql: Sql, scrub: Scrub): SessionAnalysisStore {
  return {
    save: (stored) =>
      sql.transaction(async (tx) => {
        const { runId, analysis } = stored;
        await tx.lock([`analysis:${analysis.session_id}`]);
        if (runId !== null && !(await holdRow(tx, 'runs', runId))) return;
        // A new analysis needs a new position.
        await tx.run('DELETE FROM session_analyses WHERE session_id = ?', analysis.session_id);
        await tx.insert('session_analyses (session_id, run_id, body)', [
          [analysis.session_id, runId, JSON.stringify(stored)],
        ]);
      }),
    load: async (sessionId) =>
      fromJsonOrNull(await sql.value('SELECT body FROM session_analyses WHERE session_id = ?', sessionId)),
    async list({ limit, offset }) {
      const query = 'SELECT body FROM session_analyses ORDER BY position DESC LIMIT ? OFFSET ?';
      const bodies = await sql.column<string>(query, limit, offset);
      return bodies.map((body) => fromJson<StoredSessionAnalysis>(body).analysis);
    },
    fromTelemetry: () => sql.column('SELECT session_id FROM session_analyses WHERE run_id IS NULL'),
    async erase(sessionIds) {
      const query = 'DELETE FROM session_analyses WHERE session_id IN ? RETURNING session_id';
      const erased = await sql.column<string>(query, sessionIds);
      if (erased.length > 0) await scrub();
      return erased;
    },
  };
}

function runAnalysisStore(sql: Sql): RunAnalysisStore {
  return {
    save: (stored) =>
      sql.transaction(async (tx) => {
        if (!(await holdRow(tx, 'runs', stored.analysis.runId))) return;
        await tx.insert(
          'comparison_analyses (run_id, body)',
          [[stored.analysis.runId, JSON.stringify(stored)]],
          '(run_id) DO UPDATE SET body = excluded.body',
        );
      }),
    load: async (runId) =>
      fromJsonOrNull(await sql.value('SELECT body FROM comparison_analyses WHERE run_id = ?', runId)),
  };
}

export function analysisStore(sql: Sql, scrub: Scrub): AnalysisStore {
  return { sessions: sessionAnalysisStore(sql, scrub), runs: runAnalysisStore(sql), jobs: jobStore(sql) };
}
