#!/usr/bin/env node
import { Command } from 'commander';
import { AppError } from '../util/errors.js';
import { VERSION } from '../util/package.js';
import { backupCommand } from './backup.js';
import { compareCommand } from './compare.js';
import { exportCommand } from './export.js';
import { importCommand } from './import.js';
import { migrateCommand } from './migrate.js';
import { serveCommand } from './serve.js';

const program = new Command('lockstep')
  .description('A self-hosted, real-time collaborative debugger for AI agents')
  .version(VERSION)
  .addCommand(serveCommand())
  .addCommand(importCommand())
  .addCommand(compareCommand())
  .addCommand(exportCommand())
  .addCommand(backupCommand())
  .addCommand(migrateCommand());

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof AppError)) throw error;
  console.error(`lockstep: ${error.message}`);
  process.exitCode = 1;
}
