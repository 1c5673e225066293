import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { decodePayload } from '../../server/ingest/otlp/decode/index.js';
import type { Session } from '../../src/lib/protocol/conversation.js';

const FIXTURES = join(import.meta.dirname, '../fixtures');

function loadCapture(folder: string, name: string) {
  const read = (file: string) => readFileSync(join(FIXTURES, folder, name, file));
  const expected = JSON.parse(read('expected.json').toString());
  const requests = (expected.requests as any[]).map(({ file, path, contentType, contentEncoding }) => ({
    path: path as string,
    headers: { 'content-type': contentType, ...(contentEncoding && { 'content-encoding': contentEncoding }) },
    body: read(file),
  }));
  return { name: `${folder}/${name}`, expected, requests };
}

export type Capture = ReturnType<typeof loadCapture>;

/** The requests that real libraries sent, each with the session that Lockstep should read from them. */
export const CAPTURES = ['captures', 'hard-captures'].flatMap((folder) =>
  readdirSync(join(FIXTURES, folder)).map((name) => loadCapture(folder, name)),
);

export const decodeRequest = ({ path, headers, body }: Capture['requests'][number]) =>
  decodePayload({
    signal: path.endsWith('logs') ? 'logs' : 'traces',
    encoding: headers['content-type'].includes('json') ? 'json' : 'protobuf',
    gzip: headers['content-encoding'] === 'gzip',
    body,
  }).batch;

export function expectToMatch(session: Session, { name, expected }: Capture) {
  if (expected.sessionId !== null) expect(session.sessionId).toBe(expected.sessionId);
  expect(session.inferred).toBe(expected.sessionId === null);
  const { model, systemPrompt, wrapsSystemPrompt } = expected;
  expect(session).toMatchObject({
    model,
    systemPrompt: wrapsSystemPrompt ? expect.stringContaining(systemPrompt) : systemPrompt,
  });
  if (name.startsWith('hard')) expectScriptedTurns(session, expected);
  else expectTotals(session, expected);
}

/** Checks a capture that `tests/recorder` made, whose expected values are given turn by turn. */
function expectScriptedTurns(session: Session, expected: any) {
  expect(session.parameters.temperature).toBe(expected.lacksTemperature ? undefined : 0.2);
  const parts = session.turns.flatMap((turn) => turn.agentMessages).flatMap((message) => message.parts);
  expect(parts.filter((part) => part.type === 'unknown')).toEqual([]);
  const turns = session.turns.map(({ agentMessages, toolCalls, modelCalls, metrics, ...turn }) => ({
    ...turn,
    ...metrics,
    texts: agentMessages.flatMap(({ parts }) =>
      parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])),
    ),
    toolCalls,
    modelCalls: modelCalls.length,
    cachedInputTokens: metrics.cachedInputTokens ?? 0,
  }));
  const toolCall = ({ failure, ...call }: any) => ({
    ...call,
    error: null,
    ...(failure && failureOf(failure)),
  });
  /** A library may record a failure only as the tool's result, or beside it without its message. */
  function failureOf(message: string) {
    const told = expect.stringContaining(message);
    if (!expected.masksToolErrors) return { [expected.lacksToolFailures ? 'output' : 'error']: told };
    return { error: expect.any(String), output: expect.toBeOneOf([told, { error: message }]) };
  }
  const anyPng = () => ({ url: expect.stringMatching(/^data:image\/png;base64,iVBOR/) });
  expect(turns).toMatchObject(
    expected.turns.map((turn: any) => ({
      ...turn,
      cachedInputTokens: turn.cachedInputTokens ?? 0,
      toolCalls: turn.toolCalls.map(toolCall),
      ...(expected.encodesImages && { userImages: turn.userImages.map(anyPng) }),
      error: null,
    })),
  );
  if (expected.timesFirstToken) expect(session.turns[0]?.metrics.timeToFirstTokenMs).toBeGreaterThan(0);
}

function expectTotals(session: Session, expected: any) {
  expect(session.turns).toMatchObject(expected.turns);
  expect(session.metrics.partial).toBe(session.gaps.some((gap) => gap.kind === 'dropped_attributes'));
  expect(session.metrics).toMatchObject({
    inputTokens: expected.inputTokens,
    outputTokens: expected.outputTokens,
    toolCallCount: expected.toolCalls.length,
  });
  expect(session.metrics.cachedInputTokens ?? 0).toBe(expected.cachedInputTokens ?? 0);
  expect(session.turns.flatMap((turn) => turn.toolCalls)).toMatchObject(expected.toolCalls);

  const { extra } = expected;
  if (!extra) return;
  const calls = session.turns.flatMap((turn) => turn.modelCalls);
  expect(calls.map((call) => call.responseModel)).toEqual(Array(extra.modelCalls).fill(extra.responseModel));
  expect(session.tools.map((tool) => tool.name)).toEqual(
    extra.toolDefinitions === 'none' ? [] : extra.toolNames,
  );
  const hasSchemas = extra.toolDefinitions === 'full';
  expect(session.tools.some((tool) => tool.parameters && tool.description)).toBe(hasSchemas);
  expect(session.gaps.some((gap) => gap.kind === 'no_tool_schemas')).toBe(!hasSchemas);
  const details = session.turns.flatMap(({ toolCalls }, turn) =>
    toolCalls.map(({ name, input, output }) => ({ turn, name, arguments: input, result: output })),
  );
  expect(details).toMatchObject(extra.toolCallDetails);
}
