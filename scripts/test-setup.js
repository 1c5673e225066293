import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { findChromium } from './chromium.js';
import { build, install, tool } from './setup.js';

/** Tests often wait for their servers, so one more runs than there are cores. */
export const VITEST = ['vitest', 'run', `--maxWorkers=${availableParallelism() + 1}`];

/** Installs, builds and finds a browser, each only if it is missing. */
export async function prepareForTests() {
  install();
  build();
  // Read by server/util/launch.ts in every test that this script goes on to start.
  process.env.LOCKSTEP_USE_BUILD = '1';
  if (findChromium()) return;
  const { chromium } = await import('@playwright/test');
  if (existsSync(chromium.executablePath())) return;
  console.log('No Chromium was found, so Playwright will fetch one. Set CHROMIUM_PATH to use your own.');
  tool(['playwright', 'install', 'chromium']);
}
