import type { Message, Session, Turn } from '../../src/lib/protocol/conversation.js';
import type { ModelRequest, RequestDifference } from '../../src/lib/protocol/request.js';

/** One model call of the recorded conversation, with a request that is complete enough to send again. */
export interface RecordedStep {
  spanId: string | null;
  agent: string | null;
  model: string | null;
  provider: string | null;
  request: ModelRequest;
  /** The parts of its answer. */
  answer: Message['parts'];
  /** How `request` is known to differ from what was really sent. */
  gaps: RequestDifference[];
}

/** A kind of call beside the conversation, such as a router's. Its request has only system messages and tools. */
export interface SideCall extends Pick<RecordedStep, 'agent' | 'model' | 'provider' | 'request'> {
  /** The indexes in `turns` at which it was made. */
  turns: number[];
}

/** What a run replays: a session whose `turns` end with the last one that is played. */
export interface Recording extends Session {
  /** The session's remaining turns. A replay can still use their tool results and handoffs. */
  laterTurns?: Turn[];
  /** The model calls of each of `turns` and `laterTurns`. Only direct replay and the gateway need them. */
  steps?: RecordedStep[][];
  /** Present with `steps`, if the session has such calls. */
  sideCalls?: SideCall[];
  /** The index in `turns` of the first turn that is played; 0 if absent. */
  firstTurn?: number;
  /** Set if the run replays a single model call. That call's tool calls are not answered. */
  spanId?: string;
  /** It was built from a dataset's case, so it may differ from any session with this id. */
  isCase?: boolean;
  /** The session's attributes that the run's agents are sent. */
  attributes?: Record<string, string>;
}

export const allTurns = ({ turns, laterTurns = [] }: Recording): Turn[] => [...turns, ...laterTurns];
