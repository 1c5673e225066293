import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { addKey } from '../support/members.js';
import { startTestServer } from '../support/server.js';
import { installed } from './support/services.js';
import { SLOW } from './support/shop.js';

test("Langfuse's, OpenInference's and OpenTelemetry's Python packages score a turn", SLOW, async () => {
  const server = await startTestServer();
  onTestFinished(() => server.dispose());
  const env = {
    LANGFUSE_BASE_URL: server.otlpUrl,
    LANGFUSE_PUBLIC_KEY: 'lockstep',
    LANGFUSE_SECRET_KEY: (await addKey(server.api, 'ingest')).token,
    LANGFUSE_MEDIA_UPLOAD_ENABLED: 'false',
  };
  const python = installed('scores', 'bin/python');
  const { stderr } = await promisify(execFile)(python, ['tests/agents/services/scores/send.py'], { env });
  expect(stderr).toContain('The score "essay" was refused');

  const { turns } = await server.api.get('/api/session?sessionId=python');
  expect(turns).toMatchObject([{ userInput: 'Refund me' }]);
  const [{ trace_id: traceId, modelCalls }] = turns;
  const { spanId } = modelCalls[0];
  const scores = await server.api.get('/api/scores?sessionId=python');
  expect(scores.sort((a, b) => a.name.localeCompare(b.name))).toMatchObject([
    { name: 'correct', value: false, source: 'langfuse', traceId, spanId },
    { name: 'feedback', value: 'down', comment: 'It refused', traceId, spanId: null },
    { name: 'polite', value: 0, label: 'curt', source: 'openinference', traceId, spanId },
    { name: 'relevance', value: 0.5, source: 'otel', traceId, spanId },
    { name: 'solved', value: 'no', source: 'openinference', traceId, spanId: null },
    { name: 'stars', value: 2, source: 'langfuse', traceId: null },
  ]);
});
