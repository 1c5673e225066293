import type { Migration } from '../database.js';

/** A comment's labels, as scores on the session that its run replays. This is part of a migration: never edit it. */
const copyLabels = (where: string) => `
  INSERT INTO scores (id, session_id, name, kind, label, source, author_id, comment_id, created_at)
  SELECT c.id || '-' || l.key, r.source_session_id, 'label', 'label', l.value, 'comment', c.author_id, c.id, c.created_at
  FROM comments c JOIN runs r ON r.id = c.run_id, json_each(c.content, '$.labels') l WHERE ${where};`;

export const scoreMigrations: Migration[] = [
  `
  -- Ids are not foreign keys: a score can arrive before its telemetry, and outlives it.
  -- "kind" is the type of the value. A boolean has both a number and a label, so that either can find it.
  CREATE TABLE scores (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    session_id TEXT,
    trace_id TEXT,
    span_id TEXT,
    response_id TEXT,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    number REAL,
    label TEXT,
    source TEXT NOT NULL,
    author_id TEXT REFERENCES people (id),
    comment_id TEXT REFERENCES comments (id) ON DELETE CASCADE,
    created_at TEXT NOT NULL,
    comment TEXT
  );
  CREATE INDEX scores_by_session ON scores (session_id) WHERE session_id IS NOT NULL;
  CREATE INDEX scores_by_trace ON scores (trace_id) WHERE trace_id IS NOT NULL;
  CREATE INDEX scores_by_response ON scores (response_id) WHERE response_id IS NOT NULL;
  CREATE INDEX scores_by_comment ON scores (comment_id) WHERE comment_id IS NOT NULL;
  CREATE INDEX scores_by_value ON scores (name, label, number);

  -- Counts the changes, so that totals under a score filter can be cached.
  CREATE TABLE score_version (version INTEGER NOT NULL);
  INSERT INTO score_version VALUES (0);
  CREATE TRIGGER score_added AFTER INSERT ON scores BEGIN UPDATE score_version SET version = version + 1; END;
  CREATE TRIGGER score_changed AFTER UPDATE ON scores BEGIN UPDATE score_version SET version = version + 1; END;
  CREATE TRIGGER score_deleted AFTER DELETE ON scores BEGIN UPDATE score_version SET version = version + 1; END;

  ${copyLabels('TRUE')}
  CREATE TRIGGER comment_labelled AFTER INSERT ON comments BEGIN ${copyLabels('c.id = new.id')} END;
  CREATE TRIGGER comment_relabelled AFTER UPDATE OF content ON comments BEGIN
    DELETE FROM scores WHERE comment_id = new.id;
    ${copyLabels('c.id = new.id')}
  END;

  CREATE TABLE label_queues (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    rubric TEXT NOT NULL,
    reviews_per_session INTEGER NOT NULL,
    created_by TEXT NOT NULL REFERENCES people (id),
    created_at TEXT NOT NULL
  );
  CREATE TABLE label_queue_sessions (
    queue_id TEXT NOT NULL REFERENCES label_queues (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    session_id TEXT NOT NULL,
    PRIMARY KEY (queue_id, position),
    UNIQUE (queue_id, session_id)
  ) WITHOUT ROWID;
  -- A session that a person finished or skipped. "position" rises with each, so that skipped sessions come round in order.
  CREATE TABLE label_queue_reviews (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    queue_id TEXT NOT NULL REFERENCES label_queues (id) ON DELETE CASCADE,
    session_id TEXT NOT NULL,
    person_id TEXT NOT NULL REFERENCES people (id),
    finished INTEGER NOT NULL,
    UNIQUE (queue_id, session_id, person_id)
  );
  `,
  // The comment store copies the labels itself.
  'DROP TRIGGER comment_labelled; DROP TRIGGER comment_relabelled;',
];
