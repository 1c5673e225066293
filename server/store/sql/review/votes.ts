import { stringifyJson } from '../../../../src/lib/domain/json.js';
import type { VotedAnswers } from '../../../../src/lib/protocol/review.js';
import type { BallotScope, RoundVote, VoteHistory, VoteStore } from '../../review-store.js';
import { fromJson, fromJsonOrNull } from '../json.js';
import { withPeople } from '../people.js';
import type { Sql } from '../sql.js';

type VoteRow = Omit<RoundVote, 'voter' | 'blind' | 'superseded' | 'ratings'> & {
  ratings: string | null;
  voter: string;
  blind: number;
  superseded: number;
};

const scopeOf = (scope: BallotScope) =>
  'runId' in scope
    ? { column: 'run_id', id: scope.runId }
    : { column: 'experiment_id', id: scope.experimentId };

/** Votes, reveals and new rounds take turns in each run, so that no vote is stored after its round's reveal. */
const lockRuns = (tx: Sql, runIds: string[]) => tx.lock(runIds.map((runId) => `votes:${runId}`));

const roundOf = async (tx: Sql, runId: string) =>
  (await tx.value<number>('SELECT count(*) + 1 FROM past_reveals WHERE run_id = ?', runId))!;

async function cast(tx: Sql, ...[runId, votes, at]: Parameters<VoteStore['cast']>): Promise<boolean> {
  if (votes.length === 0) return true;
  await lockRuns(tx, [runId]);
  if (await tx.value('SELECT 1 FROM reveals WHERE run_id = ?', runId)) return false;
  const round = await roundOf(tx, runId);
  for (const { voter, turn, version, arm, choice, reason, blind, ratings, answers } of votes) {
    const verdict = [choice, reason, Number(blind), ratings && stringifyJson(ratings), at];
    await tx.insert(
      'votes (run_id, round, person_id, turn, version, arm, choice, reason, blind, ratings, cast_at)',
      [[runId, round, voter.id, turn, version, arm, ...verdict]],
      `(run_id, round, person_id, turn, version) DO UPDATE SET choice = excluded.choice, reason = excluded.reason,
         blind = excluded.blind, ratings = excluded.ratings, cast_at = excluded.cast_at`,
    );
    await tx.insert(
      'voted_answers (run_id, version, answers)',
      [[runId, version, stringifyJson(answers)]],
      'DO NOTHING',
    );
  }
  return true;
}

async function reveal(tx: Sql, ...[runs, { by, at }]: Parameters<VoteStore['reveal']>): Promise<void> {
  await lockRuns(
    tx,
    runs.map(({ runId }) => runId),
  );
  for (const { runId, versions } of runs) {
    if (!(await tx.run('INSERT INTO reveals VALUES (?, ?, ?) ON CONFLICT DO NOTHING', runId, by.id, at)))
      continue;
    await tx.run(
      'UPDATE votes SET superseded = 1 WHERE run_id = ? AND round = ? AND version NOT IN ?',
      ...[runId, await roundOf(tx, runId), versions],
    );
  }
}

async function startRound(tx: Sql, runId: string): Promise<void> {
  await lockRuns(tx, [runId]);
  const [ended] = await tx.all<{ person_id: string; revealed_at: string }>(
    'DELETE FROM reveals WHERE run_id = ? RETURNING person_id, revealed_at',
    runId,
  );
  if (!ended) return;
  await tx.insert('past_reveals (run_id, round, person_id, revealed_at)', [
    [runId, await roundOf(tx, runId), ended.person_id, ended.revealed_at],
  ]);
  await tx.run(
    `INSERT INTO unblinded SELECT ?, person_id FROM grants JOIN links ON id = link_id
     WHERE run_id = ? OR experiment_id IN (
       SELECT experiment_id FROM runs JOIN experiment_reviews USING (experiment_id)
       WHERE runs.id = ? AND revealed_at IS NOT NULL)
     ON CONFLICT DO NOTHING`,
    ...[runId, runId, runId],
  );
}

async function history(tx: Sql, runId: string): Promise<VoteHistory> {
  // The current round's reveal has no number, and comes last.
  const reveals = await tx.all<{ round: number | null; at: string; by: string }>(
    `SELECT round, revealed_at AS at, person_id AS "by" FROM past_reveals WHERE run_id = ?
     UNION ALL SELECT NULL, revealed_at, person_id FROM reveals WHERE run_id = ? ORDER BY 1 NULLS LAST`,
    ...[runId, runId],
  );
  const votes = await tx.all<VoteRow>(
    `SELECT round, turn, arm, version, choice, ratings, reason, blind, superseded, person_id AS voter
     FROM votes WHERE run_id = ? ORDER BY turn, rowid`,
    runId,
  );
  return {
    round: reveals.filter(({ round }) => round !== null).length + 1,
    reveals: (await withPeople(tx, 'by', reveals)).map(({ at, by }) => ({ at, by })),
    votes: (await withPeople(tx, 'voter', votes)).map((row) => ({
      ...row,
      ratings: fromJsonOrNull<RoundVote['ratings']>(row.ratings),
      blind: row.blind === 1,
      superseded: row.superseded === 1,
    })),
  };
}

async function discardBy(tx: Sql, personId: string): Promise<string[]> {
  await lockRuns(tx, await tx.column('SELECT DISTINCT run_id FROM votes WHERE person_id = ?', personId));
  const runIds = await tx.column<string>(
    `DELETE FROM votes WHERE person_id = ? AND NOT EXISTS (SELECT 1 FROM reveals WHERE run_id = votes.run_id)
     AND round > (SELECT count(*) FROM past_reveals WHERE run_id = votes.run_id) RETURNING run_id`,
    personId,
  );
  return [...new Set(runIds)];
}

export function voteStore(sql: Sql): VoteStore {
  return {
    secret: async () => (await sql.value<string>('SELECT secret FROM ballot_secret'))!,
    async options(scope) {
      const { column, id } = scopeOf(scope);
      const stored = await sql.value<number>(`SELECT tool_calls FROM ballot_options WHERE ${column} = ?`, id);
      return stored === undefined ? null : { toolCalls: stored === 1 };
    },
    setOptions(scope, { toolCalls }) {
      const { column, id } = scopeOf(scope);
      return sql.insert(
        `ballot_options (${column}, tool_calls)`,
        [[id, Number(toolCalls)]],
        `(${column}) DO UPDATE SET tool_calls = excluded.tool_calls`,
      );
    },
    recordShown: (runId, personId, turns) =>
      sql.insert(
        'ballots_shown (run_id, person_id, turn, version)',
        [...new Map(turns.map(({ turn, version }) => [turn, [runId, personId, turn, version]])).values()],
        `(run_id, person_id, turn) DO UPDATE SET version = excluded.version
         WHERE ballots_shown.version <> excluded.version`,
      ),
    async shown(runId, personId, turn) {
      const query = 'SELECT version FROM ballots_shown WHERE run_id = ? AND person_id = ? AND turn = ?';
      return (await sql.value<string>(query, runId, personId, turn)) ?? null;
    },
    cast: (...args) => sql.transaction((tx) => cast(tx, ...args)),
    history: (runId) => sql.snapshot((tx) => history(tx, runId)),
    async answers(runId) {
      const query = 'SELECT version, answers FROM voted_answers WHERE run_id = ?';
      const rows = await sql.all<{ version: string; answers: string }>(query, runId);
      return new Map(rows.map(({ version, answers }) => [version, fromJson<VotedAnswers>(answers)]));
    },
    reveal: (...args) => sql.transaction((tx) => reveal(tx, ...args)),
    startRound: (runId) => sql.transaction((tx) => startRound(tx, runId)),
    discardBy: (personId) => sql.transaction((tx) => discardBy(tx, personId)),
  };
}
