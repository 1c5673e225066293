import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

// Time limits only catch hangs; tests wait for conditions, and speed belongs in benchmarks.
const project = (name: string, more: object = {}) => ({
  resolve: { alias: { $lib: fileURLToPath(new URL('src/lib', import.meta.url)) } },
  test: {
    name,
    include: [`tests/${name}/**/*.test.ts`],
    setupFiles: ['tests/support/clean-environment.ts'],
    testTimeout: 120_000 * Number(process.env.LOCKSTEP_FUZZ_TIMES ?? 1),
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
    ...more,
  },
});

// These test the limits of a server that runs in the test's own process, so that process gets a memory cap.
const CAPPED = ['live/limits', 'live/notes', 'review-comments', 'review-links'].map(
  (name) => `tests/integration/${name}.test.ts`,
);

// These use no store, or are about SQLite's own files.
const WITHOUT_POSTGRES = [
  'strict-{fitting,rules,wires}',
  'disk-full',
  'full-file-system',
  'damaged-files',
  'telemetry-files',
  'telemetry-failures',
  'restore',
].map((name) => `tests/integration/${name}.test.ts`);

// A model on a CPU takes every core and many minutes, so these files run one at a time.
const withModel = (include: string, minutes: number) => ({
  include: [`tests/real-model/${include}`],
  fileParallelism: false,
  testTimeout: minutes * 60_000,
  hookTimeout: minutes * 60_000,
  expect: { poll: { timeout: minutes * 60_000, interval: 250 } },
});

export default defineConfig({
  test: {
    projects: [
      ...['unit', 'public', 'proxy', 'package', 'agents', 'snippets', 'cluster', 'docker'].map((name) =>
        project(name),
      ),
      project('integration', { exclude: CAPPED }),
      project('capped', { include: CAPPED, execArgv: ['--max-old-space-size=384'] }),
      project('integration-postgres', {
        include: ['tests/integration/**/*.test.ts'],
        exclude: WITHOUT_POSTGRES,
        globalSetup: 'tests/support/shared-services.ts',
      }),
      project('real-model', withModel('*.test.ts', 20)),
      project('real-model-rates', withModel('rates/*.test.ts', 600)),
    ],
  },
});
