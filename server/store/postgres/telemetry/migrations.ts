import type { PostgresSchema } from '../migrate.js';
import { TRACE_TABLES } from './trace-tables.js';
import { SESSION_TABLES } from './session-tables.js';
import { searchMigrations } from './search-tables.js';

/**
 * The same tables as in SQLite, whose migrations explain them. A session id can be too long for a B-tree, so it has hash
 * indexes.
 */
const RECORDS = `
  -- Two nodes may store one text at the same moment. Each keeps its own copy, so that neither waits.
  CREATE TABLE texts (id BIGSERIAL PRIMARY KEY, hash TEXT COLLATE "C" NOT NULL, uses BIGINT NOT NULL, body TEXT NOT NULL);
  CREATE INDEX texts_by_hash ON texts (hash);

  CREATE TABLE traces (
    id BIGSERIAL PRIMARY KEY,
    trace_id TEXT COLLATE "C" NOT NULL UNIQUE,
    name TEXT NOT NULL DEFAULT '',
    service_name TEXT,
    start_time_unix_nano TEXT NOT NULL DEFAULT '0',
    end_time_unix_nano TEXT NOT NULL DEFAULT '0',
    start_ms DOUBLE PRECISION NOT NULL DEFAULT 0,
    span_count BIGINT NOT NULL DEFAULT 0,
    error_count BIGINT NOT NULL DEFAULT 0,
    thread TEXT COLLATE "C",
    link TEXT,
    inferred_session_id TEXT COLLATE "C",
    untimed_spans BIGINT NOT NULL DEFAULT 0,
    first_arrival BIGINT NOT NULL DEFAULT 0,
    last_arrival BIGINT NOT NULL DEFAULT 0
  );
  CREATE INDEX traces_by_start ON traces (start_ms, id);
  CREATE INDEX traces_by_thread ON traces (thread) WHERE thread IS NOT NULL;
  CREATE INDEX traces_by_arrival ON traces (first_arrival);

  CREATE TABLE spans (
    trace BIGINT NOT NULL,
    span_id TEXT COLLATE "C" NOT NULL,
    parent_span_id TEXT COLLATE "C",
    name TEXT NOT NULL,
    start_time_unix_nano TEXT NOT NULL,
    end_time_unix_nano TEXT NOT NULL,
    status_code BIGINT NOT NULL,
    role TEXT NOT NULL,
    session_id TEXT COLLATE "C",
    origin BIGINT NOT NULL,
    packed TEXT NOT NULL,
    arrival BIGINT,
    PRIMARY KEY (trace, span_id)
  );

  CREATE TABLE logs (
    id BIGSERIAL PRIMARY KEY,
    trace BIGINT,
    session_id TEXT COLLATE "C",
    time_ms DOUBLE PRECISION NOT NULL,
    fingerprint TEXT COLLATE "C" NOT NULL,
    origin BIGINT NOT NULL,
    packed TEXT NOT NULL,
    arrival BIGINT,
    UNIQUE (time_ms, fingerprint)
  );
  CREATE INDEX logs_by_trace ON logs (trace);
  CREATE INDEX loose_logs_by_arrival ON logs (arrival) WHERE trace IS NULL;
  CREATE SEQUENCE arrivals_id_seq;

  CREATE TABLE replay_sessions (session_id TEXT COLLATE "C" NOT NULL, EXCLUDE USING hash (session_id WITH =));
  CREATE TABLE replay_traces (trace_id TEXT COLLATE "C" PRIMARY KEY, session_id TEXT COLLATE "C" NOT NULL);

  CREATE TABLE session_sets (id TEXT COLLATE "C" PRIMARY KEY, name TEXT COLLATE "C" NOT NULL UNIQUE);
  CREATE TABLE set_members (
    set_id TEXT COLLATE "C" NOT NULL REFERENCES session_sets ON DELETE CASCADE,
    session_id TEXT COLLATE "C" NOT NULL,
    position BIGINT NOT NULL,
    PRIMARY KEY (set_id, position)
  );
  CREATE INDEX set_members_by_session ON set_members USING hash (session_id);

  CREATE TABLE trimmed_sessions (
    session_id TEXT COLLATE "C" NOT NULL,
    records BIGINT NOT NULL,
    at TEXT NOT NULL,
    EXCLUDE USING hash (session_id WITH =)
  );
  CREATE TABLE set_aside (kind TEXT COLLATE "C" NOT NULL, id TEXT COLLATE "C" NOT NULL, heap_limit BIGINT NOT NULL);
  CREATE TABLE state (name TEXT COLLATE "C" PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE record_counts (
    slot BIGINT PRIMARY KEY,
    spans BIGINT NOT NULL,
    logs BIGINT NOT NULL,
    record_bytes BIGINT NOT NULL,
    text_bytes BIGINT NOT NULL
  );

  -- Its one row names the node that does the background work.
  CREATE TABLE maintenance_lease (id BIGINT PRIMARY KEY, node TEXT NOT NULL, expires TIMESTAMPTZ NOT NULL);
  INSERT INTO maintenance_lease VALUES (1, '', '-infinity');
`;

export const POSTGRES_TELEMETRY_SCHEMA: PostgresSchema = {
  telemetry: [RECORDS],
  traces: [TRACE_TABLES],
  turns: [SESSION_TABLES],
  search: searchMigrations,
};
