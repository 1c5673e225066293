import { parseJson, stringifyJson } from '../../../../src/lib/domain/json.js';
import type { Trial } from '../../../../src/lib/protocol/experiment.js';
import type { ExperimentRecord, ExperimentStore, StoredExperiment } from '../../experiment-store.js';
import type { Database } from '../database.js';

export function sqliteExperimentStore(db: Database): ExperimentStore {
  const column = (sql: string) => db.prepare<unknown[], string>(sql).pluck();
  const insert = db.prepare(
    "INSERT INTO experiments (id, dataset_id, dataset_version, status, body) VALUES (?, ?, ?, '', '')",
  );
  const update = db.prepare('UPDATE experiments SET status = ?, body = ? WHERE id = ?');
  const putTrial = db.prepare('INSERT OR REPLACE INTO trials VALUES (?, ?, ?)');
  const remove = db.prepare('DELETE FROM experiments WHERE id = ?');
  const body = column('SELECT body FROM experiments WHERE id = ?');
  const trials = column('SELECT body FROM trials WHERE experiment_id = ? ORDER BY position');
  const ids = column('SELECT id FROM experiments ORDER BY position DESC LIMIT ? OFFSET ?');
  const onDataset = column(
    'SELECT id FROM experiments WHERE dataset_id = ? ORDER BY position DESC LIMIT ? OFFSET ?',
  );
  const running = column(
    `SELECT id FROM experiments
     WHERE status = 'running'
        OR id IN (SELECT experiment_id FROM trials WHERE body ->> 'status' IN ('running', 'waiting') OR body ->> 'scoring')
     ORDER BY position`,
  );

  const save = db.transaction((experiment: ExperimentRecord, changed: Iterable<[number, Trial]> = []) => {
    update.run(experiment.status, stringifyJson(experiment), experiment.id);
    for (const [position, trial] of changed) putTrial.run(experiment.id, position, stringifyJson(trial));
  });
  const create = db.transaction((stored: StoredExperiment) => {
    const { id, dataset } = stored.experiment;
    insert.run(id, dataset?.id ?? null, dataset?.version ?? null);
    save(stored.experiment, stored.trials.entries());
  });

  return {
    create: async (stored) => create(stored),
    save: async (experiment, changed) => save(experiment, changed),
    async load(experimentId) {
      const text = body.get(experimentId);
      if (!text) return null;
      return {
        experiment: parseJson(text) as unknown as ExperimentRecord,
        trials: trials.all(experimentId).map((trial) => parseJson(trial) as unknown as Trial),
      };
    },
    async record(experimentId) {
      const text = body.get(experimentId);
      return text ? (parseJson(text) as unknown as ExperimentRecord) : null;
    },
    ids: async ({ limit, offset }) => ids.all(limit, offset),
    onDataset: async (datasetId, { limit, offset }) => onDataset.all(datasetId, limit, offset),
    running: async () => running.all(),
    delete: async (experimentId) => void remove.run(experimentId),
  };
}
