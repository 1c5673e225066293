import type { AgentSetting } from '../src/lib/protocol/settings.js';

export const DEFAULT_DEBUGGER_PORT = 4000;
export const DEFAULT_OTLP_PORT = 4318;
export const DEFAULT_GRPC_PORT = 4317;
export const DEFAULT_HOST = '127.0.0.1';
export const DEFAULT_AGENT_NAME = 'Agent';

/** The Town agent that `--agent-url` or `agentServerUrl` names, if any. */
export function agentAt(url: string | undefined, name: string): AgentSetting[] {
  return url ? [{ id: 'agent', kind: 'town', name, url }] : [];
}
