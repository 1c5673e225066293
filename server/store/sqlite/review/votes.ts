import { parseJson, stringifyJson } from '../../../../src/lib/domain/json.js';
import type { VotedAnswers } from '../../../../src/lib/protocol/review.js';
import type { BallotScope, RoundVote, VoteHistory, VoteStore } from '../../review-store.js';
import type { Database } from '../database.js';
import { personJson, toPerson } from './access.js';

type VoteRow = Omit<RoundVote, 'voter' | 'blind' | 'superseded' | 'ratings'> & {
  ratings: string | null;
  voter: string;
  blind: number;
  superseded: number;
};
type Run = { runId: string };

const ROUND = '(SELECT count(*) + 1 FROM past_reveals WHERE run_id = @runId)';

const scopeColumns = (scope: BallotScope) => ({ runId: null, experimentId: null, ...scope });

export function sqliteVoteStore(db: Database): VoteStore {
  const secret = db.prepare<[], string>('SELECT secret FROM ballot_secret').pluck();
  const toolCalls = db
    .prepare<object, number>(
      'SELECT tool_calls FROM ballot_options WHERE run_id = @runId OR experiment_id = @experimentId',
    )
    .pluck();
  const setOptions = db.prepare(
    'INSERT OR REPLACE INTO ballot_options VALUES (@runId, @experimentId, @toolCalls)',
  );
  const show = db.prepare(
    `INSERT INTO ballots_shown VALUES (?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET version = excluded.version WHERE version <> excluded.version`,
  );
  const shown = db
    .prepare<[string, string, number], string>(
      'SELECT version FROM ballots_shown WHERE run_id = ? AND person_id = ? AND turn = ?',
    )
    .pluck();
  // This is one statement, so that a vote cannot be stored after a concurrent reveal.
  const addVote = db.prepare(
    `INSERT INTO votes SELECT @runId, ${ROUND}, @personId, @turn, @version, @choice, @reason, @blind, @at, 0,
       @arm, @ratings
     WHERE NOT EXISTS (SELECT 1 FROM reveals WHERE run_id = @runId)
     ON CONFLICT DO UPDATE SET choice = @choice, reason = @reason, blind = @blind, cast_at = @at, ratings = @ratings`,
  );
  const keepAnswers = db.prepare('INSERT INTO voted_answers VALUES (?, ?, ?) ON CONFLICT DO NOTHING');
  const answers = db
    .prepare<[string], [string, string]>('SELECT version, answers FROM voted_answers WHERE run_id = ?')
    .raw();
  const votes = db.prepare<[string], VoteRow>(
    `SELECT round, turn, arm, version, choice, ratings, reason, blind, superseded, ${personJson('person_id')} AS voter
     FROM votes WHERE run_id = ? ORDER BY turn, rowid`,
  );
  const round = db.prepare<Run, number>(`SELECT ${ROUND}`).pluck();
  const reveals = db.prepare<Run, { at: string; person: string }>(
    `SELECT revealed_at AS at, ${personJson('person_id')} AS person FROM (
       SELECT round, person_id, revealed_at FROM past_reveals WHERE run_id = @runId
       UNION ALL SELECT ${ROUND}, person_id, revealed_at FROM reveals WHERE run_id = @runId
     ) ORDER BY round`,
  );
  const addReveal = db.prepare('INSERT INTO reveals VALUES (?, ?, ?) ON CONFLICT DO NOTHING');
  const markSuperseded = db.prepare(
    `UPDATE votes SET superseded = 1 WHERE run_id = @runId AND round = ${ROUND}
     AND version NOT IN (SELECT value FROM json_each(@versions))`,
  );
  const archiveReveal = db.prepare(
    `INSERT INTO past_reveals SELECT run_id, ${ROUND}, person_id, revealed_at FROM reveals WHERE run_id = @runId`,
  );
  const dropReveal = db.prepare('DELETE FROM reveals WHERE run_id = @runId');
  const unblind = db.prepare(
    `INSERT OR IGNORE INTO unblinded
     SELECT @runId, person_id FROM grants JOIN links ON id = link_id
     WHERE run_id = @runId OR experiment_id IN (
       SELECT experiment_id FROM runs JOIN experiment_reviews USING (experiment_id)
       WHERE runs.id = @runId AND revealed_at IS NOT NULL)`,
  );
  const discard = db
    .prepare<[string], string>(
      `DELETE FROM votes WHERE person_id = ? AND run_id NOT IN (SELECT run_id FROM reveals)
       AND round > (SELECT count(*) FROM past_reveals WHERE past_reveals.run_id = votes.run_id) RETURNING run_id`,
    )
    .pluck();

  const recordShown = db.transaction((...[runId, personId, turns]: Parameters<VoteStore['recordShown']>) => {
    for (const { turn, version } of turns) show.run(runId, personId, turn, version);
  });

  const cast = db.transaction((...[runId, votes, at]: Parameters<VoteStore['cast']>) => {
    for (const { voter, blind, ratings, answers, ...rest } of votes) {
      const columns = {
        personId: voter.id,
        blind: Number(blind),
        ratings: ratings && stringifyJson(ratings),
      };
      if (addVote.run({ ...rest, ...columns, runId, at }).changes === 0) return false;
      keepAnswers.run(runId, rest.version, stringifyJson(answers));
    }
    return true;
  });
  const reveal = db.transaction((...[runs, { by, at }]: Parameters<VoteStore['reveal']>) => {
    for (const { runId, versions } of runs) {
      if (addReveal.run(runId, by.id, at).changes > 0)
        markSuperseded.run({ runId, versions: JSON.stringify(versions) });
    }
  });

  const startRound = db.transaction((run: Run) => {
    if (archiveReveal.run(run).changes === 0) return;
    dropReveal.run(run);
    unblind.run(run);
  });

  const history = (runId: string): VoteHistory => ({
    round: round.get({ runId })!,
    reveals: reveals.all({ runId }).map(({ at, person }) => ({ at, by: toPerson(person) })),
    votes: votes.all(runId).map((row) => ({
      ...row,
      voter: toPerson(row.voter),
      ratings: row.ratings === null ? null : (parseJson(row.ratings) as RoundVote['ratings']),
      blind: row.blind === 1,
      superseded: row.superseded === 1,
    })),
  });

  return {
    secret: async () => secret.get()!,
    async options(scope) {
      const stored = toolCalls.get(scopeColumns(scope));
      return stored === undefined ? null : { toolCalls: stored === 1 };
    },
    setOptions: async (scope, options) =>
      void setOptions.run({ ...scopeColumns(scope), toolCalls: Number(options.toolCalls) }),
    recordShown: async (runId, personId, turns) => recordShown(runId, personId, turns),
    shown: async (runId, personId, turn) => shown.get(runId, personId, turn) ?? null,
    cast: async (...vote) => cast(...vote),
    history: async (runId) => history(runId),
    answers: async (runId) =>
      new Map(answers.all(runId).map(([version, json]) => [version, parseJson(json) as VotedAnswers])),
    reveal: async (runs, by) => reveal(runs, by),
    startRound: async (runId) => startRound({ runId }),
    discardBy: async (personId) => [...new Set(discard.all(personId))],
  };
}
