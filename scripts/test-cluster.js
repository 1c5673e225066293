import { spawnSync } from 'node:child_process';
import { availableParallelism, tmpdir } from 'node:os';
import { tool } from './setup.js';
import { installProgram } from './test-agent-packages.js';
import { prepareForTests } from './test-setup.js';

/** conda-forge's PostgreSQL is the newest, and has pgvector. Root's home folder is closed to the user that runs it. */
function newestPostgres() {
  if (spawnSync('micromamba', ['--version']).status !== 0) return {};
  const parent = process.getuid?.() === 0 ? tmpdir() : undefined;
  return { LOCKSTEP_TEST_POSTGRES_BIN: installProgram('lockstep-test-postgres', 'pgvector', parent) };
}

await prepareForTests();
const vitest = ['vitest', 'run', `--maxWorkers=${availableParallelism()}`, '--project'];
tool([...vitest, 'cluster'], newestPostgres());
tool([...vitest, 'integration-postgres']);
tool(['playwright', 'test', '--project', 'cluster']);
