import { createHash } from 'node:crypto';
import { UNKNOWN_MEASURES } from '../../src/lib/domain/measures.js';
import type { ArmName, ArmTurn } from '../../src/lib/protocol/run.js';
import type { Attempt, RunRecord } from '../store/run-store.js';

export function blankTurn(fields: Pick<ArmTurn, 'userInput' | 'status'> & Partial<ArmTurn>): ArmTurn {
  return {
    output: '',
    reasoning: '',
    plan: [],
    attempt: 1,
    retries: 0,
    error: null,
    notice: null,
    sentBy: null,
    startedAt: new Date().toISOString(),
    toolCalls: [],
    metrics: UNKNOWN_MEASURES,
    traceId: null,
    inherited: false,
    drift: null,
    adaptedFrom: null,
    requestCount: 0,
    answers: [],
    ...fields,
  };
}

/** The latest attempt at each turn that an arm has reached. */
export function currentAttempts({ head, attempts }: RunRecord, arm: ArmName): Attempt[] {
  const reached = head.queue.arms[arm]?.turns.length ?? 0;
  const latest: Attempt[] = [];
  for (const attempt of attempts)
    if (attempt.arm === arm && attempt.index < reached) latest[attempt.index] = attempt;
  return latest;
}

/** The id of the trace that an attempt asks its agent to continue. It is derived, so that it need not be stored. */
export const sentTraceId = (sessionId: string, { index, turn }: Attempt): string =>
  createHash('sha256').update(`${sessionId} ${index} ${turn.attempt}`).digest('hex').slice(0, 32);

/** Dollars that this run has spent, on failed attempts too but not on turns copied from a parent. */
export function spent({ attempts }: RunRecord): number {
  return attempts.reduce(
    (sum, { sessionId, turn }) => sum + ((sessionId && turn.metrics.estimatedCost) || 0),
    0,
  );
}
