import { fileURLToPath } from 'node:url';
import { openDocument } from '../support/live.js';
import type { TestServer } from '../support/server.js';

export const RELEASES = fileURLToPath(new URL('../fixtures/releases', import.meta.url));
export const DATA_FILES = ['telemetry.db', 'review.db', 'settings.json'];

export async function readNotes(server: TestServer, runPath: string) {
  const notes = await openDocument(server.url, (await server.api.get(runPath)).notesRoom, server.token);
  const texts = { decision: notes.text('decision'), 'turn:1': notes.text('turn:1') };
  notes.close();
  return texts;
}
