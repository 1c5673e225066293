import { MODEL_AGENT_ID, type AgentDescription } from '../../src/lib/protocol/agents.js';
import type { Config } from '../../src/lib/protocol/config.js';
import type { Session, Turn } from '../../src/lib/protocol/conversation.js';
import { sumKnown } from '../../src/lib/protocol/measures.js';
import { armName, type ArmName } from '../../src/lib/protocol/run.js';
import type { Agent, Overrides } from '../agents/agent.js';
import { Fault } from '../common/errors.js';
import type { ArmPlan, ByArm } from '../store/run-store.js';
import type { Pricer } from '../telemetry/prices.js';
import { overridesOf } from './overrides.js';
import type { ReplayParts } from './parts.js';

async function describe(agent: Agent, recording: Session, overrides: Overrides): Promise<AgentDescription> {
  try {
    const description = await agent.describe(recording);
    agent.check(overrides, description);
    return description;
  } catch (error) {
    if (!(error instanceof Fault) || error.kind !== 'unavailable') throw error;
    // The run is still made: the agent may be back by its start, or another program may drive it.
    return {
      model: null,
      systemPrompt: null,
      tools: [],
      parameters: {},
      models: [],
      supports: [],
      stateful: true,
      runsRealTools: true,
      notes: [`Its own settings are unknown, since it could not be asked: ${error.message}`],
    };
  }
}

function likelyCost(turns: Turn[], model: string | null, price: Pricer): number | null {
  const calls = turns.flatMap((turn) => turn.modelCalls);
  return sumKnown(calls.map(({ usage }) => usage && price(model, null, usage)));
}

export interface PlanRequest {
  config: Config;
  recording: Session;
  /** The recorded turns that will be paid for. A stateful agent also plays those that a fork inherits. */
  paidTurns(stateful: boolean): Turn[];
}

async function planArm(parts: ReplayParts, request: PlanRequest, arm: ArmName): Promise<ArmPlan> {
  const { config, recording } = request;
  const agent = parts.agents.get((arm === 'variant' && config.variantAgentId) || config.agentId);
  const overrides = overridesOf(config, arm);
  const base = await describe(agent, recording, overrides);
  const { stateful, runsRealTools } = base;

  const model = overrides.model ?? base.model;
  const kept = overrides.tools?.map((name) => base.tools.find((tool) => tool.name === name) ?? { name });
  const descriptions = new Map(Object.entries(overrides.toolDescriptions ?? {}));
  const tools = (kept ?? base.tools).map((tool) =>
    descriptions.has(tool.name) ? { ...tool, description: descriptions.get(tool.name) } : tool,
  );
  const price = await parts.pricer();
  const cost = likelyCost(request.paidTurns(stateful), model, price);
  const unpriced = config.costCap != null && likelyCost(recording.turns, model, price) === null;
  const notes = [
    ...base.notes,
    ...(unpriced ? ['No cost is known for this arm, so the cost cap may not stop it.'] : []),
  ];
  return {
    baseline: { systemPrompt: base.systemPrompt, tools: base.tools.map(({ name }) => name) },
    setup: {
      agent: agent.summary,
      model,
      systemPrompt: overrides.systemPrompt ?? base.systemPrompt,
      tools,
      parameters: { ...base.parameters, ...overrides.parameters },
      stateful,
      runsRealTools,
      notes,
      likelyCost: cost,
    },
  };
}

/** Works out what each arm will run on. Throws an `invalid` fault for a config that could not be carried out. */
export async function planArms(parts: ReplayParts, request: PlanRequest): Promise<ByArm<ArmPlan>> {
  if (request.config.onDrift === 'adapt' && !parts.models.analysis()) {
    throw new Fault('invalid', 'Adapting messages needs an analysis model. Set one in the settings.');
  }
  const plans = armName.options.map(async (arm) => [arm, await planArm(parts, request, arm)] as const);
  return Object.fromEntries(await Promise.all(plans));
}

/** Only direct replay can start in mid-conversation, and it does so from the recorded history. */
export function forSingleTurn(config: Config): Config {
  const agents = [config.agentId, config.variantAgentId ?? config.agentId];
  if (agents.some((agentId) => agentId !== MODEL_AGENT_ID)) {
    throw new Fault('invalid', `Only the "${MODEL_AGENT_ID}" agent can replay a single turn.`);
  }
  return { ...config, history: 'recorded' };
}
