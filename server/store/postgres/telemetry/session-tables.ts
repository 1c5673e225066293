const SORT_COLUMNS = {
  start: 'start_ms',
  duration: 'duration_ms',
  turns: 'turn_count',
  tools: 'tool_call_count',
  errors: 'error_count',
  tokens: 'total_tokens',
  cost: 'estimated_cost',
};

/** Sessions, with their fragments and turns. The SQLite migrations describe the columns. */
export const SESSION_TABLES = `
  CREATE TABLE sessions (
    id BIGSERIAL PRIMARY KEY,
    session_id TEXT COLLATE "C" NOT NULL,
    replay BIGINT NOT NULL,
    start_ms DOUBLE PRECISION NOT NULL,
    end_ms DOUBLE PRECISION NOT NULL,
    duration_ms DOUBLE PRECISION,
    turn_count BIGINT NOT NULL,
    tool_call_count BIGINT NOT NULL,
    error_count BIGINT NOT NULL,
    -- A sum of counts that senders chose can exceed any integer type.
    total_tokens DOUBLE PRECISION,
    estimated_cost DOUBLE PRECISION,
    labels TEXT NOT NULL,
    calls TEXT NOT NULL,
    summary TEXT NOT NULL,
    assembly TEXT,
    -- Unlike UNIQUE, this takes an id of any length.
    EXCLUDE USING hash (session_id WITH =)
  );
  ${Object.entries(SORT_COLUMNS)
    .map(([name, column]) => `CREATE INDEX sessions_by_${name} ON sessions (${column}, id);`)
    .join('\n')}
  CREATE INDEX failed_sessions_by_start ON sessions (start_ms, id) WHERE error_count > 0;

  CREATE TABLE session_labels (
    kind TEXT COLLATE "C" NOT NULL,
    value TEXT COLLATE "C" NOT NULL,
    session BIGINT NOT NULL,
    PRIMARY KEY (kind, value, session)
  );

  CREATE TABLE fragments (
    id BIGSERIAL PRIMARY KEY,
    session BIGINT NOT NULL,
    trace BIGINT NOT NULL,
    setups BIGINT NOT NULL,
    body BYTEA NOT NULL,
    size BIGINT,
    head TEXT,
    parts TEXT,
    UNIQUE (session, trace)
  );
  CREATE INDEX fragments_by_trace ON fragments (trace);
  CREATE TABLE fragment_parts (id BIGSERIAL PRIMARY KEY, setups BIGINT NOT NULL, body BYTEA NOT NULL);

  CREATE TABLE turns (
    session BIGINT NOT NULL,
    position BIGINT NOT NULL,
    traces TEXT NOT NULL,
    plan TEXT NOT NULL,
    pieces TEXT NOT NULL,
    failed BIGINT NOT NULL,
    PRIMARY KEY (session, position)
  );

  CREATE TABLE fragment_times (
    session BIGINT NOT NULL,
    last_ms BIGINT NOT NULL,
    trace BIGINT NOT NULL,
    first_ms BIGINT NOT NULL,
    size BIGINT NOT NULL,
    PRIMARY KEY (session, last_ms, trace)
  );
  CREATE TABLE session_checkpoints (
    session BIGINT NOT NULL,
    position BIGINT NOT NULL,
    until_ms BIGINT NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (session, position)
  );
  CREATE TABLE session_facts (
    session BIGINT NOT NULL,
    fact TEXT COLLATE "C" NOT NULL,
    traces BIGINT NOT NULL,
    asked_ms BIGINT,
    PRIMARY KEY (session, fact)
  );

  -- These are compressed already.
  ALTER TABLE fragments ALTER body SET STORAGE EXTERNAL;
  ALTER TABLE fragment_parts ALTER body SET STORAGE EXTERNAL;
  ALTER TABLE session_checkpoints ALTER body SET STORAGE EXTERNAL;
`;
