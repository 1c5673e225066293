import type { Assignment, ExperimentReviewStore, JudgePreference } from '../../experiment-review-store.js';
import type { Database } from '../database.js';
import { personJson, toPerson } from '../review/access.js';

export function sqliteExperimentReviewStore(db: Database): ExperimentReviewStore {
  const state = db.prepare<[string], { votesPerTurn: number | null; at: string | null; person: string }>(
    `SELECT votes_per_turn AS votesPerTurn, revealed_at AS at, ${personJson('revealed_by')} AS person
     FROM experiment_reviews WHERE experiment_id = ?`,
  );
  const setVotesPerTurn = db.prepare(
    `INSERT INTO experiment_reviews (experiment_id, votes_per_turn) VALUES (?, ?)
     ON CONFLICT DO UPDATE SET votes_per_turn = excluded.votes_per_turn`,
  );
  const reveal = db.prepare(
    `INSERT INTO experiment_reviews (experiment_id, revealed_by, revealed_at) VALUES (?, ?, ?)
     ON CONFLICT DO UPDATE SET revealed_by = excluded.revealed_by, revealed_at = excluded.revealed_at
     WHERE revealed_at IS NULL`,
  );
  const assignments = db.prepare<[string], Assignment>(
    'SELECT run_id AS runId, turn, person_id AS personId FROM assignments WHERE experiment_id = ?',
  );
  const addAssignment = db.prepare('INSERT INTO assignments VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING');
  const unassign = db.prepare(
    'DELETE FROM assignments WHERE experiment_id = ? AND person_id = coalesce(?, person_id)',
  );
  const preferences = db.prepare<[string], JudgePreference>(
    'SELECT run_id AS runId, arm, fingerprint, score FROM judge_preferences WHERE experiment_id = ?',
  );
  const savePreference = db.prepare('INSERT OR REPLACE INTO judge_preferences VALUES (?, ?, ?, ?, ?)');

  const assign = db.transaction((experimentId: string, added: Assignment[]) => {
    for (const { runId, turn, personId } of added) addAssignment.run(experimentId, runId, turn, personId);
  });

  return {
    async state(experimentId) {
      const row = state.get(experimentId);
      return {
        votesPerTurn: row?.votesPerTurn ?? null,
        reveal: row?.at ? { at: row.at, by: toPerson(row.person) } : null,
      };
    },
    setVotesPerTurn: async (experimentId, votes) => void setVotesPerTurn.run(experimentId, votes),
    reveal: async (experimentId, { by, at }) => void reveal.run(experimentId, by.id, at),
    assignments: async (experimentId) => assignments.all(experimentId),
    assign: async (experimentId, added) => assign(experimentId, added),
    unassign: async (experimentId, personId) => void unassign.run(experimentId, personId ?? null),
    preferences: async (experimentId) => preferences.all(experimentId),
    savePreference: async (experimentId, { runId, arm, fingerprint, score }) =>
      void savePreference.run(experimentId, runId, arm, fingerprint, score),
  };
}
