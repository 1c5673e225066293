import { ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { OTLPLogExporter as GrpcLogs } from '@opentelemetry/exporter-logs-otlp-grpc';
import { OTLPLogExporter as JsonLogs } from '@opentelemetry/exporter-logs-otlp-http';
import { OTLPLogExporter as ProtobufLogs } from '@opentelemetry/exporter-logs-otlp-proto';
import { OTLPTraceExporter as GrpcTraces } from '@opentelemetry/exporter-trace-otlp-grpc';
import { OTLPTraceExporter as JsonTraces } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufTraces } from '@opentelemetry/exporter-trace-otlp-proto';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BatchLogRecordProcessor, LoggerProvider } from '@opentelemetry/sdk-logs';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startTestServer, type TestServer } from '../../support/server.js';

let server: TestServer;
beforeAll(async () => void (server = await startTestServer({ grpcPort: 0 })));
afterAll(() => server.dispose());

describe.each([
  ['protobuf', ProtobufTraces, ProtobufLogs],
  ['JSON', JsonTraces, JsonLogs],
  ['gRPC', GrpcTraces, GrpcLogs],
])('the official exporters, over %s', (transport, TraceExporter, LogExporter) => {
  it.each(['none', 'gzip'])('deliver a conversation with compression %s', async (compression) => {
    const settings = (signal: string): any => ({
      url: transport === 'gRPC' ? `http://127.0.0.1:${server.grpcPort}` : `${server.otlpUrl}/v1/${signal}`,
      compression,
    });
    const resource = resourceFromAttributes({ 'service.name': 'shop' });
    const spanProcessors = [new BatchSpanProcessor(new TraceExporter(settings('traces')))];
    const processors = [new BatchLogRecordProcessor({ exporter: new LogExporter(settings('logs')) })];
    const [traces, logs] = [
      new BasicTracerProvider({ resource, spanProcessors }),
      new LoggerProvider({ resource, processors }),
    ];

    const sessionId = `${transport}-${compression}`;
    const attributes = {
      'gen_ai.operation.name': 'chat',
      'gen_ai.conversation.id': sessionId,
      'gen_ai.usage.input_tokens': 12,
      'gen_ai.request.temperature': 0.5,
      flags: [true, false],
    };
    const span = traces
      .getTracer('library', '2.0')
      .startSpan('chat', { attributes, startTime: [1767225600, 1] });
    const context = trace.setSpan(ROOT_CONTEXT, span);
    const logger = logs.getLogger('library');
    logger.emit({ context, eventName: 'gen_ai.user.message', body: { content: '注文はどこ？' } });
    logger.emit({
      context,
      eventName: 'gen_ai.choice',
      body: { index: 0, message: { content: 'On its way.' } },
    });
    span.addEvent('first token').end();
    await Promise.all([traces.shutdown(), logs.shutdown()]);

    expect(await server.api.get(`/api/traces/${span.spanContext().traceId}`)).toMatchObject({
      spans: [
        {
          span_id: span.spanContext().spanId,
          start_time_unix_nano: '1767225600000000001',
          attributes,
          events: [{ name: 'first token' }],
          resource_attributes: { 'service.name': 'shop' },
          scope: { name: 'library', version: '2.0' },
        },
      ],
      logs: { length: 2 },
    });
    expect(await server.api.get(`/api/session-conversation?sessionId=${sessionId}`)).toMatchObject([
      { userInput: '注文はどこ？', llmOutput: 'On its way.' },
    ]);
    expect(await server.api.get('/api/intake')).toMatchObject({ latest: { sessionId }, refusals: [] });
  });
});
