import type { Migration } from '../database.js';

export const reviewMigrations: Migration[] = [];
