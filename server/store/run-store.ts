import type { AgentIdentity, OverrideReport } from '../../src/lib/protocol/agents.js';
import type { ArmChanges } from '../../src/lib/domain/arms.js';
import type { Page } from '../../src/lib/protocol/common.js';
import type { Config } from '../../src/lib/protocol/config.js';
import type { Message } from '../../src/lib/protocol/conversation.js';
import type { Json } from '../../src/lib/protocol/json.js';
import type {
  ArmName,
  ArmSetup,
  ArmTurn,
  Drift,
  ProviderRequest,
  RunReport,
  RunSummary,
  ScriptLine,
} from '../../src/lib/protocol/run.js';
import type { Recording } from '../telemetry/recording.js';
import type { Fence } from './lease-store.js';

export type ByArm<T> = Partial<Record<ArmName, T>>;

export interface ArmState {
  autoRun: boolean;
  /** The status of the latest attempt at each turn that the arm has reached. */
  turns: ArmTurn['status'][];
  /** Turns before this one run automatically: a fork's inherited turns, or those played before a restart. */
  catchUpTo: number;
  /** Whether auto-run may send a staged turn. The turn is first checked for drift. */
  gate: { turn: number; state: 'inspecting' | 'open' | 'held' } | null;
  /** How each turn had stopped that this arm was sent and then skipped. Undoing the skip brings that back. */
  stoppedBeforeSkip?: Record<number, ArmTurn['status']>;
  /** A variant that stopped, and that the other arms no longer wait for. A retry or a restart brings it back. */
  dropped?: true;
}

export interface QueueState {
  phase: 'pending' | 'started' | 'abandoned';
  turnCount: number;
  /** The session's number for turn 0, by which messages name the turns. */
  firstTurn?: number;
  /** Turns that no arm played. An arm that catches up skips them too. */
  passedOver: number[];
  overBudget: boolean;
  arms: ByArm<ArmState>;
}

export interface ArmPlan {
  setup: Omit<ArmSetup, 'agent'> & { agent: AgentIdentity };
  /** The agent's prompt and tools without overrides. Telemetry is compared with them to detect an ignored override. */
  baseline: { systemPrompt: string | null; tools: string[] };
  /**
   * The overrides sent to the agent. Runs stored by the first release lack this field, and use their config instead.
   */
  overrides?: ArmChanges;
}

/** Frozen when the run is created, so that later changes to telemetry or settings cannot affect it. */
export interface RunInputs {
  id: string;
  kind: RunSummary['kind'];
  createdAt: string;
  config: Config | null;
  recording: Recording;
  /** The recorded turn that the run's turn 0 replays. */
  firstTurn: number;
  /** That turn's number in the session. It differs when the recording leaves out some of the session's turns. */
  sessionTurn?: number;
  plans: ByArm<ArmPlan>;
  parent: RunSummary['parent'];
  experimentId: string | null;
}

export interface Inspection {
  turn: number;
  drift: Drift | null;
  driftWarning?: string;
  adapted: string | null;
}

export interface ArmRecord {
  sessionId: string | null;
  overrides: OverrideReport[];
  inspection: Inspection | null;
}

export interface RunHead {
  updatedAt: string;
  queue: QueueState;
  arms: ByArm<ArmRecord>;
  report: RunReport | null;
}

export interface AttemptKey {
  arm: ArmName;
  index: number;
  attempt: number;
}

export interface Attempt {
  arm: ArmName;
  index: number;
  /** Tool inputs and outputs are not truncated here. */
  turn: ArmTurn;
  /** The agent's session that was sent this turn; null if none was, as for a skipped or copied turn. */
  sessionId: string | null;
  messages: Message[];
  /** What the agent's protocol needs to go on from this turn. */
  state?: Json;
}

export interface RunRecord {
  inputs: RunInputs;
  head: RunHead;
  script: ScriptLine[];
  /** Every attempt, oldest first. */
  attempts: Attempt[];
}

export interface RunCommit {
  head: RunHead;
  summary: RunSummary;
  lines: Map<number, ScriptLine>;
  /** The whole commit fails if one of these exists, so no attempt can ever be sent twice. */
  added: Attempt[];
  changed: Attempt[];
  requests: (AttemptKey & { request: ProviderRequest })[];
}

export interface RunFilter extends Page {
  sourceSessionId?: string;
  experimentId?: string;
  parentRunId?: string;
}

export interface RunStore {
  saveConfig(config: Config): Promise<void>;
  config(configId: string): Promise<Config | null>;
  latestConfig(): Promise<Config | null>;

  create(record: RunRecord, summary: RunSummary): Promise<void>;
  commit(runId: string, commit: RunCommit, fence: Fence): Promise<void>;
  load(runId: string): Promise<RunRecord | null>;
  summary(runId: string): Promise<RunSummary | null>;
  /** Newest first. */
  list(filter: RunFilter): Promise<RunSummary[]>;
  requests(runId: string, key: AttemptKey): Promise<ProviderRequest[]>;
  /** The ids of runs in which an arm is streaming, or may continue without a command. */
  unsettled(): Promise<string[]>;
  withArmSession(sessionIds: string[]): Promise<string[]>;
  /** Also deletes the run's links, comments, votes and notes. */
  delete(runId: string, fence: Fence): Promise<void>;
}
