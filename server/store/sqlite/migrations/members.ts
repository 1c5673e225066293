import type { Migration } from '../database.js';

export const memberMigrations: Migration[] = [
  `
  CREATE TABLE members (
    person_id TEXT PRIMARY KEY REFERENCES people (id),
    email TEXT NOT NULL UNIQUE,
    role TEXT,
    password_hash TEXT,
    oidc_subject TEXT UNIQUE,
    joined_at TEXT NOT NULL
  );

  CREATE TABLE credentials (
    id TEXT PRIMARY KEY,
    person_id TEXT NOT NULL REFERENCES people (id),
    token_hash TEXT NOT NULL UNIQUE,
    owner_token_hash TEXT,
    name TEXT,
    scope TEXT,
    created_at TEXT NOT NULL,
    expires_at TEXT
  );
  CREATE INDEX credentials_by_person ON credentials (person_id);
  CREATE INDEX credentials_by_expiry ON credentials (expires_at);

  CREATE TABLE invites (
    id TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    created_by TEXT NOT NULL REFERENCES people (id),
    created_at TEXT NOT NULL,
    expires_at TEXT NOT NULL
  );

  CREATE TABLE password_resets (
    person_id TEXT PRIMARY KEY REFERENCES people (id),
    token_hash TEXT NOT NULL UNIQUE,
    created_by TEXT NOT NULL REFERENCES people (id),
    expires_at TEXT NOT NULL
  );

  -- A row outlives its experiment, because the experiment's runs do.
  CREATE TABLE creators (
    made_id TEXT PRIMARY KEY,
    person_id TEXT NOT NULL REFERENCES people (id)
  ) WITHOUT ROWID;
  -- Until now, only the owner could make either.
  INSERT INTO creators SELECT id, 'owner' FROM runs UNION SELECT id, 'owner' FROM experiments;

  CREATE TABLE audit_log (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    person_id TEXT NOT NULL REFERENCES people (id),
    key_name TEXT,
    action TEXT NOT NULL,
    request TEXT NOT NULL,
    detail TEXT NOT NULL
  );
  `,
];
