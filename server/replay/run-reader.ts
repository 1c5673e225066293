import type {
  ArmHead,
  ArmName,
  ArmTurn,
  LiveRun,
  Queue,
  RunDetail,
  RunStatus,
  RunSummary,
  ScriptLine,
} from '../../src/lib/protocol/run.js';
import type { Channel, Unsubscribe } from '../util/channel.js';
import type { RunFilter } from '../store/run-store.js';

/** One change to a run. Applied in order to the snapshot that `watch` gave, they keep it equal to `get`. */
export type RunEvent =
  | { type: 'state'; status: RunStatus; queue: Queue; arms: Partial<Record<ArmName, ArmHead>> }
  /** Sets line `index`, which may be one past the end. */
  | { type: 'line'; index: number; line: ScriptLine }
  /** Sets turn `index`, which may be one past the end. Within one attempt its texts only ever grow. */
  | { type: 'turn'; arm: ArmName; index: number; turn: ArmTurn }
  /** Appends streamed text. Never ends in half a surrogate pair. */
  | { type: 'text'; arm: ArmName; index: number; field: 'output' | 'reasoning'; text: string }
  /** The arm's turns are gone: all of them as it starts over, or those from index `from` when a skip is undone. */
  | { type: 'cleared'; arm: ArmName; from?: number }
  /** The whole run anew, since another node has taken it or some changes were missed. Texts may be shorter than before. */
  | { type: 'reset'; run: LiveRun }
  /** The run was found to be gone. `changes` usually says so first. */
  | { type: 'deleted' };

export interface RunChange {
  runId: string;
  experimentId: string | null;
  /** Set on a run's first change. */
  created?: boolean;
  /** No turn ended or was taken back, and no arm was dropped. */
  sameTurns?: boolean;
  deleted: boolean;
}

/** What other parts of the server may know of runs. */
export interface RunReader {
  /** Fires on every node after each commit, but not for streamed text. */
  readonly changes: Channel<RunChange>;
  get(runId: string): Promise<RunDetail | null>;
  list(filter: RunFilter): Promise<RunSummary[]>;
  /** The source session and those of the arms; null if there is no such run. */
  sessionIds(runId: string): Promise<string[] | null>;
  /** Calls `open` with the run as it is, then its listener with every later change. Null if there is none. */
  watch(runId: string, open: (run: LiveRun) => (event: RunEvent) => void): Promise<Unsubscribe | null>;
}
