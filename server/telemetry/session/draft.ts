import type { Part } from '../../../src/lib/protocol/conversation.js';
import type { Call, Opening, Steps, Tool } from './steps.js';

/** The steps of one turn. */
export interface TurnDraft {
  start: string;
  /** The main agent's calls, and the openings that have none, in the order in which they joined the turn. */
  steps: (Call | Opening)[];
  question?: Part[];
  /** How many of the user's messages in the first call's history belong to the turn before. */
  repeated?: number;
  /** The log of what the user typed. */
  prompt?: Opening;
  invocations: Opening[];
  /** The main agent's calls. */
  calls: Call[];
  /** The next call of the conversation. Its history repeats the end of this turn. */
  nextCall?: Call;
  /** Sub-agents' calls, side calls and embeddings. */
  otherCalls: Call[];
  tools: Tool[];
  retrievals: Steps['retrievals'];
}

export const isCall = (step: Call | Opening): step is Call => 'output' in step;

export const emptyTurn = (start: string): TurnDraft => ({
  start,
  steps: [],
  invocations: [],
  calls: [],
  otherCalls: [],
  tools: [],
  retrievals: [],
});
