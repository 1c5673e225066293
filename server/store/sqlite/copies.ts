import type { CopyStore } from '../copy-store.js';
import type { Database } from './database.js';

const WANTED = '(SELECT value FROM json_each(@ids))';

/** `origin` is the session that a trial's text came from: null for a case that was written or imported. */
const PLAYED = `played AS MATERIALIZED (
  SELECT DISTINCT e.id AS experiment_id, t.body ->> 'sessionId' AS played_as,
    iif(c.id IS NULL, t.body ->> 'sessionId', c.session_id) AS origin
  FROM experiments e JOIN trials t ON t.experiment_id = e.id
  LEFT JOIN dataset_cases c
    ON c.dataset_id = e.dataset_id AND c.version = e.dataset_version AND c.id = t.body ->> '$.case.id')`;

const RUNS = `WITH RECURSIVE ${PLAYED}, made (id) AS (
    SELECT id FROM runs r WHERE source_session_id IN ${WANTED}
      AND NOT EXISTS (SELECT 1 FROM runs WHERE id = r.parent_run_id)
      AND NOT EXISTS (SELECT 1 FROM played WHERE experiment_id = r.experiment_id AND played_as = r.source_session_id)
    UNION SELECT r.id FROM played p
      JOIN runs r ON r.experiment_id = p.experiment_id AND r.source_session_id = p.played_as WHERE origin IN ${WANTED}
    UNION SELECT r.id FROM made JOIN runs r ON r.parent_run_id = made.id)
  SELECT id FROM runs WHERE id IN made ORDER BY position`;

const CASES = `SELECT d.id AS datasetId, d.name AS datasetName, c.id AS caseId
  FROM dataset_cases c JOIN datasets d ON d.id = c.dataset_id
  WHERE c.session_id IN ${WANTED} AND c.version = 0 ORDER BY d.name, c.position`;

const EXPERIMENTS = `WITH ${PLAYED} SELECT id, body ->> 'name' AS name, status FROM experiments
  WHERE id IN (SELECT experiment_id FROM played WHERE origin IN ${WANTED}) ORDER BY position`;

const EXPIRE = `UPDATE dataset_versions SET kept_at = '1970-01-01T00:00:00.000Z' WHERE (dataset_id, version) IN (
  SELECT dataset_id, version FROM dataset_cases c WHERE session_id IN ${WANTED} AND version > 0 AND NOT EXISTS
    (SELECT 1 FROM dataset_cases WHERE dataset_id = c.dataset_id AND version = 0 AND session_id = c.session_id))`;

export function sqliteCopyStore(db: Database): CopyStore {
  const bound = (sessionIds: string[]) => ({ ids: JSON.stringify(sessionIds) });
  const rows = <Row>(sql: string) => db.prepare<[{ ids: string }], Row>(sql);
  type RowOf<Read extends 'casesOf' | 'experimentsOf'> = Awaited<ReturnType<CopyStore[Read]>>[number];
  return {
    runsOf: async (ids) => rows<string>(RUNS).pluck().all(bound(ids)),
    armSessionsOf: async (runId) =>
      db.prepare<[string], string>('SELECT session_id FROM run_sessions WHERE run_id = ?').pluck().all(runId),
    casesOf: async (ids) => rows<RowOf<'casesOf'>>(CASES).all(bound(ids)),
    experimentsOf: async (ids) => rows<RowOf<'experimentsOf'>>(EXPERIMENTS).all(bound(ids)),
    expireVersions: async (ids) => void db.prepare(EXPIRE).run(bound(ids)),
  };
}
