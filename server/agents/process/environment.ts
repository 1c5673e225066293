/** The only variables of the server that a program inherits when `inheritEnv` is false. */
const ALWAYS_INHERITED = /^(PATH|PATHEXT|SystemRoot)$/i;

export type Environment = Record<string, string>;

/** The server's variables that a program may have. `redirected` is true if its telemetry is pointed at Lockstep. */
export function inheritedVariables(inheritEnv: boolean | undefined, redirected: boolean): Environment {
  const inherited = Object.entries(process.env).filter(([name]) => {
    if (inheritEnv === false) return ALWAYS_INHERITED.test(name);
    // The owner's token would let an agent drive Lockstep.
    return !name.startsWith('LOCKSTEP_') && !(redirected && name.startsWith('OTEL_EXPORTER_'));
  });
  return Object.fromEntries(inherited) as Environment;
}

/** The standard variables that make an OpenTelemetry SDK export to `endpoint`, and promptly. */
export function exporterVariables(endpoint: string): Environment {
  const token = process.env.LOCKSTEP_INGEST_TOKEN;
  return {
    OTEL_EXPORTER_OTLP_ENDPOINT: endpoint,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/protobuf',
    OTEL_TRACES_EXPORTER: 'otlp',
    OTEL_LOGS_EXPORTER: 'otlp',
    OTEL_BSP_SCHEDULE_DELAY: '250',
    OTEL_BLRP_SCHEDULE_DELAY: '250',
    ...(token && { OTEL_EXPORTER_OTLP_HEADERS: `authorization=Bearer%20${encodeURIComponent(token)}` }),
  };
}
