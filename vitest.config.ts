import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

// Time limits only catch hangs; tests wait for conditions, and speed belongs in benchmarks.
const project = (name: string) => ({
  resolve: { alias: { $lib: fileURLToPath(new URL('src/lib', import.meta.url)) } },
  test: {
    name,
    include: [`tests/${name}/**/*.test.ts`],
    setupFiles: ['tests/support/clean-environment.ts'],
    testTimeout: 120_000 * Number(process.env.LOCKSTEP_FUZZ_TIMES ?? 1),
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
  },
});

export default defineConfig({
  test: { projects: ['unit', 'integration', 'public', 'proxy', 'package', 'agents'].map(project) },
});
