import { armLabel, armsOf, dimensionsOf } from '../../src/lib/domain/arms.js';
import type { DatasetResult } from '../../src/lib/protocol/datasets.js';
import type { StoredExperiment } from '../store/experiment-store.js';

/** An experiment as one point in its dataset's history. */
export function datasetResultOf({ experiment, trials }: StoredExperiment): DatasetResult {
  const { id, name, createdAt, status, config, dataset, commit } = experiment;
  const arms = armsOf(config).map(({ name: arm, changes }) => {
    const known = trials.flatMap((trial) => trial.arms?.[arm]?.passed ?? []);
    const passed = known.filter(Boolean).length;
    return {
      arm,
      label: armLabel(config, arm),
      commit: config.commits?.[arm]?.commit ?? commit ?? null,
      isCommitAlone:
        dimensionsOf(changes).length === 0 &&
        changes.agentId === undefined &&
        (arm === 'control' || config.commits?.[arm] !== undefined),
      passed,
      of: known.length,
      passRate: known.length > 0 ? passed / known.length : null,
    };
  });
  return { id, name, createdAt, status, version: dataset!.version, arms, runs: trials.length };
}
