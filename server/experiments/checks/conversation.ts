import type { Check, CheckOutcome } from '../../../src/lib/protocol/checks.js';
import type {
  ArmName,
  ArmToolCall,
  ArmTurn,
  OriginalTurn,
  RunDetail,
} from '../../../src/lib/protocol/run.js';
import { plural } from '../../../src/lib/domain/format.js';
import { blankTurn } from '../../replay/attempts.js';
import { isTraced } from '../../replay/tool-checks.js';

export interface CheckedTurn extends ArmTurn {
  /** From 1. */
  number: number;
  /** Why its answer is not known, if it is not. */
  answerGap: string | null;
  /** Why it may have made tool calls that are not listed. */
  toolGap: string | null;
}

/** What a check reads: the turns of an arm or of the original, with whole tool calls. */
export interface Conversation {
  turns: CheckedTurn[];
  /** Telemetry may have cut a recording's values short. */
  isRecording: boolean;
}

/** Reads a turn's tool calls with their arguments and results unclipped. */
export type WholeToolCalls = (column: ArmName | 'original', turn: number) => Promise<ArmToolCall[]>;

export const outcome = (passed: boolean | null, detail: string | null = null): CheckOutcome => ({
  passed,
  detail,
});

const TOOLS_NOT_REPORTED =
  'The agent’s protocol does not show tool calls, and no telemetry has arrived that does.';

function toolGapOf(run: RunDetail, arm: ArmName, turn: ArmTurn): string | null {
  const withCalls = run.arms[arm]!.turns.filter(({ toolCalls }) => toolCalls.length > 0);
  if (withCalls.length === 0 && turn.metrics.toolCallCount > 0)
    return 'The agent’s telemetry counts tool calls that it did not stream.';
  // Calls that one turn's telemetry showed say nothing about a turn whose telemetry has not arrived.
  const showsCalls = withCalls.some(({ toolCalls }) => !toolCalls.every(isTraced));
  const isHidden = run.setups[arm]?.agent.capabilities.hidesToolCalls && !showsCalls;
  return isHidden && !turn.traceId ? TOOLS_NOT_REPORTED : null;
}

const isClipped = ({ toolCalls }: Pick<ArmTurn, 'toolCalls'>) => toolCalls.some(({ clipped }) => clipped);

export async function armConversation(
  run: RunDetail,
  arm: ArmName,
  whole: WholeToolCalls,
): Promise<Conversation> {
  const turns = run.arms[arm]!.turns.map(async (turn, index) => ({
    ...turn,
    toolCalls: isClipped(turn) ? await whole(arm, index) : turn.toolCalls,
    number: index + 1,
    answerGap: null,
    toolGap: toolGapOf(run, arm, turn),
  }));
  return {
    turns: (await Promise.all(turns)).filter(({ status }) => status !== 'skipped'),
    isRecording: false,
  };
}

const isEmpty = ({ output, toolCalls, error }: Omit<OriginalTurn, 'userImages'>) =>
  output === '' && toolCalls.length === 0 && error === null;

export function recordedConversation(original: OriginalTurn[]): Conversation {
  // Many recordings end with a goodbye that nobody answered, which is no gap in them.
  const endsUnanswered = original.length > 1 && original.findIndex(isEmpty) === original.length - 1;
  const turns = (endsUnanswered ? original.slice(0, -1) : original).map(({ userImages, ...turn }, index) => {
    const gap = isEmpty(turn) ? `The recording does not hold what the agent did in turn ${index + 1}.` : null;
    return {
      ...blankTurn({ ...turn, status: 'completed' }),
      number: index + 1,
      answerGap: gap,
      toolGap: gap,
    };
  });
  return { turns, isRecording: true };
}

export async function originalConversation(run: RunDetail, whole: WholeToolCalls): Promise<Conversation> {
  const turns = run.original.map(async (turn, index) =>
    isClipped(turn) ? { ...turn, toolCalls: await whole('original', index) } : turn,
  );
  return recordedConversation(await Promise.all(turns));
}

/** The part of a conversation that a check reads, or the reason why there is none. */
export function inScope({ turn }: Check, conversation: Conversation): Conversation | string {
  const { turns } = conversation;
  if (turns.length === 0) return 'No turn was played.';
  if (turn === undefined) return conversation;
  const last = turns.at(-1)!;
  const chosen = turn === 'last' ? last : turns.find(({ number }) => number === turn);
  if (chosen) return { ...conversation, turns: [chosen] };
  return Number(turn) < last.number
    ? `Turn ${turn} was skipped.`
    : `There is no turn ${turn}: the conversation has ${plural(last.number, 'turn')}.`;
}

/** What the agent said after its last tool call, without any remarks that came before. */
export function finalAnswer({ output, toolCalls }: CheckedTurn): string {
  return output.slice(toolCalls.at(-1)?.outputOffset ?? 0).trim() || output.trim();
}
