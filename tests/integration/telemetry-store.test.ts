import { afterAll, afterEach, beforeAll } from 'vitest';
import { ScratchStore } from '../support/telemetry-store.js';
import { figureContract } from './store-contract/figures.js';
import { queryContract } from './store-contract/queries.js';
import { recordContract } from './store-contract/records.js';
import { upkeepContract } from './store-contract/upkeep.js';

const scratch = new ScratchStore();

beforeAll(() => scratch.reopen());
afterAll(() => scratch.dispose());
afterEach(async () => {
  await scratch.store.reset();
  scratch.configure({});
  for (const { id } of await scratch.store.sets()) await scratch.store.deleteSet(id);
});

recordContract(scratch);
queryContract(scratch);
figureContract(scratch);
upkeepContract(scratch);
