import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Sqlite } from '../../server/store/sqlite/database.js';
import { sqliteCommentStore } from '../../server/store/sqlite/review/comments.js';

/**
 * Fills a run of five turns with comments, half of them on a quote and a quarter of them replies. They go straight
 * into the database, so call it before anyone opens the run.
 */
export async function addManyComments(dataDir: string, runId: string, count: number) {
  const db = new Sqlite(join(dataDir, 'review.db'));
  db.pragma('synchronous = OFF');
  const store = sqliteCommentStore(db);
  let previous = '';
  for (let index = 0; index < count; index++) {
    const id = randomUUID();
    const range = index % 2 ? null : { start: 0, end: 5, quote: 'About', block: 'text:0' };
    await store.add(
      {
        id,
        runId,
        parentId: index % 4 === 3 ? previous : null,
        authorId: 'owner',
        anchor: { turn: index % 5, arm: 'original', attempt: null, toolCall: null, range },
        body: `Comment ${index}`,
        labels: ['too long'],
        mentions: [],
        idempotencyKey: null,
        createdAt: new Date().toISOString(),
      },
      Infinity,
    );
    previous = id;
  }
  db.close();
}
