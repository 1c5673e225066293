import { tmpdir } from 'node:os';
import { Command } from 'commander';
import { DataFolder, DEFAULT_DATA_DIR } from '../store/data-folder.js';
import { AppError } from '../util/errors.js';
import { databaseUrlFrom, describeUrl } from '../util/service-url.js';

interface Flags {
  databaseUrl?: string;
  dataDir: string;
  workDir: string;
}

async function run(flags: Flags): Promise<void> {
  const databaseUrl = databaseUrlFrom(flags.databaseUrl);
  if (!databaseUrl) throw new AppError('invalid', 'Give --database-url, or set LOCKSTEP_DATABASE_URL.');
  const folder = DataFolder.at(flags.dataDir);
  const { migrateFolder } = await import('../migrate.js');
  const counts = await migrateFolder({ folder, databaseUrl, workDir: flags.workDir });
  const where = describeUrl(databaseUrl);
  if (!counts) return console.log(`${folder.root} has already been copied to ${where}.`);

  for (const { table, target } of counts) {
    if (target > 0) console.log(`${target.toLocaleString('en').padStart(12)}  ${table}`);
  }
  console.log(`\nCopied ${folder.root} to ${where}. Every table has as many rows there as in the folder.`);
  console.log(
    'The folder is unchanged. To use the copy, give the same URL to `lockstep serve --database-url`.',
  );
}

export function migrateCommand(): Command {
  return new Command('migrate')
    .description('copy a data folder into PostgreSQL, or resume a copy that was cut short')
    .option('--database-url <url>', 'a new, empty database (or LOCKSTEP_DATABASE_URL)')
    .option('--data-dir <folder>', 'the folder to copy, which no server may be using', DEFAULT_DATA_DIR)
    .option('--work-dir <folder>', "where to keep a working copy of the folder's databases", tmpdir())
    .action(run);
}
