import type { Migration } from '../database.js';

export const reviewMigrations: Migration[] = [
  `
  CREATE TABLE people (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    token_hash TEXT UNIQUE
  );
  INSERT INTO people (id, kind, name) VALUES ('owner', 'owner', 'Owner');

  CREATE TABLE links (
    id TEXT PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    role TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    created_at TEXT NOT NULL,
    expires_at TEXT,
    revoked_at TEXT
  );
  CREATE INDEX links_by_run ON links (run_id);
  CREATE INDEX links_by_expiry ON links (expires_at);

  CREATE TABLE grants (
    link_id TEXT NOT NULL REFERENCES links (id) ON DELETE CASCADE,
    person_id TEXT NOT NULL REFERENCES people (id),
    joined_at TEXT NOT NULL,
    PRIMARY KEY (link_id, person_id)
  );
  CREATE INDEX grants_by_person ON grants (person_id);

  CREATE TABLE comments (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    parent_id TEXT REFERENCES comments (id) ON DELETE CASCADE,
    author_id TEXT NOT NULL REFERENCES people (id),
    anchor TEXT NOT NULL,
    content TEXT NOT NULL,
    created_at TEXT NOT NULL,
    edited_at TEXT,
    resolved_at TEXT,
    resolved_by TEXT REFERENCES people (id),
    deleted INTEGER NOT NULL DEFAULT 0
  );
  CREATE INDEX comments_by_run ON comments (run_id);
  CREATE INDEX comments_by_parent ON comments (parent_id);

  CREATE TABLE reactions (
    comment_id TEXT NOT NULL REFERENCES comments (id) ON DELETE CASCADE,
    person_id TEXT NOT NULL REFERENCES people (id),
    emoji TEXT NOT NULL,
    PRIMARY KEY (comment_id, person_id, emoji)
  );

  CREATE TABLE visits (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    person_id TEXT NOT NULL REFERENCES people (id),
    seen_at TEXT NOT NULL,
    PRIMARY KEY (run_id, person_id)
  );

  CREATE TABLE ballot_secret (secret TEXT NOT NULL);
  INSERT INTO ballot_secret VALUES (hex(randomblob(32)));

  CREATE TABLE ballots_shown (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    person_id TEXT NOT NULL REFERENCES people (id),
    turn INTEGER NOT NULL,
    version TEXT NOT NULL,
    PRIMARY KEY (run_id, person_id, turn)
  );

  CREATE TABLE votes (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    person_id TEXT NOT NULL REFERENCES people (id),
    turn INTEGER NOT NULL,
    version TEXT NOT NULL,
    choice TEXT NOT NULL,
    reason TEXT,
    blind INTEGER NOT NULL,
    cast_at TEXT NOT NULL,
    PRIMARY KEY (run_id, person_id, turn)
  );

  CREATE TABLE reveals (
    run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    person_id TEXT NOT NULL REFERENCES people (id),
    revealed_at TEXT NOT NULL
  );
  `,
];
