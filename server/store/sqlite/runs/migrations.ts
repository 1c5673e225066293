import type { Migration } from '../database.js';

export const runMigrations: Migration[] = ['CREATE TABLE runs (id TEXT PRIMARY KEY)'];
