/** What lets a trace and a thread be changed without reading them whole. All of it is derived. */
export const TRACE_TABLES = `
  -- "read_with" stands for the code and the session keys that last read the trace. A short trace has no segments.
  ALTER TABLE traces ADD COLUMN read_with INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE traces ADD COLUMN segment_count INTEGER NOT NULL DEFAULT 0;

  -- The trace's place in its thread; see PlacedLink. "thread_place" is empty if an earlier release placed it.
  -- "open_end" is the history that it ends with, until a later trace extends it.
  ALTER TABLE traces ADD COLUMN thread_place TEXT NOT NULL DEFAULT '';
  ALTER TABLE traces ADD COLUMN is_repeat INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE traces ADD COLUMN open_end TEXT;
  ALTER TABLE traces ADD COLUMN claimed TEXT;
  ALTER TABLE traces ADD COLUMN follows TEXT;
  DROP INDEX traces_by_thread;
  CREATE INDEX traces_by_thread ON traces (thread, thread_place) WHERE thread IS NOT NULL;
  CREATE INDEX traces_by_open_end ON traces (thread, open_end, thread_place) WHERE open_end IS NOT NULL;
  CREATE INDEX traces_by_claim ON traces (thread, claimed, thread_place) WHERE claimed IS NOT NULL;

  -- "steps" is a fingerprint of the segment's steps, and "texts" lists the shared texts that it holds a use of.
  -- "body" is deflated JSON.
  CREATE TABLE trace_segments (
    trace INTEGER NOT NULL,
    segment INTEGER NOT NULL,
    steps TEXT NOT NULL,
    texts TEXT NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (trace, segment)
  );

  -- The first sealed segment that has each key, by the key's hash.
  CREATE TABLE segment_keys (
    trace INTEGER NOT NULL,
    hash INTEGER NOT NULL,
    segment INTEGER NOT NULL,
    PRIMARY KEY (trace, hash)
  ) WITHOUT ROWID;
  CREATE INDEX segment_keys_by_segment ON segment_keys (trace, segment);
`;
