import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import type { Cluster } from '../support/cluster.js';
import { SOON } from './victim.js';

export interface Round {
  cluster: Cluster;
  /** The node to kill or freeze. */
  victim: number;
  leaseMs: number;
  /** From 0 to 1: how long the fault lasts. */
  length: number;
}

/** Waits until every lease has been renewed or taken by a node that still runs. */
async function takenOver({ cluster, leaseMs }: Round) {
  // The database has this machine's clock. A renewal that was on its way may have landed just after the fault.
  const limit = Math.round(Date.now() + 1.1 * leaseMs);
  const left = () => cluster.query('SELECT name FROM leases WHERE expires_at < $1', limit);
  await expect.poll(left, SOON).toEqual([]);
}

async function kill(round: Round) {
  await round.cluster.nodes[round.victim].kill('SIGKILL');
  // Either node may take over: the one that stayed, or the new one if it is quick.
  await Promise.all([round.cluster.startNode(round.victim), takenOver(round)]);
}

async function freeze(round: Round) {
  const { child } = round.cluster.nodes[round.victim];
  child.kill('SIGSTOP');
  try {
    // Most freezes outlast the lease, and go on until the interrupted turns have been retried.
    if (round.length > 0.25) await takenOver(round);
    await sleep(round.length * (round.length > 0.25 ? 400 : 4 * round.leaseMs));
  } finally {
    child.kill('SIGCONT');
  }
}

async function without(service: Cluster['redis' | 'postgres'], meanwhile: () => Promise<unknown>) {
  await service.stop();
  await meanwhile().finally(service.start);
}

/** Each one causes a fault, and resolves when everything has been started again. */
export const FAULTS: Record<string, (round: Round) => Promise<void>> = {
  'kill a node': kill,
  'freeze a node': freeze,
  'restart PostgreSQL': ({ cluster, length, leaseMs }) =>
    without(cluster.postgres, () => sleep(1.5 * length * leaseMs)),
  'restart Redis': ({ cluster, length, leaseMs }) =>
    without(cluster.redis, () => sleep(1.5 * length * leaseMs)),
  'kill a node while Redis is away': (round) => without(round.cluster.redis, () => kill(round)),
  'freeze a node while Redis is away': (round) => without(round.cluster.redis, () => freeze(round)),
};
