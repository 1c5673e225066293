import type { TurnComparison } from '../../../src/lib/protocol/analysis.js';
import type { ToolCall } from '../../../src/lib/protocol/conversation.js';
import type { PairSide, ArmTurn, RunDetail } from '../../../src/lib/protocol/run.js';
import { totalsOf, type Totals } from '../../../src/lib/domain/run-totals.js';
import { AppError } from '../../util/errors.js';
import { digestOf } from '../digest.js';
import type { Reply } from '../prompts.js';

/** One turn of a run, with both arms' replies. */
export interface TurnPair extends Record<PairSide, Reply & { userInput: string }> {
  /** The turn's index in the run. */
  turn: number;
  /** The turn's number as the pages show it. */
  number: number;
  userInput: string;
  /** The recorded reply. Null if the message was edited or typed, since the recording answers a different message. */
  original: Reply | null;
  /** Whether the turn precedes a fork's branch point. Such turns are shown as context and never judged. */
  inherited: boolean;
  drifted: boolean;
}

/**
 * The turns on which the arms can be compared: both completed the turn, or one did and the other failed by its own
 * fault.
 */
export interface PairedTurns {
  pairs: TurnPair[];
  /** The pairs that are not inherited. */
  judged: TurnPair[];
  totals: Totals['columns'];
  /** Sentences that say which turns were left out because one arm had no fair chance at them. */
  omissions: string[];
}

const digestOfCalls = (calls: ToolCall[]) => digestOf(calls.map(({ name, input }) => [name, input]));

export function differenceOf(one: Reply, other: Reply): TurnComparison['difference'] {
  if (digestOfCalls(one.toolCalls) !== digestOfCalls(other.toolCalls)) return 'tools';
  return one.output.trim() === other.output.trim() && !one.error === !other.error ? 'same' : 'text';
}

export const turnNumber = ({ firstTurn = 0 }: RunDetail, turn: number): number => firstTurn + turn + 1;

/** Whether the arm alone is responsible for the turn's result: it completed the turn, or failed by its own fault. */
export const isArmsOwnResult = (turn: ArmTurn): boolean =>
  turn.status === 'completed' || (turn.status === 'failed' && turn.failureSide === 'arm');

/** The error text is replaced because it may name the model, which the judge must not see. */
export const replyOf = ({ userInput, output, toolCalls, status }: ArmTurn): TurnPair[PairSide] => ({
  userInput,
  output,
  toolCalls,
  error: status === 'completed' ? null : 'The assistant failed before it finished this turn.',
});

/** Handles a run played by an external program, which may have reported only the arms' last answers and totals. */
function pairReportedAnswers(run: RunDetail): PairedTurns | null {
  const { controlResponse, variantResponse, controlMetrics, variantMetrics } = run;
  const hasTurns = Object.values(run.arms).some(({ turns }) => turns.length > 0);
  if (hasTurns || controlResponse === null || variantResponse === null) return null;
  const userInput = run.firstUserMessage;
  const pair: TurnPair = {
    turn: 0,
    number: turnNumber(run, 0),
    userInput,
    original: run.original[0] ?? null,
    control: { userInput, output: controlResponse, toolCalls: controlMetrics?.toolCalls ?? [] },
    variant: { userInput, output: variantResponse, toolCalls: variantMetrics?.toolCalls ?? [] },
    inherited: false,
    drifted: false,
  };
  const totals: PairedTurns['totals'] = {};
  for (const [arm, metrics] of [
    ['control', controlMetrics],
    ['variant', variantMetrics],
  ] as const) {
    if (!metrics) continue;
    const { toolCalls, ...measures } = metrics;
    totals[arm] = measures;
  }
  return { pairs: [pair], judged: [pair], totals, omissions: [] };
}

export function pairTurns(run: RunDetail): PairedTurns {
  const pairs: TurnPair[] = [];
  const omissions: string[] = [];
  const followsOwnHistory =
    run.config?.history !== 'recorded' || !run.setups.control?.agent.capabilities.takesRecordedHistory;
  for (const [turn, { text, source }] of run.script.entries()) {
    const [control, variant] = [run.arms.control?.turns[turn], run.arms.variant?.turns[turn]];
    if (!control || !variant || ![control, variant].some(({ status }) => status === 'completed')) continue;
    const number = turnNumber(run, turn);
    if (!isArmsOwnResult(control) || !isArmsOwnResult(variant)) {
      const [name, { status }] = isArmsOwnResult(control) ? ['variant', variant] : ['control', control];
      if (status === 'streaming') break;
      // In later turns that arm is missing part of the conversation, and could lose for that reason alone.
      const lacksHistory = followsOwnHistory && turn + 1 < run.script.length;
      const turns = lacksHistory ? `Turn ${number} and later turns are` : `Turn ${number} is`;
      const why =
        status === 'skipped' ? `it was skipped for the ${name}` : `the ${name} was kept from finishing it`;
      omissions.push(`${turns} not compared, because ${why}.`);
      if (lacksHistory) break;
      continue;
    }
    pairs.push({
      turn,
      number,
      userInput: text,
      original: (source === 'recorded' && run.original[turn]) || null,
      control: replyOf(control),
      variant: replyOf(variant),
      inherited: control.inherited || variant.inherited,
      drifted: turn >= (run.firstDriftTurn ?? Infinity),
    });
  }
  const judged = pairs.filter(({ inherited }) => !inherited);
  return pairReportedAnswers(run) ?? { pairs, judged, totals: totalsOf(run).columns, omissions };
}

/** Pairs a run's turns, and throws a `conflict` error if there is nothing to compare. */
export function requirePairedTurns(run: RunDetail): PairedTurns {
  if (run.kind === 'review')
    throw new AppError('conflict', 'This room has no arms to compare. Analyse its session instead.');
  if (!run.arms.variant)
    throw new AppError('conflict', "This run has only a control. Analyse the control's session instead.");
  const paired = pairTurns(run);
  if (paired.judged.length > 0) return paired;
  const reason = 'No turn has been completed by both arms yet, so there is nothing to compare.';
  throw new AppError('conflict', [reason, ...paired.omissions].join(' '));
}

export const digestOfPairs = ({ pairs }: PairedTurns): string =>
  digestOf(
    pairs.map(({ turn, control, variant }) => [
      turn,
      ...[control, variant].map(({ userInput, output, toolCalls }) => [
        userInput,
        output,
        digestOfCalls(toolCalls),
      ]),
    ]),
  );
