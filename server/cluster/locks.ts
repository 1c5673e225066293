import pLimit, { type LimitFunction } from 'p-limit';

/** Runs `work` while no other work runs under the same name, on any node. Names come from a small fixed set. */
export type Exclusively = <Result>(name: string, work: () => Promise<Result>) => Promise<Result>;

export function localLocks(): Exclusively {
  const queues = new Map<string, LimitFunction>();
  return (name, work) => {
    const queue = queues.get(name) ?? pLimit(1);
    queues.set(name, queue);
    return queue(work);
  };
}
