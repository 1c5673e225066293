import { readFileSync } from 'node:fs';
import type { Exchange } from '../../server/replay/drift-rules.js';
import { publicPath } from './public-data.js';

/** Each user message after the first, with the reply before it and all that was said before that. */
function exchangesOf({ traj }) {
  const exchanges: Omit<Exchange, 'originalReply'>[] = [];
  let [earlier, reply] = ['', ''];
  for (const { role, content } of traj) {
    if (role === 'assistant' && content) reply += `${content}\n\n`;
    if (role !== 'user') continue;
    const message = content.replace('###STOP###', '').trim();
    if (earlier && message) exchanges.push({ message, reply, earlier });
    [earlier, reply] = [`${earlier}\n${reply}\n${content}`, ''];
  }
  return exchanges;
}

const runs = readFileSync(publicPath('data/tau-bench-airline/trajectories.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line))
  .map((run) => ({ task: run.task_id, trial: run.trial, exchanges: exchangesOf(run) }));

/**
 * One run's message with its own reply and a partner run's reply at the same turn, both ways round. In `genuine`
 * the message follows its own reply, and the partner's stands in as the original; in `crossed` they swap.
 */
export function driftPairs(firstTask: number, taskCount: number, partner: 'same task' | 'another task') {
  const half = runs.filter(({ task }) => task >= firstTask && task < firstTask + taskCount);
  const isPartner = (a, b) =>
    partner === 'same task'
      ? a.task === b.task && a.trial !== b.trial
      : b.task - firstTask === (a.task - firstTask + 1) % taskCount && a.trial === b.trial;
  return half.flatMap((own) =>
    half
      .filter((other) => isPartner(own, other))
      .flatMap((other) =>
        own.exchanges.slice(0, other.exchanges.length).map((exchange, turn) => ({
          genuine: { ...exchange, originalReply: other.exchanges[turn].reply },
          crossed: { ...other.exchanges[turn], message: exchange.message, originalReply: exchange.reply },
        })),
      ),
  );
}
