import type { Attributes, LogRecord, Span } from '../../../src/lib/protocol/records.js';
import { asId, asObject, firstOf, unquote, type MaybeJson } from '../content/values.js';
import { SESSION_KEYS } from '../dialects/index.js';
import { fingerprint } from '../fingerprint.js';
import type { Reading } from './reading.js';
import type { TreeNode } from './tree.js';

export interface ReadOptions {
  /** Attributes that name a session, tried before the built-in ones. */
  sessionKeys?: readonly string[];
  /** The session that the whole trace belongs to, whatever its records say. */
  owner?: string;
}

/** The resource attribute, set to `true`, of a program that serves only replays. */
export const REPLAY_ATTRIBUTE = 'lockstep.replay';

export const isReplayProgram = (resource: Attributes): boolean =>
  resource[REPLAY_ATTRIBUTE] === true || resource[REPLAY_ATTRIBUTE] === 'true';

type TelemetryRecord = Span | LogRecord;

const METADATA_KEYS = ['session_id', 'thread_id', 'conversation_id'];

/** Only configured keys are looked up on the resource, where `session.id` often identifies the process. */
export const configuredSession = (
  record: TelemetryRecord,
  { sessionKeys = [], owner }: ReadOptions,
): string | undefined =>
  owner ??
  firstOf(record.attributes, sessionKeys, asId) ??
  firstOf(record.resource_attributes, sessionKeys, asId);

/** MLflow encodes every attribute as JSON. */
const asEncodedId = (value: MaybeJson) => asId(unquote(value));

export const builtInSession = (attributes: Attributes): string | undefined =>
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

/** The one session that several records name: undefined before the first, and null once they disagree. */
export type Agreement = string | null | undefined;

export const agree = (before: Agreement, next: Agreement): Agreement =>
  before === undefined ? next : next === undefined || next === before ? before : null;

export const sessionOfLog = (log: Reading, owner: string | undefined): string | undefined =>
  owner ?? log.configuredSession ?? log.builtInSession;

/**
 * Sets each node's session id from its own attributes, or else from its logs or its nearest ancestor. If the
 * whole trace names exactly one session, every node gets that id. `sealed` is what the trace's other records name.
 */
export function resolveSessions(
  nodes: TreeNode[],
  logs: Reading[],
  owner: string | undefined,
  sealed: Agreement,
): Agreement {
  let only = sealed;
  const namedByLogs = new Map<string | null, Agreement>();
  for (const log of logs) {
    const sessionId = sessionOfLog(log, owner);
    only = agree(only, sessionId);
    namedByLogs.set(log.parentId, agree(namedByLogs.get(log.parentId), sessionId));
  }

  const configured = new Map<TreeNode | null, string>();
  for (const node of nodes) {
    const { record, parent } = node;
    const chosen = owner ?? record.configuredSession ?? configured.get(parent);
    if (chosen !== undefined) configured.set(node, chosen);
    node.namedSession =
      chosen ??
      record.builtInSession ??
      agree(node.sealed.namedByLogs, namedByLogs.get(node.spanId)) ??
      parent?.namedSession;
    only = agree(only, node.namedSession);
  }

  if (only === null) adoptFromChildren(nodes);
  else for (const node of nodes) node.sessionId = only ?? null;
  return only;
}

/** In a trace with several sessions, assigns a node to a session if that is the only one named below it. */
function adoptFromChildren(nodes: TreeNode[]) {
  for (const node of nodes) node.namedBelow = node.sealed.namedBelow;
  for (const { parent, namedSession, namedBelow } of nodes.toReversed())
    if (parent) parent.namedBelow = agree(parent.namedBelow, namedSession ?? namedBelow);
  for (const node of nodes)
    node.sessionId = node.namedSession ?? node.namedBelow ?? node.parent?.sessionId ?? null;
}
