import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { connect } from '../../../server/cli/connection.js';
import { DataFolder } from '../../../server/store/data-folder.js';
import { ON_POSTGRES } from '../../support/database.js';
import { startLoopback } from '../../support/loopback.js';
import { runCli } from '../../support/process.js';
import { scratchFolder, startTestServer, type TestServer } from '../../support/server.js';

const JAEGER = fileURLToPath(new URL('../../fixtures/imports/jaeger.json', import.meta.url));

let server: TestServer;
const scratch = scratchFolder();
beforeAll(async () => void (server = await startTestServer()));
afterAll(async () => {
  await server.dispose();
  rmSync(scratch, { recursive: true });
});

it('imports, exports and backs up through the server that is using the data folder', async () => {
  const lockstep = (...args: string[]) => runCli([...args, '--data-dir', server.dataDir]);
  const [missing, mixed, archive, copy] = ['missing.json', 'mixed.jsonl', 'out.jsonl.gz', 'copy'].map(
    (name) => join(scratch, name),
  );
  writeFileSync(mixed, '[{"role":"user","content":"Hello"}]\n\u001b[2Jbroken\n');

  const imported = await lockstep('import', missing, JAEGER, mixed);
  expect(imported.stdout).toBe(
    `${JAEGER}: imported 1 session, 3 spans\n${mixed}: imported 1 session, 1 span\n`,
  );
  expect(imported.stderr).toContain(
    `lockstep: ${missing}: There is no such file.\n${JAEGER}: read as Jaeger\n${mixed}: Line 2: This is not JSON`,
  );
  expect(imported.stderr).toContain(
    `${mixed}: Left out: Text that is not JSON (1)\n${mixed}: read as Messages\n`,
  );
  expect(imported.stderr).not.toContain('\u001b');
  expect(imported.code).toBe(1);

  const [toOutput, toFile, overFile, backup] = await Promise.all([
    runCli(['export', '--url', server.url, '--token', server.token, '--data-dir', scratch]),
    lockstep('export', archive, '--session', 'jaeger-chat'),
    lockstep('export', mixed),
    lockstep('backup', copy),
  ]);
  expect([toOutput.code, toFile.code, overFile.code, backup.code]).toEqual([0, 0, 1, ON_POSTGRES ? 1 : 0]);
  expect(toOutput.stdout).toBe((await server.api.request('GET', '/api/export')).text);
  expect(String(gunzipSync(readFileSync(archive)))).toBe(
    (await server.api.request('GET', '/api/export?sessionId=jaeger-chat')).text,
  );
  expect([overFile.stderr, String(readFileSync(mixed))]).toEqual([
    expect.stringContaining('exists'),
    expect.stringContaining('Hello'),
  ]);

  if (ON_POSTGRES) return expect(backup.stderr).toContain('pg_dump');
  const restored = await startTestServer({ dataDir: copy });
  onTestFinished(() => restored.stop());
  expect(await restored.api.get('/api/sessions')).toEqual(await server.api.get('/api/sessions'));
});

describe('finding the server', () => {
  const askConfig = async (options: object) =>
    connect({ dataDir: server.dataDir, ...options }).json('GET', '/api/config');

  it("uses the folder's token for its server under either name", async () => {
    for (const url of [undefined, `${server.url}/`, server.url.replace('127.0.0.1', 'localhost')]) {
      expect(await askConfig({ url })).toEqual({ agentName: 'Agent' });
    }
  });

  it("never sends the folder's token elsewhere, not even to the port of a server that was killed", async () => {
    const heard: unknown[] = [];
    const other = await startLoopback(
      (request, response) => (heard.push(request.headers.authorization), response.end('<html>')),
    );
    onTestFinished(other.stop);
    await expect(askConfig({ url: other.url })).rejects.toThrow('with --token');

    const abandoned = DataFolder.at(scratch);
    abandoned.ownerToken();
    abandoned.announce(other.url);
    await expect(askConfig({ dataDir: scratch })).rejects.toThrow('No server is using');

    await expect(askConfig({ url: other.url, token: 'given' })).rejects.toThrow('not as Lockstep does');
    expect(heard).toEqual(['Bearer given']);
  });

  it('says what is wrong with an address or a token', async () => {
    const gone = await startLoopback(() => {});
    await gone.stop();
    await expect(askConfig({ url: gone.url, token: 'any' })).rejects.toThrow(
      `Cannot reach Lockstep at ${gone.url}`,
    );
    await expect(askConfig({ url: 'localhost:4000' })).rejects.toThrow('--url must be like');
    await expect(askConfig({ token: 'wrong' })).rejects.toThrow('does not accept the token');
  });
});
