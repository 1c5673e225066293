import type { Message } from '../../../src/lib/protocol/conversation.js';
import type { LogRecord, Span } from '../../../src/lib/protocol/records.js';
import { fillMissing } from '../content/values.js';
import { anyAgent } from './any-agent.js';
import { claudeCode } from './claude-code.js';
import type { Dialect, ParsedRecord } from './dialect.js';
import { geminiCli } from './gemini-cli.js';
import { genAi } from './genai.js';
import { googleAdk } from './google-adk.js';
import { langfuse, originalSpan } from './langfuse.js';
import { logfire } from './logfire.js';
import { mastraLegacy } from './mastra-legacy.js';
import { mastra } from './mastra.js';
import { mlflow } from './mlflow.js';
import { openInference } from './openinference.js';
import { openLit } from './openlit.js';
import { openLlmetry } from './openllmetry.js';
import { qwenCode } from './qwen-code.js';
import { springAi } from './spring-ai.js';
import { strands } from './strands.js';
import { town } from './town.js';
import { vercel } from './vercel.js';

/**
 * Most specific first. Many libraries mix their own attributes with the GenAI conventions, which come last.
 */
export const DIALECTS: readonly Dialect[] = [
  town,
  claudeCode,
  geminiCli,
  qwenCode,
  mastra,
  mastraLegacy,
  vercel,
  openInference,
  googleAdk,
  strands,
  langfuse,
  mlflow,
  logfire,
  springAi,
  anyAgent,
  openLit,
  openLlmetry,
  genAi,
];

function keysOf(pick: (dialect: Dialect) => string[] | undefined, aliases: string[]): string[] {
  const inOrder = [town, genAi, ...DIALECTS];
  return [...new Set([...inOrder.flatMap((dialect) => pick(dialect) ?? []), ...aliases])];
}

/**
 * Attributes that hold a session id. `thread.id` is left out, because in OpenTelemetry it is an OS thread.
 */
export const SESSION_KEYS = keysOf(
  (dialect) => dialect.sessionKeys,
  [
    'session_id',
    'sessionId',
    'conversation.id',
    'conversation_id',
    'conversationId',
    'thread_id',
    'threadId',
    'gen_ai.session.id',
    'gen_ai.thread.id',
    'langsmith.metadata.session_id',
    'langsmith.metadata.thread_id',
    'metadata.session_id',
    'metadata.thread_id',
  ],
);
export const USER_KEYS = keysOf((dialect) => dialect.userKeys, ['user_id', 'userId']);

export interface DialectMatch {
  /** The most specific dialect that recognised the record. */
  dialect: string;
  parsed: ParsedRecord;
}

function readAttributes(span: Span): DialectMatch | null {
  let found: DialectMatch | null = null;
  for (const dialect of DIALECTS) {
    const parsed = dialect.readSpan?.(span);
    if (parsed?.isCopy) return { dialect: dialect.name, parsed };
    if (parsed && found) fillMissing(found.parsed, parsed);
    else if (parsed) found = { dialect: dialect.name, parsed };
  }
  return found;
}

export function readSpan(span: Span): DialectMatch | null {
  const found = readAttributes(span);
  const original = found?.dialect === langfuse.name ? originalSpan(span) : undefined;
  if (!found || !original) return found;
  const { kind, name, ...fields } = readAttributes(original)?.parsed ?? {};
  const { parsed } = found;
  // Langfuse names an observation after its span, and older versions type most as plain spans.
  if (kind === 'tool' || (parsed.kind === 'chain' && (kind === 'agent' || kind === 'retrieval')))
    parsed.kind = kind;
  if (name && name !== original.name && kind === parsed.kind) parsed.name = name;
  fillMissing(parsed, { ...fields, streamPart: undefined, reporter: original.scope.name });
  return found;
}

export const cleanHistory = (dialect: string, messages: Message[]): Message[] =>
  DIALECTS.find(({ name }) => name === dialect)?.cleanHistory?.(messages) ?? messages;

export function readEvent(log: LogRecord): DialectMatch | null {
  for (const dialect of DIALECTS) {
    const parsed = dialect.readEvent?.(log);
    if (parsed) return { dialect: dialect.name, parsed };
  }
  return null;
}
