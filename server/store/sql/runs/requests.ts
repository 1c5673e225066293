import type { AttemptKey } from '../../run-store.js';
import type { Sql } from '../sql.js';
import { hashesIn, toChunks, type Chunk } from './chunks.js';

/** Stores the chunks that the run lacks. A chunk that it has comes with all those below it. */
async function addChunks(tx: Sql, runId: string, roots: Chunk[]): Promise<void> {
  const added = new Map<string, Buffer>();
  for (let level = roots; level.length > 0;) {
    const query = 'SELECT hash FROM request_chunks WHERE run_id = ? AND hash IN ?';
    const hashes = level.map(({ hash }) => hash);
    const stored = new Set(await tx.column<string>(query, runId, hashes));
    level = level.flatMap(({ hash, bytes, children }) => {
      if (stored.has(hash) || added.has(hash)) return [];
      added.set(hash, bytes);
      return children;
    });
  }
  const rows = Array.from(added, ([hash, bytes]) => [runId, hash, bytes]);
  await tx.insert('request_chunks (run_id, hash, bytes)', rows, 'DO NOTHING');
}

/** Appends requests to providers, each given as JSON. */
export async function addRequests(
  tx: Sql,
  runId: string,
  requests: (AttemptKey & { json: string })[],
): Promise<void> {
  const chunked = requests.map(({ json, ...key }) => ({ ...key, ...toChunks(json) }));
  await addChunks(
    tx,
    runId,
    chunked.map(({ root }) => root),
  );
  await tx.insert(
    'provider_requests (run_id, arm, turn, attempt, root, depth)',
    chunked.map(({ arm, index, attempt, root, depth }) => [runId, arm, index, attempt, root.hash, depth]),
  );
}

/** The JSON of an attempt's requests, in the order in which they were made. */
export async function readRequests(tx: Sql, runId: string, key: AttemptKey): Promise<string[]> {
  const known = new Map<string, Buffer>();
  async function load(hashes: string[]): Promise<Buffer[]> {
    const rows = await tx.all<{ hash: string; bytes: Buffer }>(
      'SELECT hash, bytes FROM request_chunks WHERE run_id = ? AND hash IN ?',
      runId,
      hashes.filter((hash) => !known.has(hash)),
    );
    for (const { hash, bytes } of rows) known.set(hash, bytes);
    return hashes.map((hash) => known.get(hash)!);
  }

  const requests = await tx.all<{ root: string; depth: number }>(
    'SELECT root, depth FROM provider_requests WHERE run_id = ? AND arm = ? AND turn = ? AND attempt = ? ORDER BY position',
    ...[runId, key.arm, key.index, key.attempt],
  );
  const texts: string[] = [];
  for (const { root, depth } of requests) {
    let level = await load([root]);
    for (let left = depth; left > 0; left--) level = await load(level.flatMap(hashesIn));
    texts.push(Buffer.concat(level).toString());
  }
  return texts;
}
