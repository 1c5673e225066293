import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { createQueries } from '../../../server/store/sql/telemetry/queries.js';
import { Sqlite } from '../../../server/store/sqlite/database.js';
import { openSqliteTelemetry } from '../../../server/store/sqlite/telemetry/database.js';
import { termsOf } from '../../../src/lib/domain/search-text.js';
import { sessionQuery } from '../../../src/lib/protocol/telemetry.js';
import { RELEASES } from '../../releases/releases.js';
import { ScratchStore } from '../../support/telemetry-store.js';

test('a released search index answers until its sessions are derived again, and then goes', async () => {
  const scratch = new ScratchStore('sqlite');
  onTestFinished(() => scratch.dispose());
  writeFileSync(scratch.path, gunzipSync(readFileSync(join(RELEASES, '0.4.0', 'telemetry.db.gz'))));

  // Without a writer's maintenance, nothing is derived again.
  const { sql, close } = openSqliteTelemetry(scratch.path);
  const { sessions } = createQueries({ hasScores: false, pricer: () => null });
  const all = await sessions(sql, sessionQuery.parse({}));
  const words = all.flatMap((row) => termsOf(row.first_message ?? '')[0]?.words.join('-') ?? []);
  const queries = [...words.map((q) => ({ q })), { attr: `service.name=${all[0].service_name}` }].map(
    (query) => sessionQuery.parse(query),
  );
  const before = [];
  for (const query of queries) before.push(await sessions(sql, query));
  await close();
  expect(words.length).toBeGreaterThan(0);
  for (const rows of before.slice(0, -1)) expect(rows[0].snippet?.some(({ match }) => match)).toBe(true);

  await scratch.reopen();
  const db = new Sqlite(scratch.path, { readonly: true });
  const released = db.prepare('SELECT count(*) FROM search_shards WHERE id > 0 AND length >= 1e15').pluck();
  await expect
    .poll(() => released.get())
    .toBe(0)
    .finally(() => db.close());
  const idsOf = (rows: typeof all) => rows.map((row) => row.session_id);
  const after = await Promise.all(queries.map((query) => scratch.store.sessions(query)));
  expect(after.map(idsOf)).toEqual(before.map(idsOf));
});
