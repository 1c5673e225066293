import type { Schema } from '../database.js';
import { TRACE_TABLES } from './trace-tables.js';
import { TURN_TABLES } from './turn-tables.js';
import { searchMigrations } from './search-tables.js';

/** What was received, and what the user made. Nothing here can be rebuilt. */
const RECORDS = `
  -- Long text, stored once however many rows use it. The body is a BLOB of UTF-16 if it is not valid Unicode.
  CREATE TABLE texts (id INTEGER PRIMARY KEY, hash TEXT NOT NULL UNIQUE, uses INTEGER NOT NULL, body NOT NULL);

  CREATE TABLE traces (
    id INTEGER PRIMARY KEY,
    trace_id TEXT NOT NULL UNIQUE,
    -- The remaining columns are derived.
    name TEXT NOT NULL DEFAULT '',
    service_name TEXT,
    start_time_unix_nano TEXT NOT NULL DEFAULT '0',
    end_time_unix_nano TEXT NOT NULL DEFAULT '0',
    start_ms REAL NOT NULL DEFAULT 0,
    span_count INTEGER NOT NULL DEFAULT 0,
    error_count INTEGER NOT NULL DEFAULT 0,
    -- For calls that name no session: what joins them to others, and the session that this gave.
    thread TEXT,
    link TEXT,
    inferred_session_id TEXT
  );
  CREATE INDEX traces_by_start ON traces (start_ms);
  CREATE INDEX traces_by_thread ON traces (thread) WHERE thread IS NOT NULL;

  -- "origin" is the text that holds the resource and scope; packing.ts describes "packed".
  -- "role" and "session_id" are derived.
  CREATE TABLE spans (
    trace INTEGER NOT NULL,
    span_id TEXT NOT NULL,
    parent_span_id TEXT,
    name NOT NULL,
    start_time_unix_nano TEXT NOT NULL,
    end_time_unix_nano TEXT NOT NULL,
    status_code INTEGER NOT NULL,
    role TEXT NOT NULL,
    session_id TEXT,
    origin INTEGER NOT NULL,
    packed TEXT NOT NULL,
    PRIMARY KEY (trace, span_id)
  ) WITHOUT ROWID;

  -- Ids give the order of arrival. "trace" and "session_id" are derived.
  CREATE TABLE logs (
    id INTEGER PRIMARY KEY,
    trace INTEGER,
    session_id TEXT,
    time_ms REAL NOT NULL,
    fingerprint TEXT NOT NULL,
    origin INTEGER NOT NULL,
    packed TEXT NOT NULL,
    UNIQUE (time_ms, fingerprint)
  );
  CREATE INDEX logs_by_trace ON logs (trace);

  CREATE TABLE replay_sessions (session_id TEXT PRIMARY KEY) WITHOUT ROWID;

  CREATE TABLE session_sets (id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE);
  CREATE TABLE set_members (
    set_id TEXT NOT NULL REFERENCES session_sets ON DELETE CASCADE,
    session_id TEXT NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (set_id, session_id)
  ) WITHOUT ROWID;
  CREATE INDEX set_members_by_session ON set_members (session_id);

  CREATE TABLE state (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
`;

/** What is derived from the records. */
const DERIVED = `
  CREATE TABLE sessions (
    id INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL UNIQUE,
    replay INTEGER NOT NULL,
    start_ms REAL NOT NULL,
    end_ms REAL NOT NULL,
    duration_ms REAL,
    turn_count INTEGER NOT NULL,
    tool_call_count INTEGER NOT NULL,
    error_count INTEGER NOT NULL,
    total_tokens INTEGER,
    estimated_cost REAL,
    -- JSON: the values it can be filtered by, its model calls, and its row in the list.
    labels TEXT NOT NULL,
    calls TEXT NOT NULL,
    summary TEXT NOT NULL
  );
  CREATE INDEX sessions_by_start ON sessions (start_ms);
  CREATE INDEX failed_sessions_by_start ON sessions (start_ms) WHERE error_count > 0;
  CREATE INDEX sessions_by_duration ON sessions (duration_ms);
  CREATE INDEX sessions_by_turns ON sessions (turn_count);
  CREATE INDEX sessions_by_tools ON sessions (tool_call_count);
  CREATE INDEX sessions_by_errors ON sessions (error_count);
  CREATE INDEX sessions_by_tokens ON sessions (total_tokens);
  CREATE INDEX sessions_by_cost ON sessions (estimated_cost);

  CREATE TABLE session_labels (
    kind TEXT NOT NULL,
    value TEXT NOT NULL,
    session INTEGER NOT NULL,
    PRIMARY KEY (kind, value, session)
  ) WITHOUT ROWID;

  -- Counts the changes to the sessions that start in each hour, so that totals can be cached.
  CREATE TABLE hours (hour INTEGER PRIMARY KEY, version INTEGER NOT NULL);

  -- What one trace adds to one session. "setups" is a text; "body" is deflated JSON.
  CREATE TABLE fragments (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    trace INTEGER NOT NULL,
    setups INTEGER NOT NULL,
    body BLOB NOT NULL,
    UNIQUE (session, trace)
  );
  CREATE INDEX fragments_by_trace ON fragments (trace);

  -- One document a fragment, whose rowid is session << 32 | trace. Neither table keeps the text.
  CREATE VIRTUAL TABLE text_index USING fts5 (words, content = '', contentless_delete = 1, tokenize = 'ascii');
  CREATE VIRTUAL TABLE text_words USING fts5vocab (text_index, instance);
  CREATE VIRTUAL TABLE attribute_index USING fts5 (
    words, content = '', contentless_delete = 1, tokenize = 'ascii', detail = none
  );

  -- For similar sessions; replays have no rows. terms.ts describes "terms", and the index's rowid is the session.
  CREATE TABLE session_terms (session INTEGER PRIMARY KEY, terms BLOB NOT NULL);
  CREATE VIRTUAL TABLE term_index USING fts5 (
    words, content = '', contentless_delete = 1, tokenize = 'ascii', detail = none
  );
  CREATE TABLE session_vectors (session INTEGER PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL);

  -- Every commit adds a small segment. Merging eight at a time, not four, rewrites each word less often.
  INSERT INTO text_index (text_index, rank) VALUES ('automerge', 8);
  INSERT INTO attribute_index (attribute_index, rank) VALUES ('automerge', 8);
  INSERT INTO term_index (term_index, rank) VALUES ('automerge', 8);
`;

/** The traces that were started for an arm's turn, each with the arm's session. */
const REPLAY_TRACES = `
  CREATE TABLE replay_traces (trace_id TEXT PRIMARY KEY, session_id TEXT NOT NULL) WITHOUT ROWID;
`;

/** Derived: how many of a trace's spans have times that an importer made up. */
const UNTIMED_SPANS = 'ALTER TABLE traces ADD COLUMN untimed_spans INTEGER NOT NULL DEFAULT 0';

/**
 * Records are numbered as they arrive, so that retention by size trusts no clock. A trace has the range of its records.
 * Older traces take their ranges from the order of their ids, which is the order in which they began to arrive, and
 * their records stay unnumbered. Older logs without a trace are spread evenly among them.
 */
const ARRIVALS = `
  ALTER TABLE spans ADD COLUMN arrival INTEGER;
  ALTER TABLE logs ADD COLUMN arrival INTEGER;
  ALTER TABLE traces ADD COLUMN first_arrival INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE traces ADD COLUMN last_arrival INTEGER NOT NULL DEFAULT 0;
  UPDATE traces SET first_arrival = total - records + 1, last_arrival = total FROM (
    SELECT id, records, sum(records) OVER (ORDER BY id) AS total
    FROM (SELECT id, span_count + (SELECT count(*) FROM logs WHERE trace = t.id) AS records FROM traces t)
  ) AS counted WHERE counted.id = traces.id;
  INSERT INTO state SELECT 'arrivals', coalesce(max(last_arrival), (SELECT max(id) FROM logs), 0) FROM traces;
  UPDATE logs SET arrival = id * (SELECT value FROM state WHERE name = 'arrivals') / (SELECT max(id) FROM logs)
    WHERE trace IS NULL;
  CREATE INDEX traces_by_arrival ON traces (first_arrival);
  CREATE INDEX loose_logs_by_arrival ON logs (arrival) WHERE trace IS NULL;

  -- The sessions whose start retention has removed.
  CREATE TABLE trimmed_sessions (session_id TEXT PRIMARY KEY, records INTEGER NOT NULL, at TEXT NOT NULL) WITHOUT ROWID;
`;

/** The traces, sessions and logs that could not be derived again, each with the size of the heap that was tried. */
const SET_ASIDE = `
  CREATE TABLE set_aside (kind TEXT, id TEXT, heap_limit INTEGER NOT NULL, PRIMARY KEY (kind, id)) WITHOUT ROWID;
`;

/** The totals are the sums over all rows. counts.ts says why there are several. */
const COUNTS = `
  CREATE TABLE record_counts (
    slot INTEGER PRIMARY KEY,
    spans INTEGER NOT NULL,
    logs INTEGER NOT NULL,
    record_bytes INTEGER NOT NULL,
    text_bytes INTEGER NOT NULL
  );
  INSERT INTO record_counts SELECT 0, value ->> 'spans', value ->> 'logs', 0, 0 FROM state WHERE name = 'counts';
  DELETE FROM state WHERE name = 'counts';
`;

/** The hashes of short texts, whose own "hash" is then only a placeholder. text-keys.ts says why. */
const TEXT_KEYS = 'CREATE TABLE text_keys (hash TEXT PRIMARY KEY, id INTEGER NOT NULL) WITHOUT ROWID';

export const TELEMETRY_SCHEMA: Schema = {
  telemetry: [RECORDS + DERIVED, REPLAY_TRACES, UNTIMED_SPANS, ARRIVALS, SET_ASIDE, COUNTS, TEXT_KEYS],
  traces: [TRACE_TABLES],
  turns: [TURN_TABLES],
  search: searchMigrations,
};
