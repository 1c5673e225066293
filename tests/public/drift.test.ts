import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { driftByRules } from '../../server/replay/drift-rules.js';
import { publicPath } from '../support/public-data.js';

/** Each user message after the first, with the reply before it and all that was said before that. */
function exchangesOf({ traj }) {
  const exchanges: any[] = [];
  let [earlier, reply] = ['', ''];
  for (const { role, content } of traj) {
    if (role === 'assistant' && content) reply += `${content}\n\n`;
    if (role !== 'user') continue;
    if (earlier && content.trim() !== '###STOP###') exchanges.push({ message: content, reply, earlier });
    [earlier, reply] = [`${earlier}\n${reply}\n${content}`, ''];
  }
  return exchanges;
}

const lines = readFileSync(publicPath('data/tau-bench-airline/trajectories.jsonl'), 'utf8')
  .trim()
  .split('\n');
const runs = lines.map((line) => JSON.parse(line)).map((run) => ({ ...run, exchanges: exchangesOf(run) }));

function rate(name, pairs) {
  const flagged = pairs.filter((pair) => driftByRules(pair)).length;
  console.log(
    `${name}: ${flagged} of ${pairs.length} flagged (${((100 * flagged) / pairs.length).toFixed(1)}%)`,
  );
  return flagged / pairs.length;
}

/** One run's messages after another run's replies at the same turn. */
const crossed = (partners) =>
  runs.flatMap((run) =>
    runs
      .filter((other) => partners(run, other))
      .flatMap((other) =>
        run.exchanges.slice(0, other.exchanges.length).map(({ message, reply }, turn) => ({
          ...other.exchanges[turn],
          message,
          originalReply: reply,
        })),
      ),
  );

test('the drift rules flag crossed pairs far more often than true ones', () => {
  // A true pair checked against itself can never drift. So the rules get a stand-in original that offers
  // options and asks a question, which lets every wording rule fire on the true reply.
  const permissive = '1. This or that?';
  const truePairs = rate(
    'true pairs',
    runs.flatMap((run) => run.exchanges.map((it) => ({ ...it, originalReply: permissive }))),
  );
  const sameTask = rate(
    'another run of the same task',
    crossed((a, b) => a.task_id === b.task_id && a.trial !== b.trial),
  );
  const otherTask = rate(
    'a run of another task',
    crossed((a, b) => b.task_id === (a.task_id + 1) % 50 && a.trial === b.trial),
  );

  expect(truePairs).toBeLessThan(0.04);
  expect(sameTask).toBeGreaterThan(2 * truePairs);
  expect(otherTask).toBeGreaterThan(sameTask);
});
