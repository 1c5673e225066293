import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { findExpired, removeExpired } from '../../../server/ingest/pipeline/retention.js';
import { readCounts } from '../../../server/store/sql/telemetry/counts.js';
import { readState } from '../../../server/store/sql/telemetry/state.js';
import { RELEASES } from '../../releases/releases.js';
import { scratchFolder } from '../../support/server.js';
import { batchOf, conversation } from '../../support/telemetry-records.js';
import { openWriter } from '../../support/telemetry-writer.js';

test.each(readdirSync(RELEASES))('retention takes the data of %s in order of arrival', async (release) => {
  const folder = scratchFolder();
  const path = join(folder, 'telemetry.db');
  writeFileSync(path, gunzipSync(readFileSync(join(RELEASES, release, 'telemetry.db.gz'))));
  const { writer, sql, add, close } = await openWriter(path);
  onTestFinished(() => close().then(() => rmSync(folder, { recursive: true })));
  await add(batchOf(conversation('latest', ['hi'], { startMs: 1000 })));
  const { spans, logs } = await readCounts(sql);
  const traces = (order: string) => sql.column(`SELECT id FROM traces ORDER BY ${order}`);
  expect(await traces('first_arrival')).toEqual(await traces('id'));

  let lastSessions: string[] = [];
  for (let step; (step = await findExpired(sql, { maxSizeMb: 0.001 }));) {
    lastSessions = await sql.column('SELECT session_id FROM sessions');
    await writer.changeRecords((changes) => removeExpired(changes, step));
    if ((await sql.value("SELECT 1 FROM sessions WHERE session_id = 'latest'")) === undefined) break;
  }
  expect(lastSessions).toEqual(['latest']);
  for (let step; (step = await findExpired(sql, { maxSizeMb: 0.001 }));)
    await writer.changeRecords((changes) => removeExpired(changes, step));
  expect(await readState(sql, 'removed')).toMatchObject({ spans, logs });
  expect(await sql.value('SELECT count(*) FROM texts')).toBe(0);
});
