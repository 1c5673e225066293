import type { PostgresMigration } from '../migrate.js';

const TABLES = `
  -- search-engine.ts describes "words". Compressing them would slow both ingest and the test of a phrase.
  CREATE TABLE search_documents (
    session BIGINT NOT NULL,
    owner BIGINT NOT NULL,
    piece BIGINT NOT NULL,
    hash BIGINT,
    kind SMALLINT NOT NULL,
    words TEXT COLLATE "C" NOT NULL
  ) WITH (toast_tuple_target = 8160);
  CREATE INDEX search_documents_by_owner ON search_documents (session, kind, owner, piece);

  -- Its cost keeps the planner from calling it for every row, and its language from being inlined without that cost.
  CREATE FUNCTION search_lexemes(words TEXT) RETURNS tsvector LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 10000
    AS $$ BEGIN RETURN array_to_tsvector(string_to_array(words, ' ')); END $$;
  -- Every search reads the whole list of pending entries, so it is kept short.
  CREATE INDEX search_documents_by_word ON search_documents USING gin (search_lexemes(words))
    WITH (gin_pending_list_limit = 2048);

  CREATE TABLE session_terms (
    session BIGINT PRIMARY KEY,
    sample_rank BIGINT NOT NULL,
    keys INTEGER[] NOT NULL,
    terms BYTEA NOT NULL
  ) WITH (toast_tuple_target = 8160);
  CREATE INDEX session_terms_by_rank ON session_terms (sample_rank);
  CREATE INDEX session_terms_by_key ON session_terms USING gin (keys) WITH (gin_pending_list_limit = 256);

  -- A plain array, so that pgvector can be added or removed at any time.
  CREATE TABLE session_vectors (session BIGINT PRIMARY KEY, model TEXT COLLATE "C" NOT NULL, vector REAL[] NOT NULL);

  CREATE TABLE hours (
    hour BIGINT PRIMARY KEY,
    version BIGINT NOT NULL,
    changed_ms BIGINT NOT NULL,
    is_summed BIGINT NOT NULL
  );
  CREATE INDEX hours_to_sum ON hours (hour) WHERE is_summed = 0;
  CREATE TABLE hour_sums (hour BIGINT PRIMARY KEY, labels TEXT NOT NULL, calls TEXT NOT NULL);

  -- The server may lack pgvector, and the user may lack the right to add it.
  DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS vector; EXCEPTION WHEN OTHERS THEN NULL; END $$;
`;

export const searchMigrations: PostgresMigration[] = [TABLES];
