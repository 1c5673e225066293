import type { Attributes } from '../../../src/lib/protocol/records.js';
import { parameterReader } from '../content/setup.js';
import { countReader, toUsage } from '../content/usage.js';
import { asId, asNumber, asText } from '../content/values.js';
import type { Dialect, RecordKind, ParsedRecord } from './dialect.js';

const KINDS = new Map<string, RecordKind>([
  ['chat', 'model'],
  ['generate_content', 'model'],
  ['text_completion', 'model'],
  ['embeddings', 'embedding'],
  ['execute_tool', 'tool'],
  ['invoke_agent', 'agent'],
  ['invoke_workflow', 'agent'],
  ['agent_step', 'step'],
  ['create_agent', 'other'],
]);

export const readGenAiCounts = countReader('gen_ai.usage.', 'llm.usage.');
const readParameters = parameterReader('gen_ai.request.');

function readTool(attributes: Attributes): ParsedRecord {
  // Google ADK gives parallel calls one more span, which only repeats their results.
  if (attributes['gen_ai.tool.name'] === '(merged tools)') return { kind: 'other' };
  return {
    kind: 'tool',
    name: asText(attributes['gen_ai.tool.name']),
    toolCallId: asId(attributes['gen_ai.tool.call.id'] ?? attributes['gen_ai.tool.call_id']),
    input: attributes['gen_ai.tool.call.arguments'],
    output: attributes['gen_ai.tool.call.result'],
  };
}

function firstTokenMs(attributes: Attributes) {
  const seconds = asNumber(
    attributes['gen_ai.response.time_to_first_chunk'] ??
      attributes['gen_ai.client.operation.time_to_first_chunk'] ??
      attributes['gen_ai.server.time_to_first_token'],
  );
  return seconds === undefined ? undefined : seconds * 1000;
}

/** Reads the attributes of the GenAI conventions, which are the same on a span, a span event and a log. */
export function readGenAi(attributes: Attributes): ParsedRecord | null {
  const operation = asText(attributes['gen_ai.operation.name']);
  const kind = KINDS.get(operation ?? '');
  if (kind === 'tool' || (!kind && attributes['gen_ai.tool.name'])) return readTool(attributes);
  if (operation === 'retrieval' || attributes['langsmith.span.kind'] === 'retriever') {
    return {
      kind: 'retrieval',
      input: attributes['gen_ai.retrieval.query.text'] ?? attributes['gen_ai.prompt'],
      output: attributes['gen_ai.retrieval.documents'] ?? attributes['gen_ai.completion'],
    };
  }

  const parsed: ParsedRecord = {
    kind,
    name: asText(attributes['gen_ai.agent.name']),
    input: attributes['gen_ai.input.messages'] ?? attributes['gen_ai.prompt'],
    output: attributes['gen_ai.output.messages'] ?? attributes['gen_ai.completion'],
    system: attributes['gen_ai.system_instructions'],
    tools: attributes['gen_ai.tool.definitions'],
    model: asText(attributes['gen_ai.request.model']),
    responseModel: asText(attributes['gen_ai.response.model']),
    provider: asText(attributes['gen_ai.provider.name'] ?? attributes['gen_ai.system']),
    finishReason: attributes['gen_ai.response.finish_reasons'],
    firstTokenMs: firstTokenMs(attributes),
    cost: asNumber(attributes['gen_ai.usage.cost']),
    parameters: readParameters(attributes),
    usage: toUsage(readGenAiCounts(attributes)),
  };
  const hasContent = parsed.input !== undefined || parsed.output !== undefined;
  if (!kind && (parsed.usage || (parsed.model && (hasContent || !operation)))) parsed.kind = 'model';
  else if (!kind && hasContent) parsed.kind = 'chain';
  return parsed.kind || parsed.model || parsed.system ? parsed : null;
}

export const genAi: Dialect = {
  name: 'genai',
  missingContentFix:
    'In Python, set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY. In JavaScript and older libraries, set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true, and export logs as well as traces.',
  sessionKeys: ['gen_ai.conversation.id', 'session.id'],
  userKeys: ['user.id', 'enduser.id', 'gen_ai.user.id'],
  readSpan: (span) => readGenAi(span.attributes),
};
