export const RUNS = `
  CREATE TABLE configs (
    position BIGSERIAL PRIMARY KEY,
    id TEXT NOT NULL,
    body TEXT NOT NULL,
    EXCLUDE USING hash (id WITH =)
  );
  CREATE TABLE runs (
    position BIGSERIAL PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    source_session_id TEXT NOT NULL,
    experiment_id TEXT,
    parent_run_id TEXT,
    unsettled BIGINT NOT NULL,
    summary TEXT NOT NULL,
    head TEXT NOT NULL
  );
  CREATE INDEX runs_by_source ON runs USING hash (source_session_id);
  CREATE INDEX runs_by_experiment ON runs (experiment_id) WHERE experiment_id IS NOT NULL;
  CREATE INDEX runs_by_parent ON runs (parent_run_id) WHERE parent_run_id IS NOT NULL;
  CREATE INDEX unsettled_runs ON runs (position) WHERE unsettled = 1;
  CREATE TABLE run_inputs (
    run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    body TEXT NOT NULL
  );
  CREATE TABLE run_sessions (
    session_id TEXT NOT NULL,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    EXCLUDE USING hash ((run_id || ' ' || session_id) WITH =)
  );
  CREATE INDEX run_sessions_by_run ON run_sessions (run_id);
  CREATE INDEX run_sessions_by_session ON run_sessions USING hash (session_id);
  CREATE TABLE run_lines (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    turn BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run_id, turn)
  );
  CREATE TABLE attempts (
    position BIGSERIAL PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    arm TEXT NOT NULL,
    turn BIGINT NOT NULL,
    attempt BIGINT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (run_id, arm, turn, attempt)
  );
  CREATE TABLE provider_requests (
    position BIGSERIAL PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    arm TEXT NOT NULL,
    turn BIGINT NOT NULL,
    attempt BIGINT NOT NULL,
    root TEXT NOT NULL,
    depth BIGINT NOT NULL
  );
  CREATE INDEX provider_requests_by_attempt ON provider_requests (run_id, arm, turn, attempt);
  CREATE TABLE request_chunks (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    hash TEXT NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (run_id, hash)
  );
  CREATE TABLE note_updates (
    id BIGSERIAL PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    bytes BYTEA NOT NULL
  );
  CREATE INDEX note_updates_by_run ON note_updates (run_id);
`;

export const EXPERIMENTS = `
  CREATE TABLE experiments (
    position BIGSERIAL PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL,
    body TEXT NOT NULL,
    dataset_id TEXT,
    dataset_version BIGINT
  );
  CREATE INDEX experiments_by_dataset ON experiments (dataset_id, dataset_version);
  CREATE TABLE trials (
    experiment_id TEXT NOT NULL REFERENCES experiments (id) ON DELETE CASCADE,
    position BIGINT NOT NULL,
    body TEXT NOT NULL,
    session_id TEXT,
    case_id TEXT,
    in_progress BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (experiment_id, position)
  );
  CREATE INDEX trials_by_session ON trials USING hash (session_id);
  CREATE INDEX trials_by_case ON trials USING hash (case_id);
  CREATE INDEX trials_in_progress ON trials (experiment_id) WHERE in_progress = 1;
  CREATE TABLE judge_preferences (
    experiment_id TEXT NOT NULL REFERENCES experiments (id) ON DELETE CASCADE,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    arm TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    score DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (experiment_id, run_id, arm)
  );
  CREATE INDEX judge_preferences_by_run ON judge_preferences (run_id);
  CREATE TABLE experiment_note_updates (
    id BIGSERIAL PRIMARY KEY,
    experiment_id TEXT NOT NULL REFERENCES experiments (id) ON DELETE CASCADE,
    bytes BYTEA NOT NULL
  );
  CREATE INDEX experiment_note_updates_by_experiment ON experiment_note_updates (experiment_id);
`;

export const ANALYSIS = `
  CREATE TABLE session_analyses (
    position BIGSERIAL PRIMARY KEY,
    session_id TEXT NOT NULL,
    run_id TEXT REFERENCES runs (id) ON DELETE CASCADE,
    body TEXT NOT NULL,
    EXCLUDE USING hash (session_id WITH =)
  );
  CREATE INDEX session_analyses_by_run ON session_analyses (run_id);
  CREATE TABLE comparison_analyses (
    run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    body TEXT NOT NULL
  );
  CREATE TABLE analysis_jobs (
    position BIGSERIAL PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    created_at TEXT NOT NULL
  );
  CREATE TABLE analysis_job_items (
    position BIGSERIAL PRIMARY KEY,
    job_id TEXT NOT NULL REFERENCES analysis_jobs (id) ON DELETE CASCADE,
    session_id TEXT NOT NULL,
    status TEXT NOT NULL,
    error TEXT,
    outcome TEXT,
    finding_count BIGINT,
    EXCLUDE USING hash ((job_id || ' ' || session_id) WITH =)
  );
  CREATE INDEX analysis_job_items_by_status ON analysis_job_items (job_id, status);
  CREATE INDEX analysis_job_items_by_session ON analysis_job_items USING hash (session_id);
`;
