import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { encodeRequests, post } from '../bench/support/otlp-client.js';
import { servicesFor } from '../support/database.js';
import { openDocument } from '../support/live.js';
import { codingAgent, largeResults, oneSessionId } from '../support/long-traces.js';
import { scratchFolder, type TestServer } from '../support/server.js';
import { postgresPrograms } from '../support/services.js';

export const RELEASES = fileURLToPath(new URL('../fixtures/releases', import.meta.url));
export const DATA_FILES = ['telemetry.db', 'review.db', 'settings.json'];
export const POSTGRES_FILES = { dump: 'postgres.sql.gz', expected: 'postgres-expected.json' };

/** Long enough to be stored in parts, with checkpoints and large values. */
export const LONG_SESSIONS = { ids: ['many-traces', 'one-trace', 'large-results'], steps: 70 };

/** Sends the steps of each long session that are at or after `from`, and before `to`. */
export async function sendLongSessions(server: TestServer, from: number, to: number) {
  const [traces, trace, results] = LONG_SESSIONS.ids;
  for (const source of [oneSessionId(traces), codingAgent(trace), largeResults(results, 17_000)]) {
    const spans = Array.from({ length: to }, (_, step) => source(step));
    await post(server.otlpUrl, encodeRequests(spans.slice(from).flat(), 16), { connections: 1 });
  }
}

/** A new data folder, whose PostgreSQL database holds a release's data. */
export async function restoreRelease(release: string) {
  const dataDir = scratchFolder();
  const { databaseUrl } = await servicesFor(dataDir);
  const input = gunzipSync(readFileSync(join(RELEASES, release, POSTGRES_FILES.dump)));
  execFileSync(join(postgresPrograms(), 'psql'), ['--set', 'ON_ERROR_STOP=1', databaseUrl!], { input });
  return dataDir;
}

/** A new data folder that holds a release's data. */
export function unpackRelease(release: string) {
  const dataDir = scratchFolder();
  for (const name of DATA_FILES) {
    writeFileSync(join(dataDir, name), gunzipSync(readFileSync(join(RELEASES, release, `${name}.gz`))));
  }
  return dataDir;
}

export async function readNotes(server: TestServer, runPath: string) {
  const notes = await openDocument(server.url, (await server.api.get(runPath)).notesRoom, server.token);
  const texts = { decision: notes.text('decision'), 'turn:1': notes.text('turn:1') };
  notes.close();
  return texts;
}
