import type { Migration } from '../database.js';

export const noteMigrations: Migration[] = [];
