import { stringifyJson } from '../../../../src/lib/domain/json.js';
import type { Trial } from '../../../../src/lib/protocol/experiment.js';
import type { ExperimentRecord, ExperimentStore } from '../../experiment-store.js';
import { fromJson, fromJsonOrNull } from '../json.js';
import { fenced } from '../leases.js';
import type { Scrub, Sql } from '../sql.js';

const isInProgress = ({ status, scoring }: Trial) =>
  status === 'running' || status === 'waiting' || scoring === true;

/** An experiment goes on changing while a save waits for the database, so it is turned into rows at once. */
const rowsOf = (experiment: ExperimentRecord, trials: Iterable<[number, Trial]>) => ({
  experiment: [experiment.status, stringifyJson(experiment), experiment.id],
  trials: Array.from(trials, ([position, trial]) => [
    ...[experiment.id, position, stringifyJson(trial)],
    ...[trial.sessionId, trial.case?.id ?? null, Number(isInProgress(trial))],
  ]),
});

async function write(tx: Sql, rows: ReturnType<typeof rowsOf>): Promise<void> {
  await tx.run('UPDATE experiments SET status = ?, body = ? WHERE id = ?', ...rows.experiment);
  await tx.insert(
    'trials (experiment_id, position, body, session_id, case_id, in_progress)',
    rows.trials,
    '(experiment_id, position) DO UPDATE SET body = excluded.body, in_progress = excluded.in_progress',
  );
}

const record = async (sql: Sql, id: string) =>
  fromJsonOrNull<ExperimentRecord>(await sql.value<string>('SELECT body FROM experiments WHERE id = ?', id));

export function experimentStore(sql: Sql, scrub: Scrub): ExperimentStore {
  return {
    async create({ experiment, trials }) {
      const { id, dataset } = experiment;
      const rows = rowsOf(experiment, trials.entries());
      await sql.transaction(async (tx) => {
        await tx.run(
          "INSERT INTO experiments (id, dataset_id, dataset_version, status, body) VALUES (?, ?, ?, '', '')",
          ...[id, dataset?.id ?? null, dataset?.version ?? null],
        );
        await write(tx, rows);
      });
    },
    async save(experiment, trials, fence) {
      const rows = rowsOf(experiment, trials);
      await fenced(sql, fence, (tx) => write(tx, rows));
    },
    load: (id) =>
      sql.snapshot(async (tx) => {
        const experiment = await record(tx, id);
        const query = 'SELECT body FROM trials WHERE experiment_id = ? ORDER BY position';
        return (
          experiment && { experiment, trials: (await tx.column<string>(query, id)).map(fromJson<Trial>) }
        );
      }),
    record: (id) => record(sql, id),
    ids: ({ limit, offset }) =>
      sql.column('SELECT id FROM experiments ORDER BY position DESC LIMIT ? OFFSET ?', limit, offset),
    onDataset: (datasetId, { limit, offset }) =>
      sql.column(
        'SELECT id FROM experiments WHERE dataset_id = ? ORDER BY position DESC LIMIT ? OFFSET ?',
        ...[datasetId, limit, offset],
      ),
    running: () =>
      sql.column(
        `SELECT id FROM experiments
         WHERE status = 'running' OR id IN (SELECT experiment_id FROM trials WHERE in_progress = 1) ORDER BY position`,
      ),
    async delete(id, fence) {
      await fenced(sql, fence, (tx) => tx.run('DELETE FROM experiments WHERE id = ?', id));
      await scrub();
    },
  };
}
