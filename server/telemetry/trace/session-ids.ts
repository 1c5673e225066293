import type { Attributes, Batch, LogRecord, Span } from '../../../src/lib/protocol/records.js';
import { asId, asObject, firstOf, unquote, type MaybeJson } from '../content/values.js';
import { SESSION_KEYS } from '../dialects/index.js';
import { fingerprint } from '../fingerprint.js';
import type { TraceNode } from './tree.js';

export interface ReadOptions {
  /** Attributes that name a session, tried before the built-in ones. */
  sessionKeys?: readonly string[];
  /** The session that the whole trace belongs to, whatever its records say. */
  owner?: string;
}

/** The resource attribute, set to `true`, of a program that serves only replays. */
export const REPLAY_ATTRIBUTE = 'lockstep.replay';

export const isFromReplayProgram = ({ spans, logs }: Batch): boolean =>
  [...spans, ...logs].some((record) =>
    [true, 'true'].some((yes) => record.resource_attributes[REPLAY_ATTRIBUTE] === yes),
  );

type TelemetryRecord = Span | LogRecord;

const METADATA_KEYS = ['session_id', 'thread_id', 'conversation_id'];

/** Only configured keys are looked up on the resource, where `session.id` often identifies the process. */
const configuredSession = (record: TelemetryRecord, { sessionKeys = [], owner }: ReadOptions) =>
  owner ??
  firstOf(record.attributes, sessionKeys, asId) ??
  firstOf(record.resource_attributes, sessionKeys, asId);

/** MLflow encodes every attribute as JSON. */
const asEncodedId = (value: MaybeJson) => asId(unquote(value));

const builtInSession = (attributes: Attributes) =>
  firstOf(attributes, SESSION_KEYS, 'mlflow.traceRequestId' in attributes ? asEncodedId : asId) ??
  firstOf(asObject(attributes.metadata), METADATA_KEYS, asId);

export const sessionNamedBy = (record: TelemetryRecord, options: ReadOptions): string | undefined =>
  configuredSession(record, options) ?? builtInSession(record.attributes);

/** The id of a log's trace. For an agent that sends only logs, each prompt gets a synthetic trace id. */
export function traceOfLog(log: LogRecord, options: ReadOptions = {}): string | null {
  if (log.trace_id) return log.trace_id;
  const sessionId = sessionNamedBy(log, options);
  const promptId = firstOf(log.attributes, ['prompt_id', 'prompt.id'], asId);
  return sessionId === undefined ? null : fingerprint(sessionId, promptId ?? '');
}

/**
 * Sets each node's session id from its own attributes, or else from its logs or its nearest ancestor. If the
 * whole trace names exactly one session, every node gets that id and it is returned.
 */
export function resolveSessions(nodes: TraceNode[], logs: LogRecord[], options: ReadOptions): string | null {
  const named = new Set<string>();
  /** Null where the logs of a span disagree. */
  const namedByLog = new Map<string | null, string | null>();
  for (const log of logs) {
    const sessionId = sessionNamedBy(log, options);
    if (sessionId === undefined) continue;
    named.add(sessionId);
    const agrees = !namedByLog.has(log.span_id) || namedByLog.get(log.span_id) === sessionId;
    namedByLog.set(log.span_id, agrees ? sessionId : null);
  }

  const configured = new Map<TraceNode | null, string | undefined>();
  for (const node of nodes) {
    if (!node.span) continue;
    configured.set(node, configuredSession(node.span, options) ?? configured.get(node.parent));
    node.sessionId =
      configured.get(node) ??
      builtInSession(node.attributes) ??
      namedByLog.get(node.span.span_id) ??
      node.parent?.sessionId ??
      null;
    if (node.sessionId !== null) named.add(node.sessionId);
  }

  const [only = null] = named.size === 1 ? named : [];
  if (only !== null) for (const node of nodes) node.sessionId = only;
  else if (named.size > 1) adoptFromChildren(nodes);
  return only;
}

/** In a trace with several sessions, assigns a node to a session if that is the only one named below it. */
function adoptFromChildren(nodes: TraceNode[]) {
  const SEVERAL = Symbol();
  const below = new Map<TraceNode | null, string | typeof SEVERAL>();
  for (const node of nodes.toReversed()) {
    const own = node.sessionId ?? below.get(node);
    if (own !== undefined) below.set(node.parent, (below.get(node.parent) ?? own) === own ? own : SEVERAL);
  }
  for (const node of nodes) {
    const adopted = below.get(node);
    node.sessionId ??= typeof adopted === 'string' ? adopted : (node.parent?.sessionId ?? null);
  }
}
