import type { Fragment, Setup } from '../fragment.js';
import { modelOf, type Call } from './steps.js';

export type Origin = Pick<Fragment, 'service' | 'environment' | 'release'>;

/** The call that stands for the session: the first with tools, or else with a model, or else the first. */
interface MainCall extends Origin {
  rank: number;
  model: string | null;
  provider: string | null;
  setup: Setup;
}

/** What the conversation's calls so far say about the agent. */
export interface AgentSummary {
  main?: MainCall;
  firstPrompt?: string;
  firstAgent?: string;
  hasSeveralAgents?: boolean;
  /** The setup of the first call that has its history, which the later ones are compared with. */
  usual?: { systemPrompt: string | null; tools: string[] };
  systemPromptVaries?: boolean;
  toolsVary?: boolean;
}

/** Adds the conversation's next call. `originOf` describes the trace that holds it. */
export function addConversationCall(
  summary: AgentSummary,
  call: Call,
  originOf: (traceId: string) => Origin,
): void {
  const { setup, agent, provider = null } = call;
  const { systemPrompt, tools } = setup;
  const model = modelOf(call);
  const rank = tools.length > 0 ? 2 : model ? 1 : 0;
  if (rank > (summary.main?.rank ?? -1)) {
    const { service, environment, release } = originOf(call.traceId);
    summary.main = { rank, model, provider, setup, service, environment, release };
  }
  if (systemPrompt) summary.firstPrompt ??= systemPrompt;
  if (agent !== undefined && agent !== (summary.firstAgent ??= agent)) summary.hasSeveralAgents = true;

  if (!call.history) return;
  const usual = (summary.usual ??= { systemPrompt, tools: tools.map(({ name }) => name) });
  summary.systemPromptVaries ||= systemPrompt !== usual.systemPrompt;
  summary.toolsVary ||=
    tools.length !== usual.tools.length || tools.some(({ name }, at) => name !== usual.tools[at]);
}
