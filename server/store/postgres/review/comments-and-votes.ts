export const COMMENTS = `
  CREATE TABLE comments (
    position BIGSERIAL PRIMARY KEY,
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
    deleted BIGINT NOT NULL DEFAULT 0,
    idempotency_key TEXT,
    EXCLUDE USING hash ((run_id || ' ' || author_id || ' ' || idempotency_key) WITH =)
  );
  CREATE INDEX comments_by_run ON comments (run_id);
  CREATE INDEX comments_by_key ON comments USING hash (idempotency_key);
  CREATE INDEX comments_by_parent ON comments (parent_id);
  CREATE TABLE comment_counts (
    run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    count BIGINT NOT NULL
  );
  CREATE TABLE reactions (
    comment_id TEXT NOT NULL REFERENCES comments (id) ON DELETE CASCADE,
    person_id TEXT NOT NULL REFERENCES people (id),
    emoji TEXT NOT NULL,
    rowid BIGSERIAL,
    PRIMARY KEY (comment_id, person_id, emoji)
  );
  CREATE TABLE visits (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    person_id TEXT NOT NULL REFERENCES people (id),
    seen_at TEXT NOT NULL,
    PRIMARY KEY (run_id, person_id)
  );
  CREATE TABLE inbox_items (
    position BIGSERIAL PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    person_id TEXT NOT NULL REFERENCES people (id),
    from_id TEXT NOT NULL REFERENCES people (id),
    kind TEXT NOT NULL,
    run_id TEXT REFERENCES runs (id) ON DELETE CASCADE,
    comment_id TEXT REFERENCES comments (id) ON DELETE CASCADE,
    experiment_id TEXT REFERENCES experiments (id) ON DELETE CASCADE,
    count BIGINT,
    created_at TEXT NOT NULL,
    read BIGINT NOT NULL DEFAULT 0,
    UNIQUE (comment_id, person_id),
    UNIQUE (experiment_id, person_id)
  );
  CREATE INDEX inbox_by_person ON inbox_items (person_id);
  CREATE INDEX inbox_by_run ON inbox_items (run_id);
`;

export const VOTES = `
  CREATE TABLE ballot_secret (secret TEXT NOT NULL);
  INSERT INTO ballot_secret VALUES (gen_random_uuid()::text || gen_random_uuid()::text);
  CREATE TABLE ballot_options (
    run_id TEXT UNIQUE REFERENCES runs (id) ON DELETE CASCADE,
    experiment_id TEXT UNIQUE REFERENCES experiments (id) ON DELETE CASCADE,
    tool_calls BIGINT NOT NULL
  );
  CREATE TABLE ballots_shown (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    person_id TEXT NOT NULL REFERENCES people (id),
    turn BIGINT NOT NULL,
    version TEXT NOT NULL,
    PRIMARY KEY (run_id, person_id, turn)
  );
  CREATE TABLE votes (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    round BIGINT NOT NULL,
    person_id TEXT NOT NULL REFERENCES people (id),
    turn BIGINT NOT NULL,
    version TEXT NOT NULL,
    choice TEXT NOT NULL,
    reason TEXT,
    blind BIGINT NOT NULL,
    cast_at TEXT NOT NULL,
    superseded BIGINT NOT NULL DEFAULT 0,
    arm TEXT NOT NULL,
    ratings TEXT,
    rowid BIGSERIAL,
    PRIMARY KEY (run_id, round, person_id, turn, version)
  );
  CREATE TABLE voted_answers (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    version TEXT NOT NULL,
    answers TEXT NOT NULL,
    PRIMARY KEY (run_id, version)
  );
  CREATE TABLE reveals (
    run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    person_id TEXT NOT NULL REFERENCES people (id),
    revealed_at TEXT NOT NULL
  );
  CREATE TABLE past_reveals (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    round BIGINT NOT NULL,
    person_id TEXT NOT NULL REFERENCES people (id),
    revealed_at TEXT NOT NULL,
    PRIMARY KEY (run_id, round)
  );
  CREATE TABLE unblinded (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    person_id TEXT NOT NULL REFERENCES people (id),
    PRIMARY KEY (run_id, person_id)
  );
  CREATE TABLE experiment_reviews (
    experiment_id TEXT PRIMARY KEY REFERENCES experiments (id) ON DELETE CASCADE,
    votes_per_turn BIGINT,
    revealed_by TEXT REFERENCES people (id),
    revealed_at TEXT
  );
  CREATE TABLE assignments (
    experiment_id TEXT NOT NULL REFERENCES experiments (id) ON DELETE CASCADE,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    turn BIGINT NOT NULL,
    person_id TEXT NOT NULL REFERENCES people (id),
    PRIMARY KEY (experiment_id, run_id, turn, person_id)
  );
  CREATE INDEX assignments_by_run ON assignments (run_id);
`;
