import { z } from 'zod';
import { agentDescription, agentSummary } from '../../../src/lib/protocol/agents.js';
import { id, json } from '../../../src/lib/protocol/common.js';
import { agentRefs } from '../../../src/lib/protocol/config.js';
import type { Agents } from '../../agents/index.js';
import type { Datasets } from '../../datasets/index.js';
import type { ProviderModels } from '../../providers/index.js';
import { AppError } from '../../util/errors.js';
import type { Replay } from '../../replay/index.js';
import { fromText } from '../../telemetry/content/values.js';
import { route } from '../route.js';

export interface AgentRouteDeps {
  agents: Agents;
  datasets: Datasets;
  models: ProviderModels;
  replay: Replay;
}

export function agentRoutes({ agents, datasets, models, replay }: AgentRouteDeps) {
  return [
    route({
      method: 'get',
      path: '/api/agents',
      summary: 'The agents that a session can be replayed against',
      access: { may: 'browse' },
      answer: z.array(agentSummary),
      handle: () => agents.list(),
    }),
    route({
      method: 'get',
      path: '/api/agent-config',
      summary: "An agent's model, prompt and tools, and what a variant can change",
      access: { may: 'replay' },
      query: z.object({
        agentId: id.optional(),
        sessionId: id.optional(),
        datasetId: id.optional().meta({ description: 'Makes `sessionId` the id of a case of this dataset' }),
        turn: z.coerce.number().int().min(0).optional(),
        spanId: id.optional(),
      }),
      answer: agentDescription,
      handle: ({ query: { agentId, sessionId, datasetId, ...scope } }) =>
        sessionId === undefined
          ? agents.get(agentId).describe(null)
          : replay.describe(
              agentId,
              sessionId,
              scope,
              datasetId === undefined ? undefined : datasets.versions.recordings(datasetId),
            ),
    }),
    route({
      method: 'get',
      path: '/api/agent-refs',
      summary: "The branches and tags in the repository of an agent's program",
      access: { may: 'replay' },
      query: z.object({ agentId: id.optional() }),
      answer: agentRefs,
      handle: ({ query }) => {
        const { repository, summary } = agents.get(query.agentId);
        const problem = `${summary.name} is not a program that Lockstep starts from a checkout.`;
        return repository?.refs() ?? { problem, current: null, refs: [] };
      },
    }),
    route({
      method: 'get',
      path: '/api/available-models',
      summary: 'Models to suggest, from the agent and the providers',
      access: { may: 'replay' },
      query: z.object({ agentId: id.optional() }),
      answer: z.object({ models: z.array(z.string()) }),
      handle: async ({ query }) => {
        const agent = agents.get(query.agentId);
        const own = await agent.describe(null).then(
          (description) => description.models,
          (error: unknown) => {
            if (error instanceof AppError) return agent.suggestedModels;
            throw error;
          },
        );
        return { models: [...new Set([...own, ...(await models.suggest())])] };
      },
    }),
    route({
      method: 'post',
      path: '/api/recorded-tools/:secret',
      summary:
        "A tool's recorded result, for an agent in mid-turn. It is sent this address as x-lockstep-tools-url",
      // The secret in the path is the credential, and opens one arm's recorded results.
      access: 'public',
      body: z.object({ name: z.string().min(1), arguments: json.optional() }),
      answer: z.object({ output: json, error: z.string().optional() }),
      handle: ({ params, body: { name, arguments: input = null } }) =>
        agents.recordedTools.answer(params.secret, name, typeof input === 'string' ? fromText(input) : input),
    }),
  ];
}
