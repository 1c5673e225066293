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
  `
  CREATE TABLE votes_by_round (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    round INTEGER NOT NULL,
    person_id TEXT NOT NULL REFERENCES people (id),
    turn INTEGER NOT NULL,
    version TEXT NOT NULL,
    choice TEXT NOT NULL,
    reason TEXT,
    blind INTEGER NOT NULL,
    cast_at TEXT NOT NULL,
    superseded INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (run_id, round, person_id, turn, version)
  );
  INSERT INTO votes_by_round
    SELECT run_id, 1, person_id, turn, version, choice, reason, blind, cast_at, 0 FROM votes ORDER BY rowid;
  DROP TABLE votes;
  ALTER TABLE votes_by_round RENAME TO votes;

  CREATE TABLE voted_answers (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    version TEXT NOT NULL,
    answers TEXT NOT NULL,
    PRIMARY KEY (run_id, version)
  );

  -- The reveal of a run's current round is in "reveals", and moves here when the next round starts.
  CREATE TABLE past_reveals (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    round INTEGER NOT NULL,
    person_id TEXT NOT NULL REFERENCES people (id),
    revealed_at TEXT NOT NULL,
    PRIMARY KEY (run_id, round)
  );

  -- Those to whom the reveal of a past round showed the arms.
  CREATE TABLE unblinded (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    person_id TEXT NOT NULL REFERENCES people (id),
    PRIMARY KEY (run_id, person_id)
  );

  CREATE TABLE ballot_options (
    run_id TEXT UNIQUE REFERENCES runs (id) ON DELETE CASCADE,
    experiment_id TEXT UNIQUE REFERENCES experiments (id) ON DELETE CASCADE,
    tool_calls INTEGER NOT NULL
  );

  ALTER TABLE comments ADD COLUMN idempotency_key TEXT;
  CREATE UNIQUE INDEX comments_by_key ON comments (run_id, author_id, idempotency_key);

  -- Kept by triggers, so that checking the limit does not count a run's comments each time.
  CREATE TABLE comment_counts (
    run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    count INTEGER NOT NULL
  );
  INSERT INTO comment_counts SELECT run_id, count(*) FROM comments GROUP BY run_id;
  CREATE TRIGGER comment_added AFTER INSERT ON comments BEGIN
    INSERT INTO comment_counts VALUES (new.run_id, 1) ON CONFLICT DO UPDATE SET count = count + 1;
  END;
  CREATE TRIGGER comment_deleted AFTER DELETE ON comments BEGIN
    UPDATE comment_counts SET count = count - 1 WHERE run_id = old.run_id;
  END;
  `,
  `
  ALTER TABLE votes ADD COLUMN arm TEXT NOT NULL DEFAULT 'variant';
  ALTER TABLE votes ADD COLUMN ratings TEXT;
  `,
  // The comment store keeps the counts itself.
  'DROP TRIGGER comment_added; DROP TRIGGER comment_deleted;',
];
