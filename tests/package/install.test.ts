import { execFile } from 'node:child_process';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startProcess } from '../support/process.js';
import { runAt } from '../support/replay.js';
import { scratchFolder } from '../support/server.js';

// On Node 20 SQLite is compiled, and from git twice.
const INSTALL_MS = 1_800_000;

const CONSUMER = `
import { createDebuggerRoutes, DEFAULT_OTLP_PORT, startDebuggerServer, type Run } from 'lockstep-debugger';

const lockstep = await startDebuggerServer({ dbPath: 'library/telemetry.db', port: 0, otlpPort: 0 });
const status: Run['status'] = 'pending';
// @ts-expect-error Fails to compile if the types have decayed to any.
const wrong: number = lockstep.token;
await lockstep.stop();
await createDebuggerRoutes({ dbPath: 'library/telemetry.db' }).close();
console.log(DEFAULT_OTLP_PORT, status, typeof wrong);
`;

// What the npm that runs these tests exports would point the inner one at this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([key]) => !/^(npm_(package|lifecycle|config_local_prefix)|NODE_ENV)/.test(key),
  ),
);
const run = (cwd: string, command: string, ...args: string[]) =>
  promisify(execFile)(command, args, { cwd, env, maxBuffer: Infinity });

async function packed(folder: string) {
  await run('.', 'npm', 'pack', '--pack-destination', folder);
  return join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.tgz'))!,
  );
}

describe.each(process.env.LOCKSTEP_PACKAGE_SOURCES?.split(',') ?? ['pack'])('installed from %s', (source) => {
  const folder = scratchFolder();
  beforeAll(async () => {
    const from = source === 'pack' ? await packed(folder) : `git+${pathToFileURL(resolve('.'))}`;
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ private: true, type: 'module' }));
    await run(folder, 'npm', 'install', '--no-audit', '--no-fund', '--allow-git=all', from);
  }, INSTALL_MS);
  afterAll(() => rmSync(folder, { recursive: true }));

  test('the demo serves its pages and completes a comparison', async () => {
    const entry = [join(folder, 'node_modules/.bin/lockstep')];
    const server = await startProcess({ dataDir: join(folder, 'data'), entry, args: ['--demo'] });
    try {
      const page = await server.api.get('/runs');
      const script = /\/_app\/immutable\/entry\/start[^"]+\.js/.exec(page)![0];
      expect((await server.api.request('GET', script)).headers.get('content-type')).toContain('javascript');

      const { suggestion } = await server.api.get('/api/demo');
      const comparison = runAt(server, (await server.api.post('/api/run-comparison', suggestion)).runId);
      await comparison.post('start', { autoRun: true });
      const { arms } = await comparison.reaches({ status: 'completed' });
      const tools = (arm) => arm.turns.flatMap((turn) => turn.toolCalls.map(({ name }) => name));
      expect(tools(arms.control)).toContain('issue_refund');
      expect(tools(arms.variant)).not.toContain('issue_refund');
      const { similar } = await server.api.get(`/api/session-analyses/${suggestion.sessionId}/similar`);
      expect(similar).not.toEqual([]);
    } finally {
      expect.soft(await server.kill(), server.output.stderr).toBe(0);
    }
  });

  test('the library compiles against its types, and runs', async () => {
    writeFileSync(join(folder, 'consumer.ts'), CONSUMER);
    const tsc = resolve('node_modules/typescript/bin/tsc');
    await run(
      folder,
      process.execPath,
      tsc,
      'consumer.ts',
      '--strict',
      '--module',
      'nodenext',
      '--target',
      'es2023',
    );
    expect((await run(folder, process.execPath, 'consumer.js')).stdout).toBe('4318 pending string\n');
  });
});
