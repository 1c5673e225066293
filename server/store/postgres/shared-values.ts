import { randomUUID } from 'node:crypto';
import type { Settings } from '../../../src/lib/protocol/settings.js';
import type { StoredValue, ValueStore } from '../../cluster/shared-values.js';
import { SETTINGS_VALUE, storedSettings } from '../../settings/shared-settings.js';
import { hashToken } from '../../util/tokens.js';
import type { DataFolder } from '../data-folder.js';
import type { Sql } from '../sql/sql.js';

export const OWNER_TOKEN = 'owner-token';
export const ID_SECRET = 'redaction-secret';

export function valueStore(sql: Sql): ValueStore {
  return {
    versions: () => sql.all<Omit<StoredValue, 'value'>>('SELECT name, version FROM shared_values'),
    get: (names) => sql.all<StoredValue>('SELECT * FROM shared_values WHERE name IN ?', names),
    update: (name, change) =>
      sql.transaction(async (tx) => {
        await tx.lock([`value:${name}`]);
        const before = await tx.value<string>('SELECT value FROM shared_values WHERE name = ?', name);
        const value = change(before);
        const replace = '(name) DO UPDATE SET value = excluded.value, version = shared_values.version + 1';
        if (value !== before)
          await tx.insert('shared_values (name, value, version)', [[name, value, 1]], replace);
        return value;
      }),
  };
}

/** Names this deployment among those that share a Redis. A copy of the database under another name is another one. */
export async function deploymentOf(sql: Sql): Promise<string> {
  const id = await valueStore(sql).update('deployment', (stored) => stored ?? randomUUID());
  return hashToken(`${id} ${await sql.value<string>('SELECT current_database()::text')}`).slice(0, 16);
}

/** Stores a data folder's settings, its owner's token and its redaction secret. It only reads the folder. */
export async function copyFolderSettings(folder: DataFolder, settings: Settings, sql: Sql): Promise<void> {
  const values = {
    [SETTINGS_VALUE]: storedSettings(settings),
    [OWNER_TOKEN]: folder.knownToken(),
    [ID_SECRET]: folder.knownIdSecret(),
  };
  for (const [name, value] of Object.entries(values))
    if (value) await valueStore(sql).update(name, () => value);
}
