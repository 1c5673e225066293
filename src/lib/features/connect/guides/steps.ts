export interface OtlpEndpoint {
  /** The OTLP/HTTP base URL. */
  url: string;
  grpcUrl: string | null;
  needsToken: boolean;
}

export interface Step {
  text: string;
  /** The language, or the file that the code belongs in. */
  title: string;
  code: string;
}

/** `npm run test:snippets` installs, exports and runs what a Python or JavaScript guide shows. */
export interface SetupGuide {
  value: string;
  label: string;
  steps(endpoint: OtlpEndpoint): Step[];
}

type Line = string | false;

export const lines = (...all: Line[]): string => all.filter((line) => line !== false).join('\n');

export const shell = (text: string, ...code: Line[]): Step => ({
  text,
  title: 'Shell',
  code: lines(...code),
});

export const install = (command: string): Step => shell('Install the packages.', command);

export const environment = ({ url, needsToken }: OtlpEndpoint, ...more: string[]): Step =>
  shell(
    'Point the exporter at Lockstep, in the shell that runs your agent.',
    `export OTEL_EXPORTER_OTLP_ENDPOINT=${url}`,
    needsToken && 'export OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20$LOCKSTEP_INGEST_TOKEN"',
    ...more,
  );

export const langfuseEnvironment = ({ url, needsToken }: OtlpEndpoint): Step =>
  shell(
    "Keep Langfuse's SDK, in a version that is built on OpenTelemetry, and change where it sends.",
    `export LANGFUSE_BASE_URL=${url}`,
    'export LANGFUSE_PUBLIC_KEY=lockstep',
    `export LANGFUSE_SECRET_KEY=${needsToken ? '"$LOCKSTEP_INGEST_TOKEN"' : 'unused'}`,
    'export LANGFUSE_MEDIA_UPLOAD_ENABLED=false',
  );

/** OpenInference writes an attribute for each field of each message, and the SDK keeps 128 by default. */
export const MANY_ATTRIBUTES = 'export OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=10000';

export const NAME_THE_SESSION = 'Turn tracing on, and name the conversation that each call belongs to.';
export const START_TRACING = 'Start OpenTelemetry before anything else, unless your app already does.';
