import type { IngestStatus, Refusal } from '../../src/lib/protocol/ingest.js';
import { method, type Bus } from '../cluster/bus.js';
import { MAX_REFUSALS } from './activity.js';

const STATUS = method<void, IngestStatus>('ingest:status');

const newestFirst = (a: { at: string }, b: { at: string }) => Date.parse(b.at) - Date.parse(a.at);

function combine(own: IngestStatus, others: IngestStatus[]): IngestStatus {
  const all = [own, ...others];
  const refusals = new Map<string, Refusal>();
  for (const { count, at, ...kind } of all.flatMap((it) => it.refusals).sort(newestFirst)) {
    const newest = refusals.get(JSON.stringify(kind)) ?? { ...kind, count: 0, at };
    refusals.set(JSON.stringify(kind), { ...newest, count: newest.count + count });
  }
  return {
    receivers: own.receivers,
    spans: all.reduce((sum, { spans }) => sum + spans, 0),
    logs: all.reduce((sum, { logs }) => sum + logs, 0),
    latest: all.flatMap(({ latest }) => latest ?? []).sort(newestFirst)[0] ?? null,
    refusals: [...refusals.values()].slice(0, MAX_REFUSALS),
    imports: all.flatMap(({ imports }) => imports),
  };
}

/** Offers this node's status to the others. Returns a function that reads that of all the nodes that answer. */
export function shareStatus(bus: Bus, own: () => IngestStatus): () => Promise<IngestStatus> {
  bus.answer(STATUS, own);
  return async () => {
    const others = await bus.gather(STATUS, undefined);
    return combine(own(), others);
  };
}
