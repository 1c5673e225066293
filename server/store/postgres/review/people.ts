export const ACCESS = `
  CREATE TABLE people (id TEXT PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL, token_hash TEXT UNIQUE);
  INSERT INTO people (id, kind, name) VALUES ('owner', 'owner', 'Owner');

  CREATE TABLE links (
    id TEXT PRIMARY KEY,
    run_id TEXT REFERENCES runs (id) ON DELETE CASCADE,
    experiment_id TEXT REFERENCES experiments (id) ON DELETE CASCADE,
    role TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    created_by TEXT REFERENCES people (id),
    created_at TEXT NOT NULL,
    expires_at TEXT,
    revoked_at TEXT,
    rowid BIGSERIAL,
    CHECK ((run_id IS NULL) <> (experiment_id IS NULL))
  );
  CREATE INDEX links_by_run ON links (run_id);
  CREATE INDEX links_by_experiment ON links (experiment_id);
  CREATE INDEX links_by_expiry ON links (expires_at);
  CREATE TABLE grants (
    link_id TEXT NOT NULL REFERENCES links (id) ON DELETE CASCADE,
    person_id TEXT NOT NULL REFERENCES people (id),
    joined_at TEXT NOT NULL,
    rowid BIGSERIAL,
    PRIMARY KEY (link_id, person_id)
  );
  CREATE INDEX grants_by_person ON grants (person_id);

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
    expires_at TEXT,
    rowid BIGSERIAL
  );
  CREATE INDEX credentials_by_person ON credentials (person_id);
  CREATE INDEX credentials_by_expiry ON credentials (expires_at);
  CREATE TABLE invites (
    id TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    created_by TEXT NOT NULL REFERENCES people (id),
    created_at TEXT NOT NULL,
    expires_at TEXT NOT NULL,
    rowid BIGSERIAL
  );
  CREATE TABLE password_resets (
    person_id TEXT PRIMARY KEY REFERENCES people (id),
    token_hash TEXT NOT NULL UNIQUE,
    created_by TEXT NOT NULL REFERENCES people (id),
    expires_at TEXT NOT NULL
  );
  CREATE TABLE creators (made_id TEXT PRIMARY KEY, person_id TEXT NOT NULL REFERENCES people (id));
  CREATE TABLE audit_log (
    id BIGSERIAL PRIMARY KEY,
    at TEXT NOT NULL,
    person_id TEXT NOT NULL REFERENCES people (id),
    key_name TEXT,
    action TEXT NOT NULL,
    request TEXT NOT NULL,
    detail TEXT NOT NULL
  );
`;
