import type { Sql } from '../sql.js';

/**
 * Every column that refers to `people`. With each are the unique keys that include it, as their other columns. A test
 * compares this list with the schema.
 */
export const COLUMNS_NAMING_PEOPLE: Record<string, string[][]> = {
  'assignments.person_id': [['experiment_id', 'run_id', 'turn']],
  'audit_log.person_id': [],
  'ballots_shown.person_id': [['run_id', 'turn']],
  'comments.author_id': [['run_id', 'idempotency_key']],
  'comments.resolved_by': [],
  'creators.person_id': [],
  'credentials.person_id': [],
  'experiment_reviews.revealed_by': [],
  'grants.person_id': [['link_id']],
  'inbox_items.from_id': [],
  'inbox_items.person_id': [['comment_id'], ['experiment_id']],
  'invites.created_by': [],
  'label_queue_reviews.person_id': [['queue_id', 'session_id']],
  'label_queues.created_by': [],
  'links.created_by': [],
  'members.person_id': [[]],
  'password_resets.created_by': [],
  'password_resets.person_id': [[]],
  'past_reveals.person_id': [],
  'reactions.person_id': [['comment_id', 'emoji']],
  'reveals.person_id': [],
  'scores.author_id': [],
  'unblinded.person_id': [['run_id']],
  'visits.person_id': [['run_id']],
  'votes.person_id': [['run_id', 'round', 'turn', 'version']],
};

/** Gives a guest's rows to a member. Where both have one, the member's stays. */
export async function moveRows(tx: Sql, guestId: string, memberId: string): Promise<void> {
  // Two comments that share a key are still two comments, so the guest's loses only its key.
  await tx.run(
    `UPDATE comments SET idempotency_key = NULL WHERE author_id = ? AND EXISTS (SELECT 1 FROM comments kept
       WHERE kept.run_id = comments.run_id AND kept.author_id = ? AND kept.idempotency_key = comments.idempotency_key)`,
    ...[guestId, memberId],
  );
  for (const [name, keys] of Object.entries(COLUMNS_NAMING_PEOPLE)) {
    const [table, column] = name.split('.');
    for (const key of keys) {
      const isSame = [`kept.${column} = ?`, ...key.map((other) => `kept.${other} = ${table}.${other}`)];
      await tx.run(
        `DELETE FROM ${table} WHERE ${column} = ? AND EXISTS (SELECT 1 FROM ${table} kept WHERE ${isSame.join(' AND ')})`,
        ...[guestId, memberId],
      );
    }
    await tx.run(`UPDATE ${table} SET ${column} = ? WHERE ${column} = ?`, memberId, guestId);
  }
}
