import { MAX_CASE_MESSAGES } from '../../src/lib/protocol/dataset-limits.js';
import type { CaseInput } from '../../src/lib/protocol/datasets.js';
import { readRecording } from '../replay/new-runs.js';
import { isReplayable } from '../replay/select-recording.js';
import type { CaseCopy } from '../store/dataset-store.js';
import { allTurns, type Recording } from '../telemetry/recording.js';
import { AppError } from '../util/errors.js';
import type { DatasetDeps } from './deps.js';
import { fromRecording } from './from-recording.js';

/** The namespaces of OpenTelemetry and the instrumentation libraries, which describe the process and its calls. */
const OF_TELEMETRY = new RegExp(
  `^(${[
    'gen_ai llm ai openinference traceloop langfuse langsmith mastra logfire mlflow lockstep gcp spring pydantic_ai',
    'input output tool tools agent graph embedding retrieval reranker document message prompt session conversation',
    'telemetry otel service deployment process host os container k8s cloud aws azure faas thread code event log',
    'http url server client network net db rpc messaging user_agent exception error openai anthropic',
  ]
    .join(' ')
    .replaceAll(' ', '|')})[._]`,
);
/** Where those libraries put what the application gave them. */
const OF_APPLICATION = /\.(metadata|association\.properties)\./;
const PRIVATE = /auth|token|secret|passw|cookie|credential|api.?key|e.?mail|phone/i;

/** The application's own attributes, and any other that an agent in the settings is sent. */
async function attributesOf({ telemetry, agents }: DatasetDeps, sessionId: string) {
  const named = agents.list().flatMap(({ id }) => agents.get(id).context?.attributes ?? []);
  const own = Object.entries(await telemetry.attributes(sessionId, null)).filter(
    ([key]) =>
      key !== 'user.id' && !PRIVATE.test(key) && (OF_APPLICATION.test(key) || !OF_TELEMETRY.test(key)),
  );
  const sent = named.length > 0 ? Object.entries(await telemetry.attributes(sessionId, named)) : [];
  return Object.fromEntries([...own, ...sent].sort(([a], [b]) => (a < b ? -1 : 1)));
}

type Source = Pick<CaseInput, 'sessionId' | 'runId'>;

/** A run stands for its session. Its own copy is used if the session is gone, or if it played a case. */
export async function recordingToCopy(
  deps: DatasetDeps,
  { sessionId, runId }: Source,
  withCalls: boolean,
): Promise<Recording> {
  const ofRun = runId === undefined ? undefined : await deps.runs.recording(runId);
  const id = ofRun?.sessionId ?? sessionId;
  if (id === undefined) throw new AppError('invalid', 'Give a sessionId or a runId.');
  if (!ofRun || !(ofRun.isCase || (await deps.telemetry.missing([id])).length > 0))
    return (await readRecording(deps, id, {}, withCalls)).recording;
  if (ofRun.spanId !== undefined)
    throw new AppError('invalid', 'This run holds one model call, and its session has been deleted.');
  return { ...ofRun, turns: allTurns(ofRun).filter(isReplayable), laterTurns: [], firstTurn: 0 };
}

/** Throws `not_found`, or an `invalid` error whose message is part of a sentence. */
export async function copySession(
  deps: DatasetDeps,
  source: Source,
): Promise<{ sessionId: string; copy: CaseCopy }> {
  const recording = await recordingToCopy(deps, source, true);
  const { sessionId, turns, attributes = await attributesOf(deps, sessionId) } = recording;
  if (turns.length === 0) throw new AppError('invalid', 'its session holds no user message to play');
  const copy = fromRecording({ ...recording, attributes });
  if (copy.conversation.messages.length <= MAX_CASE_MESSAGES) return { sessionId, copy };
  throw new AppError(
    'invalid',
    `its session has more than ${MAX_CASE_MESSAGES.toLocaleString('en')} messages`,
  );
}
