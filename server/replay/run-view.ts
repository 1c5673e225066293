import { hasSeveralVariants } from '../../src/lib/domain/arms.js';
import { changesCode } from '../../src/lib/domain/code-version.js';
import type { Measures, Metrics, ToolCall, Turn } from '../../src/lib/protocol/conversation.js';
import { sumMeasures } from '../../src/lib/domain/measures.js';
import type {
  ArmHead,
  ArmName,
  ArmToolCall,
  ArmTurn,
  LiveRun,
  OriginalTurn,
  Queue,
  RunDetail,
  RunStatus,
  RunSummary,
  Waiting,
} from '../../src/lib/protocol/run.js';
import { withCapabilities } from '../agents/registry.js';
import type { ByArm, RunInputs, RunRecord } from '../store/run-store.js';
import { currentAttempts, spent } from './attempts.js';
import { armEntries, mapArms } from './by-arm.js';
import {
  awaitsStagedTurn,
  finishedCount,
  hasFailed,
  holdReason,
  isStreaming,
  queueOf,
  statusOf,
} from './queue-state.js';
import { reportOn, withReleasedNames, withVariantList, type ArmSummary } from './released-names.js';
import { transcriptOf, withClippedTools } from './transcript.js';

const UNKNOWN_CALL = { id: null, input: null, output: null, error: null, spanId: null };
const UNTIMED = { startTimeUnixNano: null, endTimeUnixNano: null };

export const recordedTurns = ({ recording, firstTurn }: RunInputs): Turn[] =>
  recording.turns.slice(firstTurn);

export const sessionTurnOf = ({ sessionTurn, firstTurn }: RunInputs): number => sessionTurn ?? firstTurn;

const turnsOf = (record: RunRecord, arm: ArmName) => currentAttempts(record, arm).map(({ turn }) => turn);

const countsInTotals = (turn: ArmTurn) => !turn.inherited && turn.status !== 'skipped';

function waitingOf(record: RunRecord, arm: ArmName): Waiting | null {
  const { queue } = record.head;
  const hold = holdReason(queue, queue.arms[arm]!);
  if (hold !== 'cost_cap') return hold && { kind: hold };
  return { kind: hold, spent: spent(record), cap: record.inputs.config?.costCap ?? 0 };
}

function armHeadOf(record: RunRecord, name: ArmName, question: Waiting | undefined): ArmHead {
  const { queue, arms } = record.head;
  const state = queue.arms[name]!;
  const { sessionId, overrides, inspection } = arms[name]!;
  const waiting = (isStreaming(state) && question) || waitingOf(record, name);
  const activity = isStreaming(state) ? 'streaming' : 'idle';
  const inspected = awaitsStagedTurn(queue, state) && inspection?.turn === state.turns.length;
  return {
    status: hasFailed(state) ? 'failed' : waiting ? 'waiting' : activity,
    autoRun: state.autoRun,
    turnIndex: finishedCount(state) - 1,
    error: hasFailed(state) ? (turnsOf(record, name).at(-1)?.error ?? null) : null,
    sessionId,
    overrides,
    waiting,
    stagedDrift: inspected ? inspection.drift : null,
    ...(name !== 'control' &&
      hasSeveralVariants(record.inputs.config) && { dropped: state.dropped ?? false }),
  };
}

function progressOf({ head: { queue, report } }: RunRecord): { status: RunStatus; queue: Queue } {
  if (!report) return { status: statusOf(queue), queue: queueOf(queue) };
  const status = ({ pending: 'idle', completed: 'completed' } as const)[report.status as string] ?? 'running';
  return { status: report.status, queue: { ...queueOf(queue), status } };
}

/** `questions` holds what each arm's agent is asking now, and is not stored: a question ends with its turn. */
export function stateOf(
  record: RunRecord,
  questions: ByArm<Waiting>,
): { status: RunStatus; queue: Queue; arms: ByArm<ArmHead> } {
  const arms = mapArms(record.head.arms, (_, name) => armHeadOf(record, name, questions[name]));
  return { ...progressOf(record), arms };
}

function totalsOf(record: RunRecord, arm: ArmName): Measures | null {
  const turns = turnsOf(record, arm).filter((turn) => countsInTotals(turn) && turn.status !== 'streaming');
  const reported = reportOn(record.head.report, arm).metrics;
  if (turns.length === 0 && !reported) return null;
  const { toolCalls, ...given } = reported ?? {};
  const counted = toolCalls && { toolCallCount: toolCalls.length };
  return { ...sumMeasures(turns.map(({ metrics }) => metrics)), ...counted, ...given };
}

function metricsOf(record: RunRecord, arm: ArmName, turns: ArmTurn[] = []): Metrics | null {
  const totals = totalsOf(record, arm);
  const reported = reportOn(record.head.report, arm).metrics?.toolCalls;
  const toolCalls: ToolCall[] =
    reported?.map((call) => ({ ...UNKNOWN_CALL, ...UNTIMED, ...call })) ??
    turns.filter(countsInTotals).flatMap((turn) => turn.toolCalls);
  return totals && { ...totals, toolCalls };
}

function armSummaries(record: RunRecord): ArmSummary[] {
  return armEntries(record.inputs.plans).map(([name, { setup }]) => {
    const latest = turnsOf(record, name).findLast(({ status }) => status === 'completed');
    return {
      name,
      label: setup.label || null,
      model: setup.model,
      sessionId: record.head.arms[name]!.sessionId,
      metrics: totalsOf(record, name),
      response: reportOn(record.head.report, name).response ?? latest?.output ?? null,
    };
  });
}

export function summaryOf(record: RunRecord): RunSummary {
  const { inputs, head, script } = record;
  const drifts = Object.values(
    mapArms(head.arms, (_, arm) => turnsOf(record, arm).findIndex(({ drift }) => drift)),
  );
  const arms = armSummaries(record);
  const drifted = drifts.filter((index) => index >= 0);
  return {
    id: inputs.id,
    kind: inputs.kind,
    configId: inputs.config?.id ?? null,
    sourceSessionId: inputs.recording.sessionId,
    isCase: inputs.recording.isCase,
    firstUserMessage: script[0]?.text ?? '',
    ...progressOf(record),
    createdAt: inputs.createdAt,
    updatedAt: head.updatedAt,
    turnCount: script.length,
    firstTurn: sessionTurnOf(inputs),
    spanId: inputs.recording.spanId,
    hypothesis: inputs.config?.hypothesis ?? null,
    dimensions: inputs.config?.dimensions ?? [],
    ...(changesCode(inputs.config ?? {}) && { changesCode: true }),
    ...withReleasedNames(arms),
    ...withVariantList(arms),
    firstDriftTurn: drifted.length ? Math.min(...drifted) : null,
    parent: inputs.parent,
    experimentId: inputs.experimentId,
  };
}

function originalOf(inputs: RunInputs): OriginalTurn[] {
  return recordedTurns(inputs).map((recorded, turn) => {
    const userImages = recorded.userImages.map((image, index) => {
      const path = `/api/comparison-run/${inputs.id}/image?turn=${turn}&index=${index}`;
      return image.url.startsWith('data:') ? { ...image, url: path } : image;
    });
    return { ...withClippedTools(transcriptOf(recorded)), userImages };
  });
}

/** Cached, because a run's inputs never change and its detail is read at every step. */
const originals = new WeakMap<RunInputs, OriginalTurn[]>();

export function liveRunOf(record: RunRecord, questions: ByArm<Waiting>): LiveRun {
  const state = stateOf(record, questions);
  const arms = mapArms(state.arms, (head, name) => ({
    ...head,
    turns: turnsOf(record, name).map(withClippedTools),
  }));
  return { ...state, arms, script: [...record.script] };
}

/** A turn's tool calls with their inputs and outputs unclipped. */
export function toolCallsOf(record: RunRecord, column: ArmName | 'original', turn: number): ArmToolCall[] {
  if (column !== 'original') return currentAttempts(record, column)[turn]?.turn.toolCalls ?? [];
  const recorded = recordedTurns(record.inputs)[turn];
  return recorded ? transcriptOf(recorded).toolCalls : [];
}

export function detailOf(record: RunRecord, questions: ByArm<Waiting>): RunDetail {
  const { inputs } = record;
  if (!originals.has(inputs)) originals.set(inputs, originalOf(inputs));
  const { arms, script } = liveRunOf(record, questions);
  return {
    ...summaryOf(record),
    ...withReleasedNames(
      armSummaries(record).map((arm) => ({
        ...arm,
        metrics: metricsOf(record, arm.name, arms[arm.name]?.turns),
      })),
    ),
    userMessages: script.map(({ text }) => text),
    script,
    config: inputs.config,
    originalModel: inputs.recording.model,
    original: originals.get(inputs)!,
    setups: mapArms(inputs.plans, ({ setup }) => ({ ...setup, agent: withCapabilities(setup.agent) })),
    arms,
  };
}
