import type {
  AgentDescription,
  AgentExchange,
  AgentIdentity,
  AgentQuestion,
  OverrideReport,
  PlanEntry,
  ReplayDifference,
  ToolResultSource,
} from '../../src/lib/protocol/agents.js';
import type { ArmChanges } from '../../src/lib/domain/arms.js';
import type { Config } from '../../src/lib/protocol/config.js';
import type { ImagePart, Message, Usage } from '../../src/lib/protocol/conversation.js';
import type { Json } from '../../src/lib/protocol/json.js';
import type { ProviderRequest } from '../../src/lib/protocol/run.js';
import type { Recording } from '../telemetry/recording.js';
import type { ChangeKey } from './apply-variant.js';
import type { AgentRepository } from './programs/index.js';

/**
 * What an arm changes about its agent. An agent that makes its own requests gets final values: `systemPrompt` with
 * the edits applied, and the `tools` that remain.
 */
export type Overrides = Omit<ArmChanges, 'label' | 'agentId'>;

/** Creates a tool call or updates the fields given. Ids are unique within a turn. */
export interface ToolUpdate {
  id: string;
  name?: string;
  input?: Json;
  output?: Json;
  status?: 'running' | 'completed' | 'failed';
  error?: string;
  source?: ToolResultSource;
}

export type AgentEvent =
  | { type: 'text' | 'reasoning'; text: string }
  | { type: 'plan'; entries: PlanEntry[] }
  | { type: 'tool'; update: ToolUpdate }
  /** The turn's usage so far; the latest replaces earlier ones. `calls` splits it, for pricing by model. */
  | { type: 'usage'; usage: Usage; calls?: { model: string | null; usage: Usage }[] }
  /** What is now known of some overrides. The arm's other reports stay. */
  | { type: 'overrides'; reports: OverrideReport[] }
  /** The trace that holds this attempt, from an agent that writes its own telemetry. */
  | { type: 'trace'; traceId: string }
  | { type: 'request'; request: ProviderRequest }
  /** Time to leave out of the arm's duration, such as refused provider calls and the backoff after them. */
  | { type: 'waited'; ms: number }
  /** A note that is stored with the answer, such as that it was cut short. */
  | { type: 'warning'; text: string; brokeSchema?: true }
  /** Why nothing is arriving, such as a rate limit being waited out; null clears it. */
  | { type: 'notice'; text: string | null };

/** A turn that an arm has completed. `turn` and `text` are as in `TurnRequest`. */
export interface PlayedTurn extends TurnResult {
  turn: number;
  text: string;
}

export interface TurnRequest {
  /** Its index in the recording's turns; at or past their end for a typed turn. */
  turn: number;
  text: string;
  images: ImagePart[];
  history: PlayedTurn[];
  /** For an agent that `takesTraceparent`: the trace whose telemetry will join this attempt. */
  traceId?: string;
  /**
   * On abort, tell the agent to stop, and settle promptly whether or not it does. If the reason is `LeaseLost`, do not
   * cancel by the session's id: another node may be playing a retry in that session.
   */
  signal: AbortSignal;
  emit(event: AgentEvent): void;
  /** Waits for a person. Rejects if the turn is cancelled first. */
  ask(question: AgentQuestion): Promise<string>;
}

export interface TurnResult {
  /** What followed the user's message, for agents that are given `history` rather than keeping it. */
  messages: Message[];
  /** What the agent's protocol needs to go on from this turn. It is stored, and comes back in `history`. */
  state?: Json;
}

export interface AgentSession {
  /** The id under which this conversation's telemetry arrives. */
  readonly id: string;
  readonly overrides: OverrideReport[];
  /** Plays one turn. Rejects with a message that names the agent and the cause. Never sends twice. */
  send(request: TurnRequest): Promise<TurnResult>;
  close(): Promise<void>;
}

export interface OpenRequest {
  runId: string;
  arm: string;
  overrides: Overrides;
  /** The run's own copy, taken when the run was created. */
  recording: Recording;
  config: Config;
  /** The differences that the user saw before the run, which need no warning during it. */
  differences?: ReplayDifference[];
  /** Continues this session after a restart or an idle spell. Reject if the conversation cannot go on. */
  resumeSessionId: string | null;
  signal: AbortSignal;
}

export interface ForecastRequest {
  recording: Recording;
  overrides: Overrides;
  /** The model that the arm would use if its variant named none. Null means the recorded models. */
  baseModel: string | null;
  history: NonNullable<Config['history']>;
  /** The arm runs a commit of its own, whose prompts and tools may not be the recorded ones. */
  runsOtherCode?: boolean;
}

/** A dry run of a recording. Turn numbers are indexes into the recording's turns. */
export interface Forecast {
  applied: Map<ChangeKey, Set<number>>;
  differences: ReplayDifference[];
  /** Caveats to show before the run. */
  notes?: string[];
  /** The recorded calls that would be made again, each with the model that would get it. */
  calls: { turn: number; model: string | null; usage: Usage | null }[];
}

/** What an agent is sent about the recorded user. */
export interface ContextNeeds {
  /** The keys to copy into the recording's `attributes`. */
  attributes: string[];
  /** Throws an `invalid` error if the recording lacks any of it. */
  check(recording: Recording): void;
}

export interface ExchangeRequest {
  message: string;
  /** Gives the user and the attributes. Without one, sample values are sent. */
  recording: Recording | null;
}

export interface Agent {
  readonly summary: AgentIdentity;
  /** Models to suggest without asking the agent. */
  readonly suggestedModels: string[];
  /** Only an agent that takes git refs has this. */
  readonly repository?: AgentRepository;
  /** Rejects with an `unavailable` error if the agent cannot be reached. */
  describe(recording: Recording | null): Promise<AgentDescription>;
  /** Throws an `invalid` error if these overrides cannot be delivered, such as an unknown model. */
  check(overrides: Overrides, description: AgentDescription): void;
  /**
   * Only agents whose requests Lockstep builds or edits have this. Their overrides hold edits, not final values. Throws like
   * `check`.
   */
  forecast?(request: ForecastRequest): Forecast | Promise<Forecast>;
  readonly context?: ContextNeeds;
  /** For an agent that `showsExchange`: sends one message. The agent's faults are in the result, and not thrown. */
  exchange?(request: ExchangeRequest): Promise<AgentExchange>;
  open(request: OpenRequest): Promise<AgentSession>;
}
