import { Outage } from '../util/errors.js';

/** What a commit shows to prove that its node may still write. */
export interface Fence {
  name: string;
  /** Differs each time that the lease is taken. */
  number: number;
  /** The commits that the node knows to have made under this lease. */
  commits: number;
}

export interface LeaseRow {
  name: string;
  node: string;
  number: number;
  /** A node that stops hands its leases over, so that nobody waits for them to expire. */
  state: 'held' | 'expired' | 'handedOver';
}

export class LeaseLost extends Outage {
  constructor() {
    super('Another node is taking this over. Retry shortly.');
  }
}

/** Which node may play each run, experiment and job. All times are by the database's clock. */
export interface LeaseStore {
  /** Whether other nodes may use the same database. If not, leases never expire, and end with the process. */
  readonly isShared: boolean;
  get(name: string): Promise<LeaseRow | null>;
  /** The leases that are no longer held, and that were not released. Their work may be unfinished. */
  abandoned(): Promise<LeaseRow[]>;
  held(): Promise<LeaseRow[]>;
  /** Takes a free lease, or the one in `previous` if that is abandoned or the node's own. False if another was quicker. */
  take(lease: Omit<LeaseRow, 'state'>, ms: number, previous: LeaseRow | null): Promise<boolean>;
  /** Extends the node's leases of these numbers, even expired ones. Returns the commits of each that it still has. */
  renew(node: string, numbers: number[], ms: number): Promise<Map<number, number>>;
  release(name: string, number: number): Promise<void>;
  handOver(name: string, number: number): Promise<void>;
}
