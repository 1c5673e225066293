// npm run test:cluster -- [--short]
import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { parseArgs } from 'node:util';
import { tool } from './setup.js';
import { installProgram } from './test-agent-packages.js';
import { prepareForTests, VITEST } from './test-setup.js';

/** `--short` leaves these integration tests to SQLite. They are slow, and are about agents, providers, files and commands. */
const LEFT_OUT = [
  '{control-requests,provider-*,gateway*,event-stream-fuzz}.test.ts',
  '{acp-agent,agent-runs,programs,two-commits,compare-command,gate*,starting}.test.ts',
  'http-agents/**',
  'otlp/{limits,import-tools,import-formats}.test.ts',
  'telemetry/{preparing,long-trace-memory}.test.ts',
];

const { values } = parseArgs({ options: { short: { type: 'boolean' } } });

/** conda-forge has a newer PostgreSQL than Debian, and pgvector. Root's home folder is closed to the user that runs it. */
function newestPostgres() {
  if (spawnSync('micromamba', ['--version']).status !== 0) return {};
  const parent = process.getuid?.() === 0 ? tmpdir() : undefined;
  const programs = installProgram('lockstep-test-postgres', 'postgresql=18 pgvector', parent);
  return { LOCKSTEP_TEST_POSTGRES_BIN: programs };
}

await prepareForTests();
const vitest = [...VITEST, '--project'];
tool([...vitest, 'cluster'], newestPostgres());
const leftOut = values.short ? LEFT_OUT.map((files) => `--exclude=tests/integration/${files}`) : [];
tool([...vitest, 'integration-postgres', ...leftOut]);
tool(['playwright', 'test', '--project', 'cluster']);
