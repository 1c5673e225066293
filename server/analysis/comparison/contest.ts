import type { TurnComparison } from '../../../src/lib/protocol/analysis.js';
import type { ToolCall } from '../../../src/lib/protocol/conversation.js';
import type { ArmName, RunDetail } from '../../../src/lib/protocol/run.js';
import { totalsOf, type Totals } from '../../../src/lib/protocol/totals.js';
import { Fault } from '../../common/errors.js';
import { digestOf } from '../digest.js';
import type { Reply } from '../prompting.js';

export interface Round extends Record<ArmName, Reply & { userInput: string }> {
  turn: number;
  userInput: string;
  /** Null where the message was edited or typed, so that the recording answers another. */
  original: Reply | null;
  /** Before a fork's branch point: shown as context, and never judged. */
  inherited: boolean;
  drifted: boolean;
}

/** The turns that both arms completed. */
export interface Contest {
  rounds: Round[];
  /** The rounds that count. */
  judged: Round[];
  totals: Totals['columns'];
}

const requestsOf = (calls: ToolCall[]) => digestOf(calls.map(({ name, input }) => [name, input]));

export function differenceOf(one: Reply, other: Reply): TurnComparison['difference'] {
  if (requestsOf(one.toolCalls) !== requestsOf(other.toolCalls)) return 'tools';
  return one.output.trim() === other.output.trim() ? 'same' : 'text';
}

/** A program that drove the agents itself may have reported nothing but their last answers and totals. */
function reportedContest(run: RunDetail): Contest | null {
  const { controlResponse, variantResponse, controlMetrics, variantMetrics } = run;
  const hasTurns = Object.values(run.arms).some(({ turns }) => turns.length > 0);
  if (hasTurns || controlResponse === null || variantResponse === null) return null;
  const userInput = run.firstUserMessage;
  const round: Round = {
    turn: 0,
    userInput,
    original: run.original[0] ?? null,
    control: { userInput, output: controlResponse, toolCalls: controlMetrics?.toolCalls ?? [] },
    variant: { userInput, output: variantResponse, toolCalls: variantMetrics?.toolCalls ?? [] },
    inherited: false,
    drifted: false,
  };
  const totals: Contest['totals'] = {};
  for (const [arm, metrics] of [
    ['control', controlMetrics],
    ['variant', variantMetrics],
  ] as const) {
    if (!metrics) continue;
    const { toolCalls, ...measures } = metrics;
    totals[arm] = measures;
  }
  return { rounds: [round], judged: [round], totals };
}

export function contestOf(run: RunDetail): Contest {
  const rounds = run.script.flatMap(({ text, source }, turn): Round[] => {
    const [control, variant] = [run.arms.control?.turns[turn], run.arms.variant?.turns[turn]];
    if (control?.status !== 'completed' || variant?.status !== 'completed') return [];
    const original = (source === 'recorded' && run.original[turn]) || null;
    const inherited = control.inherited || variant.inherited;
    const drifted = turn >= (run.firstDriftTurn ?? Infinity);
    return [{ turn, userInput: text, original, control, variant, inherited, drifted }];
  });
  const judged = rounds.filter(({ inherited }) => !inherited);
  return reportedContest(run) ?? { rounds, judged, totals: totalsOf(run).columns };
}

/** The contest of a run that has something to compare. */
export function requireContest(run: RunDetail): Contest {
  if (run.kind === 'review')
    throw new Fault('conflict', 'This room has no arms to compare. Analyse its session instead.');
  const contest = contestOf(run);
  if (contest.judged.length > 0) return contest;
  throw new Fault('conflict', 'No turn has been completed by both arms yet, so there is nothing to compare.');
}

export const digestOfContest = ({ rounds }: Contest): string =>
  digestOf(
    rounds.map(({ turn, control, variant }) => [
      turn,
      ...[control, variant].map(({ userInput, output, toolCalls }) => [
        userInput,
        output,
        requestsOf(toolCalls),
      ]),
    ]),
  );
