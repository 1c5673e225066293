import type { ServerOptions } from 'socket.io';
import { agentSettings } from './agents/registry.js';
import type { Bus } from './cluster/bus.js';
import { LocalBus } from './cluster/local-bus.js';
import { localLocks, type Exclusively } from './cluster/locks.js';
import { SharedValues } from './cluster/shared-values.js';
import { watchForUnheardNodes } from './cluster/unheard-nodes.js';
import { localWrongTries, type WrongTries } from './cluster/wrong-tries.js';
import type { FoundationOptions, Owned } from './foundation.js';
import { SettingsFile, settingsSchema, type SettingsStore } from './settings/settings-store.js';
import { SharedSettings } from './settings/shared-settings.js';
import { deploymentOf, ID_SECRET, OWNER_TOKEN, valueStore } from './store/postgres/shared-values.js';
import type { Sql } from './store/sql/sql.js';
import { newToken } from './util/tokens.js';

/** What the nodes have in common besides the stores. One node with SQLite has it all in its memory and its folder. */
export interface Cluster {
  bus: Bus;
  socketAdapter?: ServerOptions['adapter'];
  settings: SettingsStore;
  exclusively: Exclusively;
  wrongTries: WrongTries;
  ownerToken(): string;
  /** The key with which redacted ids are hashed. */
  idSecret: string;
}

async function openAlone(
  { folder, token = folder.ownerToken() }: FoundationOptions,
  owned: Owned,
): Promise<Cluster> {
  return {
    bus: new LocalBus(),
    settings: owned(await SettingsFile.open(folder.settings, agentSettings)),
    exclusively: localLocks(),
    wrongTries: localWrongTries(),
    ownerToken: () => token,
    idSecret: folder.idSecret(),
  };
}

async function joinNodes(url: string, sql: Sql, owned: Owned) {
  const { RedisBus } = await import('./cluster/redis-bus.js');
  const { socketAdapter } = await import('./cluster/socket-adapter.js');
  const { relayThroughDatabase } = await import('./cluster/outage-relay.js');
  const { countClaims } = await import('./store/postgres/locks.js');
  const bus = owned(await RedisBus.open({ url, namespace: await deploymentOf(sql) }));
  const values = owned(new SharedValues(valueStore(sql), bus));
  owned(relayThroughDatabase(bus, valueStore(sql), values));
  owned(watchForUnheardNodes(bus, () => countClaims(sql)));
  return { bus, values, socketAdapter: socketAdapter(bus) };
}

function withoutRedis(sql: Sql, owned: Owned) {
  const bus = new LocalBus();
  return { bus, values: owned(new SharedValues(valueStore(sql), bus)) };
}

export async function openCluster(options: FoundationOptions, sql: Sql, owned: Owned): Promise<Cluster> {
  const { folder, databaseUrl, redisUrl } = options;
  if (!databaseUrl) return openAlone(options, owned);
  const { claimDatabase, postgresLocks } = await import('./store/postgres/locks.js');
  const { postgresWrongTries } = await import('./store/postgres/wrong-tries.js');
  owned({ close: await claimDatabase(databaseUrl, Boolean(redisUrl)) });
  const { values, ...nodes } = redisUrl ? await joinNodes(redisUrl, sql, owned) : withoutRedis(sql, owned);

  const givenToken = options.token ?? (process.env.LOCKSTEP_TOKEN || undefined);
  await values.update(OWNER_TOKEN, (stored) => givenToken ?? stored ?? folder.knownToken() ?? newToken());
  await values.update(ID_SECRET, (stored) => stored ?? folder.knownIdSecret() ?? newToken());
  // Commands that are run beside a node look for the token in its folder.
  if (!givenToken) folder.keepToken(values.get(OWNER_TOKEN)!);
  const schema = settingsSchema(agentSettings);
  return {
    ...nodes,
    settings: owned(await SharedSettings.open({ values, path: folder.settings, schema })),
    exclusively: owned(postgresLocks(databaseUrl)).exclusively,
    wrongTries: postgresWrongTries(sql),
    ownerToken: () => values.get(OWNER_TOKEN)!,
    idSecret: values.get(ID_SECRET)!,
  };
}
