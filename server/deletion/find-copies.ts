import type { Turn } from '../../src/lib/protocol/conversation.js';
import type { RunSummary } from '../../src/lib/protocol/run.js';
import type { SessionCopy } from '../../src/lib/protocol/session-copies.js';
import { capabilitiesOf } from '../agents/registry.js';
import { sentTraceId } from '../replay/attempts.js';
import type { CopyStore } from '../store/copy-store.js';
import type { Attempt, RunRecord, RunStore } from '../store/run-store.js';
import type { TelemetryStore } from '../store/telemetry-store.js';
import { AppError } from '../util/errors.js';

export interface FindDeps {
  store: CopyStore;
  runStore: Pick<RunStore, 'load' | 'summary' | 'withArmSession'>;
  telemetry: Pick<TelemetryStore, 'session' | 'missing'>;
}

export interface Found {
  copies: SessionCopy[];
  /** For each run, the sessions that hold only what it played. Some may have no telemetry. */
  armSessions: Map<string, string[]>;
  /** The session itself and all of those. */
  sessionIds: string[];
}

const nameOf = ({ kind, hypothesis, parent }: RunSummary): string =>
  kind === 'review' ? 'Review room' : hypothesis || (parent ? 'Fork' : 'Comparison');

function wasPlayedBy(turn: Turn, attempt: Attempt, { inputs }: RunRecord): boolean {
  if (turn.traceIds.includes(sentTraceId(attempt.sessionId!, attempt))) return true;
  const startMs = Number(BigInt(turn.start_time_unix_nano) / 1_000_000n);
  const hasMessage = turn.userInput?.includes(attempt.turn.userInput.trim()) ?? true;
  return hasMessage && startMs >= Date.parse(inputs.createdAt);
}

/**
 * Says why an arm's session may be a real one, or returns null if it is the run's alone. The replay mark proves
 * nothing, because it is put on whichever id an agent or a report names.
 */
async function doubtAbout(deps: FindDeps, run: RunRecord, sessionId: string): Promise<string | null> {
  if (run.head.report) return 'Another program reported it as an arm, so it may be a real session.';
  if ((await deps.runStore.withArmSession([sessionId])).length > 1) return 'Several runs used it as an arm.';
  const sent = run.attempts.filter((attempt) => attempt.sessionId === sessionId);
  if (sent.some(({ arm }) => capabilitiesOf(run.inputs.plans[arm]!.setup.agent).tracedByLockstep))
    return null;
  let turns: Turn[] | undefined;
  try {
    turns = (await deps.telemetry.session(sessionId))?.turns;
  } catch (error) {
    if (!(error instanceof AppError) || error.kind !== 'too_large') throw error;
    return 'An arm used it, and it is too large to check for records that the run did not make.';
  }
  const isOwn = (turn: Turn) => sent.some((attempt) => wasPlayedBy(turn, attempt, run));
  if (!turns || (turns.length > 0 && turns.every(isOwn))) return null;
  return 'An arm used it, but it holds records that the run may not have made.';
}

/** Follows a session to its runs, from those to their arms' sessions, and on to whatever was made from them. */
export async function findCopies(deps: FindDeps, sessionId: string): Promise<Found> {
  const { store, runStore, telemetry } = deps;
  const copies: SessionCopy[] = [];
  const armSessions = new Map<string, string[]>();
  const sessionIds = [sessionId];
  const seen = new Set(sessionIds);

  for (let next = 0; next < sessionIds.length;) {
    const sources = sessionIds.slice(next);
    next = sessionIds.length;
    for (const runId of await store.runsOf(sources)) {
      const [run, summary] = await Promise.all([runStore.load(runId), runStore.summary(runId)]);
      if (!run || !summary || armSessions.has(runId)) continue;
      copies.push({ kind: 'run', id: runId, name: nameOf(summary), deletedBy: 'withRuns' });
      const own: string[] = [];
      for (const id of await store.armSessionsOf(runId)) {
        if (seen.has(id)) continue;
        seen.add(id);
        const reason = await doubtAbout(deps, run, id);
        if (!reason) own.push(id);
        if ((await telemetry.missing([id])).length > 0) continue;
        const fate = reason ? { deletedBy: null, reason } : { deletedBy: 'withRuns' as const };
        copies.push({ kind: 'session', id, name: id, ...fate });
      }
      armSessions.set(runId, own);
      sessionIds.push(...own);
    }
  }

  for (const id of await runStore.withArmSession([sessionId])) {
    const summary = armSessions.has(id) ? null : await runStore.summary(id);
    const reason = 'It replays another session, and has this one as an arm.';
    if (summary) copies.push({ kind: 'run', id, name: nameOf(summary), deletedBy: null, reason });
  }
  for (const { datasetId, datasetName, caseId } of await store.casesOf(sessionIds))
    copies.push({ kind: 'case', id: caseId, name: datasetName, datasetId, deletedBy: 'withCases' });
  for (const { id, name } of await store.experimentsOf(sessionIds))
    copies.push({ kind: 'experiment', id, name, deletedBy: 'withExperiments' });
  return { copies, armSessions, sessionIds };
}
