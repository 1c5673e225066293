import type { Finding } from '../../../src/lib/protocol/analysis.js';
import type { Measures, ModelCall, Session, ToolCall } from '../../../src/lib/protocol/conversation.js';
import { sumMeasures } from '../../../src/lib/domain/measures.js';
import { armName, type ArmName, type RunDetail } from '../../../src/lib/protocol/run.js';
import { transcriptOf } from '../../replay/transcript.js';
import { digestOf } from '../digest.js';
import type { AnalysisDeps } from '../deps.js';

export interface ConversationTurn {
  turn: number;
  userInput: string;
  output: string;
  toolCalls: ToolCall[];
  modelCalls: ModelCall[];
  metrics: Measures;
  error: string | null;
  traceId: string | null;
}

/** A conversation to analyse, whether telemetry or a run recorded it. */
export interface Conversation {
  /** The run whose transcript this is; null for telemetry. */
  runId: string | null;
  /** The offset that the pages add to turn numbers. */
  firstTurn: number;
  systemPrompt: string | null;
  tools: string[];
  turns: ConversationTurn[];
  metrics: Measures;
}

function fromTelemetry({ systemPrompt, tools, turns, metrics }: Session): Conversation {
  return {
    runId: null,
    firstTurn: 0,
    systemPrompt,
    tools: [...new Set([...tools, ...turns.flatMap((turn) => turn.toolCalls)].map(({ name }) => name))],
    turns: turns.map((turn, index) => ({ ...transcriptOf(turn), turn: index, modelCalls: turn.modelCalls })),
    metrics,
  };
}

function fromTranscript(run: RunDetail, arm: ArmName): Conversation {
  const turns = run.arms[arm]!.turns.flatMap((turn, index) =>
    turn.status === 'skipped' || turn.status === 'streaming'
      ? []
      : {
          ...turn,
          turn: index,
          modelCalls: [],
          error: turn.status === 'completed' ? null : (turn.error ?? turn.status),
        },
  );
  return {
    runId: run.id,
    firstTurn: run.firstTurn ?? 0,
    systemPrompt: run.setups[arm]?.systemPrompt ?? null,
    tools: run.setups[arm]?.tools.map(({ name }) => name) ?? [],
    turns,
    metrics: sumMeasures(turns.filter(({ inherited }) => !inherited).map(({ metrics }) => metrics)),
  };
}

/**
 * Loads a session from telemetry, whose spans findings can link to. If the session is an arm and its run has more of
 * the turns, it uses the run's transcript.
 */
export async function loadConversation(
  { telemetry, runs, runStore }: AnalysisDeps,
  sessionId: string,
): Promise<Conversation | null> {
  const session = await telemetry.linkedSession(sessionId, '');
  const recorded = session && fromTelemetry(session);
  const [runId] = await runStore.withArmSession([sessionId]);
  const run = runId === undefined ? null : await runs.get(runId);
  const arm = armName.options.find((name) => run?.arms[name]?.sessionId === sessionId);
  if (!run || !arm) return recorded;

  const transcript = fromTranscript(run, arm);
  const answeredTurns = ({ turns }: Conversation) =>
    turns.filter(({ output, error }) => output || error !== null).length;
  return recorded && answeredTurns(recorded) >= answeredTurns(transcript) ? recorded : transcript;
}

/**
 * A digest of the messages and tool calls. It leaves out usage, so that late usage data does not make an analysis
 * stale.
 */
export const digestOfConversation = ({ turns }: Conversation): string =>
  digestOf(
    turns.map(({ userInput, output, error, toolCalls }) => [
      userInput,
      output,
      error,
      toolCalls.map((call) => [call.name, call.input, call.output, call.error]),
    ]),
  );

/** Builds a finding that points at a turn, and at one of its spans if given. */
export function findingAt(
  { turn, traceId }: ConversationTurn,
  what: Pick<Finding, 'kind' | 'severity' | 'message' | 'category'>,
  span?: { spanId: string | null; traceId?: string } | ToolCall,
): Finding {
  return {
    ...what,
    turn,
    traceId: span?.traceId ?? traceId,
    spanId: span?.spanId ?? null,
    ...(span && 'input' in span && { tool: span.name }),
  };
}
