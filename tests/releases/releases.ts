import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { openDocument } from '../support/live.js';
import { scratchFolder, type TestServer } from '../support/server.js';

export const RELEASES = fileURLToPath(new URL('../fixtures/releases', import.meta.url));
export const DATA_FILES = ['telemetry.db', 'review.db', 'settings.json'];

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
