import { availableParallelism } from 'node:os';
import { defineConfig } from '@playwright/test';
import { findChromium } from './scripts/chromium.js';

// Each worker runs a browser and a server, so memory limits their number on a machine with many cores.
const MAX_WORKERS = 8;

export default defineConfig({
  projects: [
    // Each test has its own server, ports and data folder. The clipboard belongs to a worker's headless
    // browser, so it is shared only with --headed: add --workers=1 there.
    { name: 'e2e', testDir: 'tests/e2e', fullyParallel: true },
    // These restart a server on the same ports many times, and time their kills, so they run one at a time.
    { name: 'survival', testDir: 'tests/survival', workers: 1 },
    { name: 'cluster', testDir: 'tests/cluster', workers: 1 },
    { name: 'public', testDir: 'tests/public' },
  ],
  testMatch: '**/*.spec.ts',
  // Time limits only catch hangs, and some tests wait for a whole experiment in one step.
  timeout: 240_000,
  expect: { timeout: 60_000 },
  workers: Math.min(availableParallelism(), MAX_WORKERS),
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 30_000,
    screenshot: 'only-on-failure',
    launchOptions: { executablePath: findChromium() },
  },
});
