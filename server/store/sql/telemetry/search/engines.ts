import { postgresSearch } from '../../../postgres/telemetry/search-engine.js';
import { sqliteSearch } from '../../../sqlite/telemetry/search-engine.js';
import type { Sql } from '../../sql.js';
import type { SearchEngine } from './engine.js';

export const engineOf = (sql: Sql): SearchEngine =>
  sql.dialect === 'sqlite' ? sqliteSearch : postgresSearch;
