import { randomUUID } from 'node:crypto';
import { commentStore } from '../../server/store/sql/review/comments.js';
import { connectTo } from './database.js';

/**
 * Fills a run of five turns with comments, half of them on a quote and a quarter of them replies. They go straight
 * into the database, so call it before anyone opens the run.
 */
export async function addManyComments(dataDir: string, runId: string, count: number) {
  const sql = await connectTo(dataDir);
  await sql.transaction((tx) => addComments(commentStore(tx), runId, count));
  await sql.close();
}

async function addComments(store: ReturnType<typeof commentStore>, runId: string, count: number) {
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
}
