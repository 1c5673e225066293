import type { CopyStore } from '../copy-store.js';
import type { ExperimentRecord } from '../experiment-store.js';
import { fromJson } from './json.js';
import type { Sql } from './sql.js';

/** The trials whose text came from the sessions. A trial of a case counts as the case's session, if it has one. */
const PLAYED = `played AS (
    SELECT experiment_id, t.session_id AS played_as FROM trials t WHERE t.session_id IN ? AND NOT EXISTS (
      SELECT 1 FROM experiments e JOIN dataset_cases c ON c.dataset_id = e.dataset_id AND c.version = e.dataset_version
      WHERE e.id = t.experiment_id AND c.id = t.case_id)
    UNION SELECT e.id, t.session_id FROM dataset_cases c
      JOIN experiments e ON e.dataset_id = c.dataset_id AND e.dataset_version = c.version
      JOIN trials t ON t.experiment_id = e.id AND t.case_id = c.id WHERE c.session_id IN ?)`;

const RUNS = `WITH RECURSIVE ${PLAYED}, made (id) AS (
    SELECT id FROM runs r WHERE source_session_id IN ?
      AND NOT EXISTS (SELECT 1 FROM runs WHERE id = r.parent_run_id)
      AND NOT EXISTS (SELECT 1 FROM trials WHERE experiment_id = r.experiment_id AND session_id = r.source_session_id)
    UNION SELECT r.id FROM played p
      JOIN runs r ON r.experiment_id = p.experiment_id AND r.source_session_id = p.played_as
    UNION SELECT r.id FROM made JOIN runs r ON r.parent_run_id = made.id)
  SELECT id FROM runs WHERE id IN (SELECT id FROM made) ORDER BY position`;

const CASES = `SELECT d.id AS "datasetId", d.name AS "datasetName", c.id AS "caseId"
  FROM dataset_cases c JOIN datasets d ON d.id = c.dataset_id
  WHERE c.session_id IN ? AND c.version = 0 ORDER BY d.name, c.position`;

const EXPERIMENTS = `WITH ${PLAYED} SELECT body FROM experiments
  WHERE id IN (SELECT experiment_id FROM played) ORDER BY position`;

const EXPIRE = `UPDATE dataset_versions SET kept_at = '1970-01-01T00:00:00.000Z' WHERE (dataset_id, version) IN (
  SELECT dataset_id, version FROM dataset_cases c WHERE session_id IN ? AND version > 0 AND NOT EXISTS
    (SELECT 1 FROM dataset_cases WHERE dataset_id = c.dataset_id AND version = 0 AND session_id = c.session_id))`;

export function copyStore(sql: Sql): CopyStore {
  return {
    runsOf: (ids) => sql.column(RUNS, ids, ids, ids),
    armSessionsOf: (runId) =>
      sql.column('SELECT session_id FROM run_sessions WHERE run_id = ? ORDER BY session_id', runId),
    casesOf: (ids) => sql.all(CASES, ids),
    experimentsOf: async (ids) =>
      (await sql.column<string>(EXPERIMENTS, ids, ids))
        .map(fromJson<ExperimentRecord>)
        .map(({ id, name, status }) => ({ id, name, status })),
    expireVersions: async (ids) => void (await sql.run(EXPIRE, ids)),
  };
}
