import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { findExpired, removeExpired } from '../../../server/store/sqlite/telemetry/retention.js';
import { readState } from '../../../server/store/sqlite/telemetry/state.js';
import { Writer } from '../../../server/store/sqlite/telemetry/writer.js';
import { RELEASES } from '../../releases/releases.js';
import { scratchFolder } from '../../support/server.js';
import { batchOf, conversation } from '../../support/telemetry-records.js';

test.each(readdirSync(RELEASES))('retention takes the data of %s in order of arrival', async (release) => {
  const folder = scratchFolder();
  const path = join(folder, 'telemetry.db');
  writeFileSync(path, gunzipSync(readFileSync(join(RELEASES, release, 'telemetry.db.gz'))));
  const writer = new Writer(path, () => {});
  const { sql } = writer;
  onTestFinished(() => {
    sql.db.close();
    rmSync(folder, { recursive: true });
  });
  await writer.applySettings({});
  writer.addAll([batchOf(conversation('latest', ['hi'], { startMs: 1000 }))]);
  const counts = readState(sql, 'counts');
  const traces = (order: string) => sql.column(`SELECT id FROM traces ORDER BY ${order}`);
  expect(traces('first_arrival')).toEqual(traces('id'));

  let lastSessions: string[] = [];
  for (let step; (step = findExpired(sql, { maxSizeMb: 0.001 }));) {
    lastSessions = sql.column('SELECT session_id FROM sessions');
    writer.changeRecords((tx) => removeExpired(tx, step));
    if (sql.value("SELECT 1 FROM sessions WHERE session_id = 'latest'") === undefined) break;
  }
  expect(lastSessions).toEqual(['latest']);
  for (let step; (step = findExpired(sql, { maxSizeMb: 0.001 }));)
    writer.changeRecords((tx) => removeExpired(tx, step));
  expect(readState(sql, 'removed')).toMatchObject(counts!);
  expect(sql.value('SELECT count(*) FROM texts')).toBe(0);
});
