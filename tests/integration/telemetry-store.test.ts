import { afterAll, afterEach, beforeAll } from 'vitest';
import { ScratchStore } from '../support/telemetry-store.js';
import { figureContract } from './store-contract/figures.js';
import { queryContract } from './store-contract/queries.js';
import { recordContract } from './store-contract/records.js';
import { upkeepContract } from './store-contract/upkeep.js';

const sqlite = new ScratchStore();

beforeAll(() => sqlite.reopen());
afterAll(() => sqlite.dispose());
afterEach(async () => {
  await sqlite.store.reset();
  sqlite.configure({});
  for (const { id } of await sqlite.store.sets()) await sqlite.store.deleteSet(id);
});

recordContract(sqlite);
queryContract(sqlite);
figureContract(sqlite);
upkeepContract(sqlite);
