import type { Actor } from '../../../../src/lib/protocol/access.js';
import type { ExperimentReviewStore } from '../../experiment-review-store.js';
import type { Sql } from '../sql.js';

export function experimentReviewStore(sql: Sql): ExperimentReviewStore {
  return {
    async state(experimentId) {
      const row = await sql.get<Actor & { votes: number | null; at: string | null }>(
        `SELECT votes_per_turn AS votes, revealed_at AS at, kind, id, name
         FROM experiment_reviews LEFT JOIN people ON id = revealed_by WHERE experiment_id = ?`,
        experimentId,
      );
      if (!row) return { votesPerTurn: null, reveal: null };
      const { votes, at, ...by } = row;
      return { votesPerTurn: votes, reveal: at ? { at, by } : null };
    },
    setVotesPerTurn: (experimentId, votes) =>
      sql.insert(
        'experiment_reviews (experiment_id, votes_per_turn)',
        [[experimentId, votes]],
        '(experiment_id) DO UPDATE SET votes_per_turn = excluded.votes_per_turn',
      ),
    reveal: (experimentId, { by, at }) =>
      sql.insert(
        'experiment_reviews (experiment_id, revealed_by, revealed_at)',
        [[experimentId, by.id, at]],
        `(experiment_id) DO UPDATE SET revealed_by = excluded.revealed_by, revealed_at = excluded.revealed_at
         WHERE experiment_reviews.revealed_at IS NULL`,
      ),
    assignments: (experimentId) =>
      sql.all(
        `SELECT run_id AS "runId", turn, person_id AS "personId" FROM assignments WHERE experiment_id = ?
         ORDER BY run_id, turn, person_id`,
        experimentId,
      ),
    assign: (experimentId, added) =>
      sql.insert(
        'assignments (experiment_id, run_id, turn, person_id)',
        added.map(({ runId, turn, personId }) => [experimentId, runId, turn, personId]),
        'DO NOTHING',
      ),
    async unassign(experimentId, personId) {
      const query = 'DELETE FROM assignments WHERE experiment_id = ? AND person_id = coalesce(?, person_id)';
      await sql.run(query, experimentId, personId ?? null);
    },
    preferences: (experimentId) =>
      sql.all(
        `SELECT run_id AS "runId", arm, fingerprint, score FROM judge_preferences WHERE experiment_id = ?
         ORDER BY run_id, arm`,
        experimentId,
      ),
    savePreference: (experimentId, { runId, arm, fingerprint, score }) =>
      sql.insert(
        'judge_preferences (experiment_id, run_id, arm, fingerprint, score)',
        [[experimentId, runId, arm, fingerprint, score]],
        '(experiment_id, run_id, arm) DO UPDATE SET fingerprint = excluded.fingerprint, score = excluded.score',
      ),
  };
}
