export const DATASETS = `
  CREATE TABLE datasets (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    note TEXT NOT NULL,
    version BIGINT NOT NULL DEFAULT 0,
    follows_file BIGINT NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL
  );
  CREATE TABLE dataset_versions (
    dataset_id TEXT NOT NULL REFERENCES datasets (id) ON DELETE CASCADE,
    version BIGINT NOT NULL,
    digest TEXT NOT NULL,
    kept_at TEXT,
    PRIMARY KEY (dataset_id, version),
    UNIQUE (dataset_id, digest)
  );
  CREATE TABLE case_copies (key TEXT PRIMARY KEY, body TEXT NOT NULL);
  CREATE TABLE dataset_cases (
    dataset_id TEXT NOT NULL REFERENCES datasets (id) ON DELETE CASCADE,
    version BIGINT NOT NULL,
    id TEXT NOT NULL,
    position BIGINT NOT NULL,
    session_id TEXT,
    copy_key TEXT REFERENCES case_copies (key),
    revision TEXT NOT NULL,
    check_count BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (dataset_id, version, position),
    EXCLUDE USING hash ((dataset_id || ' ' || version::text || ' ' || id) WITH =)
  );
  CREATE INDEX dataset_cases_by_id ON dataset_cases USING hash (id);
  CREATE INDEX dataset_cases_by_session ON dataset_cases USING hash (session_id);
  CREATE INDEX dataset_cases_by_copy ON dataset_cases (copy_key);
`;

export const SCORES = `
  CREATE TABLE scores (
    position BIGSERIAL PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    session_id TEXT,
    trace_id TEXT,
    span_id TEXT,
    response_id TEXT,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    number DOUBLE PRECISION,
    label TEXT,
    source TEXT NOT NULL,
    author_id TEXT REFERENCES people (id),
    comment_id TEXT REFERENCES comments (id) ON DELETE CASCADE,
    created_at TEXT NOT NULL,
    comment TEXT
  );
  CREATE INDEX scores_by_session ON scores USING hash (session_id);
  CREATE INDEX scores_by_trace ON scores (trace_id) WHERE trace_id IS NOT NULL;
  CREATE INDEX scores_by_response ON scores USING hash (response_id);
  CREATE INDEX scores_awaiting_response ON scores (position) WHERE response_id IS NOT NULL;
  CREATE INDEX scores_by_comment ON scores (comment_id) WHERE comment_id IS NOT NULL;
  CREATE INDEX scores_by_value ON scores (name, label, number);

  -- Rises in each transaction that changes a score. That happens at the commit, so writers hold the row only briefly.
  CREATE TABLE score_version (version BIGINT NOT NULL);
  INSERT INTO score_version VALUES (0);
  CREATE FUNCTION count_score_change() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    IF current_setting('lockstep.scores_changed', true) IS DISTINCT FROM 'yes' THEN
      PERFORM set_config('lockstep.scores_changed', 'yes', true);
      UPDATE score_version SET version = version + 1;
    END IF;
    RETURN NULL;
  END $$;
  CREATE CONSTRAINT TRIGGER score_changed AFTER INSERT OR UPDATE OR DELETE ON scores INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION count_score_change();

  CREATE TABLE label_queues (
    position BIGSERIAL PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    rubric TEXT NOT NULL,
    reviews_per_session BIGINT NOT NULL,
    created_by TEXT NOT NULL REFERENCES people (id),
    created_at TEXT NOT NULL
  );
  CREATE TABLE label_queue_sessions (
    queue_id TEXT NOT NULL REFERENCES label_queues (id) ON DELETE CASCADE,
    position BIGINT NOT NULL,
    session_id TEXT NOT NULL,
    PRIMARY KEY (queue_id, position),
    EXCLUDE USING hash ((queue_id || ' ' || session_id) WITH =)
  );
  CREATE INDEX label_queue_sessions_by_session ON label_queue_sessions USING hash (session_id);
  CREATE TABLE label_queue_reviews (
    position BIGSERIAL PRIMARY KEY,
    queue_id TEXT NOT NULL REFERENCES label_queues (id) ON DELETE CASCADE,
    session_id TEXT NOT NULL,
    person_id TEXT NOT NULL REFERENCES people (id),
    finished BIGINT NOT NULL,
    EXCLUDE USING hash ((queue_id || ' ' || person_id || ' ' || session_id) WITH =)
  );
  CREATE INDEX label_queue_reviews_by_queue ON label_queue_reviews (queue_id);
  CREATE INDEX label_queue_reviews_by_session ON label_queue_reviews USING hash (session_id);
`;
