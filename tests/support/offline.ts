import { startLoopback } from './loopback.js';

/** Switches off what each library would send to its makers, or fetch from them. */
const NO_TELEMETRY = {
  DO_NOT_TRACK: '1',
  CREWAI_DISABLE_TELEMETRY: 'true',
  CREWAI_DISABLE_TRACKING: 'true',
  CREWAI_DISABLE_VERSION_CHECK: 'true',
  CREWAI_TRACING_ENABLED: 'false',
  HF_HUB_OFFLINE: '1',
  HF_HUB_DISABLE_TELEMETRY: '1',
  LANGSMITH_TRACING: 'false',
  LITELLM_LOCAL_MODEL_COST_MAP: 'True',
  LOGFIRE_SEND_TO_LOGFIRE: 'false',
  MASTRA_TELEMETRY_DISABLED: '1',
  MLFLOW_DISABLE_TELEMETRY: 'true',
  MLFLOW_MODEL_CATALOG_URI: '',
  TRACELOOP_TELEMETRY: 'false',
};

/**
 * The whole environment for a program that uses real libraries against the scripted model at `modelUrl`. Its proxy
 * forwards nothing, and lists in `attempts` each address beyond loopback that the program asked for.
 */
export async function startOffline(modelUrl: string, home: string) {
  const attempts: string[] = [];
  const proxy = await startLoopback(({ url }, response) => {
    attempts.push(url!);
    response.writeHead(403).end();
  });
  proxy.server.on('connect', ({ url }, socket) => {
    attempts.push(url!);
    socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  const env = {
    ...NO_TELEMETRY,
    HOME: home,
    HTTP_PROXY: proxy.url,
    HTTPS_PROXY: proxy.url,
    NO_PROXY: '127.0.0.1',
    NODE_USE_ENV_PROXY: '1',
    OPENAI_API_KEY: 'unused',
    OPENAI_BASE_URL: `${modelUrl}/v1`,
    OPENAI_API_BASE: `${modelUrl}/v1`,
    GOOGLE_API_KEY: 'unused',
    GOOGLE_GEMINI_BASE_URL: modelUrl,
    PYTHONUTF8: '1',
  };
  return { env, attempts, stop: proxy.stop };
}
