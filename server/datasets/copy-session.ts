import { MAX_CASE_MESSAGES } from '../../src/lib/protocol/dataset-limits.js';
import { readRecording } from '../replay/new-runs.js';
import type { CaseCopy } from '../store/dataset-store.js';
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

/** Throws `not_found`, or an `invalid` error whose message is part of a sentence. */
export async function copySession(deps: DatasetDeps, sessionId: string): Promise<CaseCopy> {
  const [{ recording }, attributes] = await Promise.all([
    readRecording(deps, sessionId, {}, true),
    attributesOf(deps, sessionId),
  ]);
  if (recording.turns.length === 0)
    throw new AppError('invalid', 'its session holds no user message to play');
  const copy = fromRecording({ ...recording, attributes });
  if (copy.conversation.messages.length <= MAX_CASE_MESSAGES) return copy;
  throw new AppError(
    'invalid',
    `its session has more than ${MAX_CASE_MESSAGES.toLocaleString('en')} messages`,
  );
}
