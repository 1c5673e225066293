import { cpSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Sqlite } from '../../server/store/sqlite/database.js';
import { createRun } from '../support/replay.js';
import { scratchFolder, startTestServer } from '../support/server.js';
import { startTownAgent } from '../support/town-agent.js';

let sound;
beforeAll(async () => {
  const agent = await startTownAgent();
  sound = await startTestServer({ agentUrl: agent.url });
  await createRun(sound, ['one']);
  await Promise.all([sound.stop(), agent.stop()]);
});
afterAll(() => sound.dispose());

function cutShort(path: string) {
  truncateSync(path, readFileSync(path).length / 2);
}

function overwriteTable(path: string, table: string) {
  const db = new Sqlite(path);
  const size = db.pragma('page_size', { simple: true }) as number;
  const page = db.prepare('SELECT rootpage FROM sqlite_master WHERE name = ?').pluck().get(table) as number;
  db.close();
  writeFileSync(path, readFileSync(path).fill(0x55, (page - 1) * size, page * size));
}

/** As a newer version leaves its files if it is killed: its migration is only in the write-ahead log. */
function upgradeAndCrash(path: string) {
  const db = new Sqlite(path).exec("INSERT INTO migrations VALUES ('future', 1)");
  const files = [path, `${path}-wal`].map((file) => [file, readFileSync(file)] as const);
  db.close();
  for (const [file, bytes] of files) writeFileSync(file, bytes);
}

describe.each([
  ['telemetry.db', 'sessions'],
  ['review.db', 'configs'],
])('%s is refused and left untouched', (file, table) => {
  test.each([
    ['when it was cut short', cutShort, 'is damaged', ['']],
    ['when a page inside it was overwritten', overwriteTable, 'is damaged', ['']],
    ['when a newer version crashed in it', upgradeAndCrash, 'was written by a newer', ['', '-wal']],
  ])('%s', async (_when, spoil, cause, suffixes) => {
    const dataDir = scratchFolder();
    onTestFinished(() => rmSync(dataDir, { recursive: true }));
    cpSync(sound.dataDir, dataDir, { recursive: true });
    const path = join(dataDir, file);
    spoil(path, table);
    const contents = () => Buffer.concat(suffixes.map((suffix) => readFileSync(path + suffix)));
    const before = contents();
    const starting = startTestServer({ dataDir }).then((server) => server.stop());
    await expect(starting).rejects.toThrow(`${file} ${cause}`);
    expect(contents().equals(before)).toBe(true);
  });
});
