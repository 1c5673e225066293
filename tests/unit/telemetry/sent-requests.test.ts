import { describe, expect, test } from 'vitest';
import { readParts } from '../../../server/telemetry/content/parts.js';
import { decodeRequest } from '../../support/captures.js';
import { readRecordedCalls, readSession } from '../../support/read-sessions.js';
import { bodyOf, WIRES } from '../../support/request-bodies.js';
import { compareRequests } from '../../support/request-comparison/index.js';
import { endpointOf } from '../../support/request-comparison/read-body.js';
import { allSentRequests, loadSentRequests, type SentRequests } from '../../support/sent-requests.js';

function callsOf({ telemetry }: SentRequests) {
  const batches = telemetry.map(decodeRequest);
  return readRecordedCalls({
    spans: batches.flatMap(({ spans }) => spans),
    logs: batches.flatMap(({ logs }) => logs),
  });
}

/** What a gap must say to explain each difference. The text of a message, or the model, may never differ. */
const EXPLANATIONS: Record<string, RegExp> = {
  'system text': /system prompt/,
  'system blocks': /system prompt/,
  'system role': /system prompt/,
  // These are listed by the number of their message, which a missing system message shifts.
  'other message fields': /system prompt/,
  'message parts': /images or files/,
  attachments: /image|file|attachment/,
  'JSON spelling': /spacing|keys of a tool/,
  'tool error flags': /marked as errors/,
  'reasoning blocks': /signatures/,
  'cache marks': /cache marks/,
  tools: /schemas|which tools|tools of a call/,
  'strict tools': /strict|which tools|tools of a call/,
  'built-in tools': /built-in|tools of a call/,
  tool_choice: /tool choice/,
  parallel_tool_calls: /parallel tool calls/,
  response_format: /response format|fit a schema/,
  temperature: /temperature/,
  top_p: /sampling parameter/,
  frequency_penalty: /sampling parameter/,
  seed: /seed/,
  stop: /stop sequences/,
  stop_sequences: /stop sequences/,
  thinking: /reasoning settings/,
  reasoning_effort: /reasoning settings/,
  max_tokens: /defaults that it adds/,
  max_completion_tokens: /max_completion_tokens|token limit/,
  max_output_tokens: /token limit/,
  ...Object.fromEntries(
    ['logit_bias', 'prompt_cache_key', 'verbosity', 'metadata', 'store', 'truncation', 'include'].map(
      (key) => [key, /provider options/],
    ),
  ),
};

/**
 * The AI SDK records the temperature that the agent asked for, and then leaves it out for a model that refuses one.
 * Replay does the same when it fits the request, so the recorded value needs no gap.
 */
const DROPPED_BY_THE_SDK = { 'vercel-ai-7/history': ['temperature'] };

/** Nothing in the telemetry of these tells one API from another. */
const API_NOT_SHOWN = /^python-(strands|llamaindex|langfuse\/structured-output)/;

describe.each(allSentRequests())('$name', (capture) => {
  test('each request is the one that the SDK sent, or a gap says how it differs', () => {
    const calls = callsOf(capture);
    expect(calls.map(({ turn, inConversation, request }) => [turn, inConversation, request?.api])).toEqual(
      capture.calls.map(({ turn, path }) => [
        turn,
        true,
        API_NOT_SHOWN.test(capture.name) ? null : WIRES[endpointOf(path)].api,
      ]),
    );
    const unexplained = calls.flatMap(({ model, request, gaps }, index) => {
      const sent = capture.calls[index];
      return compareRequests(sent, { path: sent.path, body: bodyOf(sent.path, model, request!) })
        .filter(({ aspect }) => !gaps.some(({ message }) => EXPLANATIONS[aspect]?.test(message)))
        .map((difference) => ({ index, ...difference }));
    });
    const aspects = [...new Set(unexplained.map(({ aspect }) => aspect))];
    expect(aspects, JSON.stringify(unexplained)).toEqual(DROPPED_BY_THE_SDK[capture.name] ?? []);
    if (capture.library.startsWith('openinference')) expect(calls.flatMap(({ gaps }) => gaps)).toEqual([]);
  });
});

test.each(['openinference-langgraph', 'mastra'])(
  '%s names the agent of each call of a handoff',
  (library) => {
    const agents = callsOf(loadSentRequests(library, 'handoff')).map(({ agent }) => agent);
    expect([...new Set(agents)]).toEqual(['shop', 'billing']);
  },
);

test("Mastra's bare name of a built-in tool is not taken for a function", () => {
  const [{ request, gaps }] = callsOf(loadSentRequests('mastra', 'responses'));
  expect(request!.tools.map(({ name }) => name)).toEqual(['get_order', 'refund']);
  expect(gaps).toContainEqual(expect.objectContaining({ subject: 'builtInTools' }));
});

test('an image that MLflow moved to its own store is missing, and is not taken for an address', () => {
  const image_url = { url: 'mlflow-attachment://c6460567?content_type=image%2Fpng&size=70' };
  expect(readParts([{ type: 'image_url', image_url }])).toMatchObject([{ type: 'file', url: null }]);
});

test('Strands times the first token in milliseconds', () => {
  const batches = loadSentRequests('python-strands', 'settings').telemetry.map(decodeRequest);
  const { metrics } = readSession(batches.flatMap(({ spans }) => spans)).turns[1]!;
  expect(metrics.timeToFirstTokenMs).toBeGreaterThan(0);
  expect(metrics.timeToFirstTokenMs).toBeLessThanOrEqual(metrics.durationMs!);
});
