import { resolve } from 'node:path';
import { Command } from 'commander';
import { connect, withConnectionOptions, type ConnectionOptions } from './connection.js';

const datedName = () => `lockstep-backup-${new Date().toISOString().slice(0, 19).replaceAll(':', '')}`;

export function backupCommand(): Command {
  const command = new Command('backup')
    .description('copy the data folder, consistently, while the server runs')
    .argument('[folder]', "a new or empty folder on the server's machine; by default lockstep-backup-<time>");
  return withConnectionOptions(command).action(
    async (folder: string | undefined, options: ConnectionOptions) => {
      const target = { path: resolve(folder ?? datedName()) };
      const { path } = await connect(options).json<{ path: string }>('POST', '/api/backup', target);
      console.log(`Backed up to ${path}\nTo use it, give that folder to \`lockstep serve --data-dir\`.`);
    },
  );
}
