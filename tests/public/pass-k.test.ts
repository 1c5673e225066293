import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { resultsOf } from '../../server/experiments/results.js';
import { publicPath } from '../support/public-data.js';

const lines = readFileSync(publicPath('data/tau-bench-airline/trajectories.jsonl'), 'utf8')
  .trim()
  .split('\n');

test("tau-bench's rewards give its published pass^k, and its noise floor", () => {
  const trials: any[] = lines.map((line) => {
    const { task_id, trial, reward } = JSON.parse(line);
    const passed = reward === 1;
    const arm = {
      passed,
      checks: [{ passed }],
      cost: null,
      tokens: null,
      durationMs: null,
      fingerprint: trial,
    };
    return {
      sessionId: `${task_id}`,
      repeat: trial,
      status: 'completed',
      score: 0,
      arms: { control: arm, variant: arm },
    };
  });
  const { passK, noise } = resultsOf(trials, [{ type: 'no_tool_error' }], 'checks');
  expect(passK.control.map((value) => value.toFixed(3))).toEqual(['0.420', '0.273', '0.220', '0.200']);
  expect(noise!.outcomesDiffer).toBeCloseTo(0.29, 2);
});
