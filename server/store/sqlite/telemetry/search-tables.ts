import type { Migration } from '../database.js';

/** The released indexes become the first shards, with an entry for each document. search-shards.ts describes shards. */
const SHARDS = `
  DROP TABLE text_words;
  ALTER TABLE term_index RENAME TO words_0;
  ALTER TABLE text_index RENAME TO words_1;
  ALTER TABLE attribute_index RENAME TO words_2;

  -- "length" counts the characters that were ever added. "erasure" is NULL, 'due' or 'merging'.
  CREATE TABLE search_shards (
    id INTEGER PRIMARY KEY,
    kind INTEGER NOT NULL,
    length INTEGER NOT NULL,
    has_removals INTEGER NOT NULL,
    erasure TEXT
  );
  INSERT INTO search_shards VALUES (0, 2, 1e15, 1, NULL), (1, 0, 1e15, 1, NULL), (2, 1, 1e15, 1, NULL);
  UPDATE search_shards SET erasure = 'due' WHERE EXISTS (SELECT 1 FROM state WHERE name = 'scrub');
  DELETE FROM state WHERE name = 'scrub';

  -- "number" is the document's rowid in its shard.
  CREATE TABLE search_documents (
    shard INTEGER NOT NULL,
    number INTEGER NOT NULL,
    session INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    owner INTEGER NOT NULL,
    piece INTEGER NOT NULL,
    hash INTEGER,
    PRIMARY KEY (shard, number)
  ) WITHOUT ROWID;
  INSERT INTO search_documents SELECT 1, id, id >> 32, 0, -(id & 0xffffffff), 0, NULL FROM words_1_docsize;
  INSERT INTO search_documents SELECT 2, id, id >> 32, 1, id & 0xffffffff, 0, NULL FROM words_2_docsize;
  CREATE INDEX search_documents_by_owner ON search_documents (session, kind, owner, piece);
  UPDATE search_shards SET erasure = 'due'
    WHERE id > 0 AND NOT EXISTS (SELECT 1 FROM search_documents WHERE shard = search_shards.id);

  ALTER TABLE session_terms ADD COLUMN sample_rank INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX session_terms_by_rank ON session_terms (sample_rank);

  ALTER TABLE hours ADD COLUMN changed_ms INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE hours ADD COLUMN is_summed INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX hours_to_sum ON hours (hour) WHERE is_summed = 0;
  -- JSON: the sums of the sessions that start in an hour, without replays. A change to any of them deletes the row.
  CREATE TABLE hour_sums (hour INTEGER PRIMARY KEY, labels TEXT NOT NULL, calls TEXT NOT NULL);
`;

export const searchMigrations: Migration[] = [SHARDS];
