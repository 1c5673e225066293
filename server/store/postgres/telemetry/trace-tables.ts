/** The same tables as in SQLite, whose migration explains them. */
export const TRACE_TABLES = `
  ALTER TABLE traces
    ADD COLUMN read_with BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN segment_count BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN thread_place TEXT COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN is_repeat BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN open_end TEXT COLLATE "C",
    ADD COLUMN claimed TEXT COLLATE "C",
    ADD COLUMN follows TEXT COLLATE "C";
  DROP INDEX traces_by_thread;
  CREATE INDEX traces_by_thread ON traces (thread, thread_place) WHERE thread IS NOT NULL;
  CREATE INDEX traces_by_open_end ON traces (thread, open_end, thread_place) WHERE open_end IS NOT NULL;
  CREATE INDEX traces_by_claim ON traces (thread, claimed, thread_place) WHERE claimed IS NOT NULL;

  CREATE TABLE trace_segments (
    trace BIGINT NOT NULL,
    segment BIGINT NOT NULL,
    steps TEXT NOT NULL,
    texts TEXT NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (trace, segment)
  );

  CREATE TABLE segment_keys (
    trace BIGINT NOT NULL,
    hash BIGINT NOT NULL,
    segment BIGINT NOT NULL,
    PRIMARY KEY (trace, hash)
  );
  CREATE INDEX segment_keys_by_segment ON segment_keys (trace, segment);
`;
