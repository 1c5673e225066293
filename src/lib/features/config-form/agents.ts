import { api } from '../../client/api.js';
import type {
  AgentCapabilities,
  AgentDescription,
  AgentSummary,
  RecordedPrompt,
} from '../../protocol/agents.js';
import type { AgentRefs } from '../../protocol/config.js';
import type { ReplayScope } from '../../protocol/preview.js';

export interface KnownPrompt extends RecordedPrompt {
  /** The first session that has it, if there are several. */
  sessionId?: string;
}

export interface DescribedAgent extends AgentDescription {
  id: string;
  capabilities: AgentCapabilities;
  /** Empty if the agent does not report its prompt. */
  prompts: KnownPrompt[];
  /** Each session has its own model and parameters, so those given here are only the first one's. */
  variesBySession: boolean;
  /** Only for an agent that Lockstep starts from a folder. */
  repository?: AgentRefs;
}

/** The agents of the control and of the prompt that is being edited: usually the same one. */
export interface AgentPair {
  control: DescribedAgent;
  variant: DescribedAgent;
  /** Those that the grid's other prompts name. */
  others?: DescribedAgent[];
}

/** How many of an experiment's sessions are read for their prompts and tools. */
const SAMPLE_SIZE = 12;

export const allAgents = ({ control, variant, others = [] }: AgentPair): DescribedAgent[] => [
  control,
  variant,
  ...others,
];

export const eitherCan = (agents: AgentPair, capability: keyof AgentCapabilities): boolean =>
  allAgents(agents).some(({ capabilities }) => capabilities[capability]);

export const takesRefs = ({ repository }: DescribedAgent): boolean => repository?.problem === null;

/** Whether no variant could differ from this agent, other than by being another agent. */
export const takesNoChange = (agent: DescribedAgent): boolean =>
  agent.supports.length === 0 && !agent.repository;

/** Whether the agent's model, prompts and tools are known from each recording, rather than by asking it. */
const isReadFromRecording = ({ replaysRequests, usesGateway }: AgentCapabilities) =>
  replaysRequests || usesGateway;

function promptsOf(
  { replaysRequests }: AgentCapabilities,
  { prompts, systemPrompt }: AgentDescription,
): KnownPrompt[] {
  if (prompts?.length) return prompts;
  // A recording with no system message has an empty prompt, to which text can be added.
  return systemPrompt === null && !replaysRequests
    ? []
    : [{ text: systemPrompt ?? '', agent: null, turns: [] }];
}

function firstOfEach<Item>(items: Item[], keyOf: (item: Item) => string): Item[] {
  const firsts = new Map<string, Item>();
  for (const item of items) if (!firsts.has(keyOf(item))) firsts.set(keyOf(item), item);
  return [...firsts.values()];
}

/** An agent that is read from recordings has the prompts and tools of a sample of the sessions. */
async function describeSetup(
  { id, capabilities }: AgentSummary,
  sessionIds: string[],
  scope: ReplayScope,
  signal: AbortSignal,
): Promise<DescribedAgent> {
  const read = (sessionId?: string) =>
    api.get('/api/agent-config', { agentId: id, sessionId, ...scope }, signal);
  if (!isReadFromRecording(capabilities) || sessionIds.length === 1) {
    const description = await read(sessionIds.length === 1 ? sessionIds[0] : undefined);
    return {
      ...description,
      id,
      capabilities,
      prompts: promptsOf(capabilities, description),
      variesBySession: false,
    };
  }
  const step = Math.ceil(sessionIds.length / SAMPLE_SIZE);
  const sample = sessionIds.filter((_, index) => index % step === 0);
  const readings = sample.map(async (sessionId) => ({ sessionId, ...(await read(sessionId)) }));
  // Skip sessions that cannot be read. The preview reports them.
  const found = (await Promise.allSettled(readings)).flatMap((it) =>
    it.status === 'fulfilled' ? [it.value] : [],
  );
  const prompts = found.flatMap((one) =>
    promptsOf(capabilities, one).map((it) => ({ ...it, sessionId: one.sessionId })),
  );
  return {
    ...(found[0] ?? (await readings[0]!)),
    id,
    capabilities,
    prompts: firstOfEach(prompts, ({ text }) => text),
    tools: firstOfEach(
      found.flatMap(({ tools }) => tools),
      ({ name }) => name,
    ),
    variesBySession: true,
  };
}

/** An agent as the form shows it. */
export async function describeAgent(
  agent: AgentSummary,
  sessionIds: string[],
  scope: ReplayScope,
  signal: AbortSignal,
): Promise<DescribedAgent> {
  const [setup, repository] = await Promise.all([
    describeSetup(agent, sessionIds, scope, signal),
    agent.capabilities.takesRefs ? api.get('/api/agent-refs', { agentId: agent.id }, signal) : undefined,
  ]);
  return { ...setup, repository };
}
