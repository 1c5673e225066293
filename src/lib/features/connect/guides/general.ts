import { environment, lines, type OtlpEndpoint, type SetupGuide, type Step } from './steps.js';

const LOADED_AT = Date.now();

function testSpan({ url, needsToken }: OtlpEndpoint): Step {
  const id = (bytes: number) => String(LOADED_AT).padStart(bytes * 2, '0');
  const attribute = (key: string, stringValue: string) =>
    `    ${JSON.stringify({ key, value: { stringValue } })}`;
  const attributes = [
    attribute('gen_ai.operation.name', 'chat'),
    attribute('gen_ai.conversation.id', 'hello'),
    attribute('gen_ai.input.messages', '[{"role":"user","content":"Is this on?"}]'),
    attribute('gen_ai.output.messages', '[{"role":"assistant","content":"It is."}]'),
  ];
  return {
    text: 'Send one span by hand, from the machine that your agent runs on, to check the way here.',
    title: 'Shell',
    code: lines(
      `curl ${url}/v1/traces -H 'Content-Type: application/json' \\`,
      needsToken && '  -H "Authorization: Bearer $LOCKSTEP_INGEST_TOKEN" \\',
      `  -d '{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"chat",`,
      `  "traceId":"${id(16)}","spanId":"${id(8)}",`,
      `  "startTimeUnixNano":"${LOADED_AT}000000","attributes":[`,
      attributes.join(',\n'),
      `  ]}]}]}]}'`,
    ),
  };
}

export const GENERAL_GUIDES: SetupGuide[] = [
  {
    value: 'opentelemetry',
    label: 'OpenTelemetry',
    steps: (endpoint) => [
      {
        ...environment(endpoint, 'export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf'),
        text: 'Point the exporter at Lockstep, and put gen_ai.conversation.id on any span of each turn. Most libraries send no messages until asked: Python and JavaScript, above, show how.',
      },
      testSpan(endpoint),
    ],
  },
  {
    value: 'coding-agents',
    label: 'Coding agents',
    steps: (endpoint) => [
      {
        text: 'Gemini CLI reads this from its settings. So does Qwen Code, from .qwen/settings.json.',
        title: '.gemini/settings.json',
        code: `{
  "telemetry": {
    "enabled": true,
    "target": "local",
    "otlpEndpoint": "${endpoint.url}",
    "otlpProtocol": "http",
    "logPrompts": true,
    "traces": true
  }
}`,
      },
      {
        ...environment(
          endpoint,
          'export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf',
          'export OTEL_LOGS_EXPORTER=otlp',
          'export OTEL_LOG_USER_PROMPTS=1',
          'export OTEL_LOG_ASSISTANT_RESPONSES=1',
          'export CLAUDE_CODE_ENABLE_TELEMETRY=1',
        ),
        text: 'Claude Code takes variables. It sends its answers from version 2.1.193 on.',
      },
    ],
  },
  {
    value: 'collector',
    label: 'Collector',
    steps: ({ url, needsToken }) => [
      {
        text: 'Add Lockstep beside the exporters that your OpenTelemetry Collector already has.',
        title: 'config.yaml',
        code: lines(
          'exporters:',
          '  otlphttp/lockstep:',
          `    endpoint: ${url}`,
          needsToken && '    headers:\n      Authorization: Bearer ${env:LOCKSTEP_INGEST_TOKEN}',
          'service:',
          '  pipelines:',
          '    traces:\n      receivers: [otlp]\n      exporters: [otlphttp/lockstep]',
          '    logs:\n      receivers: [otlp]\n      exporters: [otlphttp/lockstep]',
        ),
      },
    ],
  },
];
