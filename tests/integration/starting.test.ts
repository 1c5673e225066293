import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { Sqlite } from '../../server/store/sqlite/database.js';
import { ON_POSTGRES } from '../support/database.js';
import { CLI, runCli, startProcess } from '../support/process.js';
import { scratchFolder, startTestServer } from '../support/server.js';

let dataDir;
beforeEach(() => (dataDir = scratchFolder()));
afterEach(() => rmSync(dataDir, { recursive: true }));

const FREE_PORTS = ['--port', '0', '--otlp-port', '0', '--grpc-port', '0'];

test('serve prints a working login link and an exporter line, and SIGTERM ends it cleanly', async () => {
  const server = await startProcess({ dataDir });
  expect(await server.api.get('/api/config')).toEqual({ agentName: 'Agent' });
  const posted = await fetch(`${server.otlpUrl}/v1/traces`, {
    method: 'POST',
    body: '{}',
    headers: { 'content-type': 'application/json' },
  });
  expect(posted.status).toBe(200);
  expect(await server.kill('SIGTERM')).toBe(0);
});

test.each(['--port', '--otlp-port', '--grpc-port'])(
  'a taken %s gets one line that says what to do',
  async (flag) => {
    const other = await startTestServer();
    const { port } = new URL(other.url);
    const { code, stderr } = await runCli(['serve', '--data-dir', dataDir, ...FREE_PORTS, flag, port]);
    await other.dispose();
    expect([code, stderr]).toEqual([
      1,
      `lockstep: Port ${port} is taken. Stop what is using it, or choose another with ${flag}.\n`,
    ]);
  },
);

test('so does a folder that cannot be written', async () => {
  writeFileSync(join(dataDir, 'file'), '');
  const { code, stderr } = await runCli([
    'serve',
    '--data-dir',
    join(dataDir, 'file', 'inside'),
    ...FREE_PORTS,
  ]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/^lockstep: Cannot write to .*--data-dir\.\n$/);
});

test('a second server on the same folder is refused, and the first goes on', async () => {
  const first = await startTestServer({ dataDir });
  const { code, stderr } = await runCli(['serve', '--data-dir', dataDir, ...FREE_PORTS]);
  expect([code, stderr]).toEqual([1, expect.stringContaining(`Another Lockstep at ${first.url}`)]);
  expect(await first.api.get('/api/sessions')).toEqual([]);
  await first.stop();
});

const damage = (path) => writeFileSync(path, 'not a database at all'.repeat(50));
const upgrade = (path) => new Sqlite(path).exec("INSERT INTO migrations VALUES ('future', 1)").close();

test.skipIf(ON_POSTGRES).each([
  ['telemetry.db', 'damaged', damage],
  ['review.db', 'damaged', damage],
  ['telemetry.db', 'newer', upgrade],
  ['review.db', 'newer', upgrade],
])('%s is refused and left untouched when %s', async (file, cause, spoil) => {
  await (await startTestServer({ dataDir })).stop();
  const path = join(dataDir, file);
  spoil(path);
  const before = readFileSync(path);
  await expect(startTestServer({ dataDir })).rejects.toThrow(new RegExp(`${file}.*${cause}`));
  expect(readFileSync(path).equals(before)).toBe(true);
});

test('a mistake in the settings is reported with its key, and never overwritten', async () => {
  const settings = { agents: [{ id: 'a', kind: 'town', url: 'nowhere' }] };
  await expect(startTestServer({ dataDir, settings })).rejects.toThrow('agents[0].url');

  const server = await startTestServer({ dataDir, settings: {} });
  const path = join(dataDir, 'settings.json');
  writeFileSync(path, '{ "prises": {} }');
  const saving = server.app.settings.update((current) => current);
  // On PostgreSQL saving does not write to the file, so its mistake is no obstacle.
  await (ON_POSTGRES ? saving : expect(saving).rejects.toThrow('prises'));
  expect(readFileSync(path, 'utf8')).toBe('{ "prises": {} }');

  writeFileSync(path, '\ufeff{ "sessionKeys": ["chat.id"] }\r\n');
  await expect.poll(() => server.app.settings.current).toEqual({ sessionKeys: ['chat.id'] });
  await server.stop();
});

test('the libraries for agents and models are not loaded until one is called', async () => {
  const hooks = join(dataDir, 'hooks.mjs');
  const loaded = join(dataDir, 'loaded.txt');
  writeFileSync(
    hooks,
    `import { appendFileSync } from 'node:fs';
    export const load = (url, context, next) => (appendFileSync(${JSON.stringify(loaded)}, url + '\\n'), next(url, context));`,
  );
  const register = `data:text/javascript,import{register}from'node:module';register('${pathToFileURL(hooks)}')`;
  const entry = ['--import', register, ...CLI];
  await (await startProcess({ dataDir, entry })).kill();
  const packages = readFileSync(loaded, 'utf8').match(/(?<=node_modules\/)(@[^/]+\/)?[^/]+/g);
  expect(packages).toContain('express');
  for (const heavy of ['undici', '@agentclientprotocol/sdk', 'ai', '@ai-sdk/openai'])
    expect(packages).not.toContain(heavy);
});
