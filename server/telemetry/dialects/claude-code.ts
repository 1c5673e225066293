import type { Attributes } from '../../../src/lib/protocol/records.js';
import { readCounts, toUsage } from '../content/usage.js';
import { asId, asNumber, asText } from '../content/values.js';
import { eventName, type Dialect, type ParsedRecord } from './dialect.js';

const PREFIX = 'claude_code.';

const unlessRedacted = (attributes: Attributes, key: string) =>
  attributes[key] === '<REDACTED>' ? undefined : attributes[key];

function readModelCall(attributes: Attributes): ParsedRecord {
  return {
    kind: 'model',
    model: asText(attributes.model),
    provider: 'anthropic',
    requestId: asText(attributes.request_id),
    usage: toUsage(readCounts(attributes), { cache: true }),
    cost: asNumber(attributes.cost_usd),
    firstTokenMs: asNumber(attributes.ttft_ms),
    durationMs: asNumber(attributes.duration_ms),
    error: asText(attributes.error),
  };
}

/** Titles, summaries and sub-agents have responses too. They are not the conversation's. */
function readResponse(attributes: Attributes): ParsedRecord {
  const isConversation = /^(?:repl_main_thread|sdk|main)/.test(asText(attributes.query_source) ?? 'main');
  const content = isConversation ? asText(unlessRedacted(attributes, 'response')) : undefined;
  return {
    kind: 'content',
    requestId: asText(attributes.request_id),
    output: content && { role: 'assistant', content },
  };
}

function readTool(attributes: Attributes): ParsedRecord {
  const hasFailed = String(attributes.success) === 'false';
  return {
    kind: 'tool',
    name: asText(attributes.tool_name),
    toolCallId: asId(attributes.tool_use_id),
    input: attributes.tool_input ?? attributes.tool_parameters,
    error: hasFailed ? (asText(attributes.error) ?? 'The tool failed') : undefined,
    durationMs: asNumber(attributes.duration_ms),
  };
}

export const claudeCode: Dialect = {
  name: 'claude-code',
  missingContentFix:
    "Set OTEL_LOG_USER_PROMPTS=1 for the user's messages, and OTEL_LOG_ASSISTANT_RESPONSES=1 for the answers (Claude Code 2.1.193 or later).",

  readSpan({ name, attributes }) {
    if (!name.startsWith(PREFIX)) return null;
    if (name === `${PREFIX}llm_request`) return readModelCall(attributes);
    if (name === `${PREFIX}tool`) return readTool(attributes);
    return name === `${PREFIX}interaction`
      ? { kind: 'agent', input: unlessRedacted(attributes, 'user_prompt') }
      : { kind: 'other' };
  },

  // The full name is in the body; the `event.name` attribute lacks the prefix.
  readEvent(log) {
    switch ([log.body, eventName(log)].find((name) => asText(name)?.startsWith(PREFIX))) {
      case `${PREFIX}user_prompt`:
        return { kind: 'prompt', input: unlessRedacted(log.attributes, 'prompt') };
      case `${PREFIX}api_request`:
      case `${PREFIX}api_error`:
        return readModelCall(log.attributes);
      case `${PREFIX}assistant_response`:
        return readResponse(log.attributes);
      case `${PREFIX}tool_result`:
        return readTool(log.attributes);
      default:
        return null;
    }
  },
};
