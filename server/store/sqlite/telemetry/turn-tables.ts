/** Stored turns. Sessions from earlier releases have none until they are derived again. */
export const TURN_TABLES = `
  -- JSON; see Assembly in sql/telemetry/sessions.ts.
  ALTER TABLE sessions ADD COLUMN assembly TEXT;

  -- See sql/telemetry/fragments.ts.
  ALTER TABLE fragments ADD COLUMN size INTEGER;
  ALTER TABLE fragments ADD COLUMN head TEXT;
  ALTER TABLE fragments ADD COLUMN parts TEXT;
  CREATE TABLE fragment_parts (id INTEGER PRIMARY KEY, setups INTEGER NOT NULL, body BLOB NOT NULL);

  CREATE TABLE turns (
    session INTEGER NOT NULL,
    position INTEGER NOT NULL,
    traces TEXT NOT NULL,
    plan TEXT NOT NULL,
    pieces TEXT NOT NULL,
    failed INTEGER NOT NULL,
    PRIMARY KEY (session, position)
  ) WITHOUT ROWID;

  -- See sql/telemetry/long-sessions.ts.
  CREATE TABLE fragment_times (
    session INTEGER NOT NULL,
    last_ms INTEGER NOT NULL,
    trace INTEGER NOT NULL,
    first_ms INTEGER NOT NULL,
    size INTEGER NOT NULL,
    PRIMARY KEY (session, last_ms, trace)
  ) WITHOUT ROWID;
  CREATE TABLE session_checkpoints (
    session INTEGER NOT NULL,
    position INTEGER NOT NULL,
    until_ms INTEGER NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (session, position)
  );
  CREATE TABLE session_facts (
    session INTEGER NOT NULL,
    fact TEXT NOT NULL,
    traces INTEGER NOT NULL,
    asked_ms INTEGER,
    PRIMARY KEY (session, fact)
  ) WITHOUT ROWID;
`;
