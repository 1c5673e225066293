import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { defineConfig, type Plugin } from 'vitest/config';

const ROOT = fileURLToPath(new URL('.', import.meta.url));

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

/** Gives a test the built module in place of its source. Node loads that by itself, in a fraction of Vite's time. */
const builtModules: Plugin = {
  name: 'built-modules',
  enforce: 'pre',
  resolveId(source, importer) {
    if (!importer || !source.startsWith('../') || !source.endsWith('.js')) return null;
    const built = join(ROOT, 'dist', relative(ROOT, join(dirname(importer), source)));
    return existsSync(built) ? built : null;
  },
};

/** A project whose servers run from the build, if a test script has just made one. */
const serverProject = (name: string, more: object = {}) =>
  process.env.LOCKSTEP_USE_BUILD
    ? {
        ...project(name, { ...more, server: { deps: { external: [/\/dist\/(server|src)\//] } } }),
        plugins: [builtModules],
      }
    : project(name, more);

// This one replaces a module, which only works on the source.
const MOCKING = 'tests/integration/agent-kinds.test.ts';

// These test the limits of a server that runs in the test's own process, so that process gets a memory cap.
const CAPPED = ['live/limits', 'live/notes', 'review-comments', 'review-links'].map(
  (name) => `tests/integration/${name}.test.ts`,
);

// These are about what providers accept, or about SQLite's own files.
const WITHOUT_POSTGRES = [
  'strict-*',
  'disk-full',
  'full-file-system',
  'damaged-files',
  'telemetry-files',
  'telemetry-failures',
  'restore',
  'telemetry/rederiving-memory',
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
      project('unit', { include: ['tests/unit/**/*.test.ts', MOCKING] }),
      ...['package', 'docker'].map((name) => project(name)),
      ...['public', 'proxy', 'agents', 'snippets', 'cluster'].map((name) => serverProject(name)),
      serverProject('integration', { exclude: [...CAPPED, MOCKING] }),
      serverProject('capped', { include: CAPPED, execArgv: ['--max-old-space-size=384'] }),
      serverProject('integration-postgres', {
        include: ['tests/integration/**/*.test.ts'],
        exclude: [...WITHOUT_POSTGRES, MOCKING],
        globalSetup: 'tests/support/shared-services.ts',
      }),
      project('real-model', withModel('*.test.ts', 20)),
      project('real-model-rates', withModel('rates/*.test.ts', 600)),
    ],
  },
});
