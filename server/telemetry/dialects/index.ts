import type { LogRecord, Span } from '../../../src/lib/protocol/records.js';
import { fillIn } from '../content/values.js';
import { claudeCode } from './claude-code.js';
import type { Dialect, Reading } from './dialect.js';
import { geminiCli } from './gemini-cli.js';
import { genAi } from './genai.js';
import { googleAdk } from './google-adk.js';
import { langfuse } from './langfuse.js';
import { mastra } from './mastra.js';
import { openInference } from './openinference.js';
import { openLlmetry } from './openllmetry.js';
import { qwenCode } from './qwen-code.js';
import { town } from './town.js';
import { vercel } from './vercel.js';

/** Most specific first. Many libraries mix their own attributes with the conventions, which come last. */
export const DIALECTS: readonly Dialect[] = [
  town,
  claudeCode,
  geminiCli,
  qwenCode,
  mastra,
  vercel,
  openInference,
  googleAdk,
  langfuse,
  openLlmetry,
  genAi,
];

function keysOf(pick: (dialect: Dialect) => string[] | undefined, aliases: string[]): string[] {
  const inOrder = [town, genAi, ...DIALECTS];
  return [...new Set([...inOrder.flatMap((dialect) => pick(dialect) ?? []), ...aliases])];
}

/** `thread.id` is not among them: in OpenTelemetry it is a thread of the operating system. */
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

export interface DialectReading {
  /** The most specific dialect that knew the record. */
  dialect: string;
  reading: Reading;
}

export function readSpan(span: Span): DialectReading | null {
  let found: DialectReading | null = null;
  for (const dialect of DIALECTS) {
    const reading = dialect.readSpan?.(span);
    if (reading && found) fillIn(found.reading, reading);
    else if (reading) found = { dialect: dialect.name, reading };
  }
  return found;
}

export function readEvent(log: LogRecord): DialectReading | null {
  for (const dialect of DIALECTS) {
    const reading = dialect.readEvent?.(log);
    if (reading) return { dialect: dialect.name, reading };
  }
  return null;
}
