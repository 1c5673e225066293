import { parseArgs } from 'node:util';
import { fail, tool } from './setup.js';
import { prepareForTests } from './test-setup.js';

const text = (fallback) => ({ type: 'string', default: fallback });
const { values } = parseArgs({
  options: { kills: text('200'), cluster: { type: 'boolean' }, rounds: text('100'), seed: text('1') },
});
if (![values.kills, values.rounds].every((count) => /^[1-9]\d*$/.test(count)) || !/^\d+$/.test(values.seed)) {
  fail('Usage: npm run test:survival -- [--kills 200 | --cluster [--rounds 100]] [--seed 1]');
}

await prepareForTests();
const tests = values.cluster ? ['--project=cluster', 'survival.spec'] : ['--project=survival'];
tool(['playwright', 'test', ...tests], {
  LOCKSTEP_SURVIVAL_KILLS: values.kills,
  LOCKSTEP_SURVIVAL_ROUNDS: values.rounds,
  LOCKSTEP_SURVIVAL_SEED: values.seed,
});
