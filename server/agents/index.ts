import type { AgentDescription, AgentExchange, AgentSummary } from '../../src/lib/protocol/agents.js';
import type { AgentSetting, AgentSource } from '../../src/lib/protocol/settings.js';
import type { SettingsStore } from '../settings/settings-store.js';
import { AppError, found } from '../util/errors.js';
import type { Agent, ExchangeRequest } from './agent.js';
import type { AdapterDeps, AgentAdapter } from './agent-kind.js';
import { AGENT_KINDS } from './kinds.js';
import { RecordedTools, type RecordedToolsDeps } from './recorded-tools.js';
import { BUILT_IN_AGENTS, withCapabilities } from './registry.js';

export interface AgentsDeps extends Omit<AdapterDeps, 'recordedTools'>, RecordedToolsDeps {
  settings: SettingsStore;
  /** These come before the agents in the settings, and hide any with the same id. */
  commandLineAgents: () => AgentSetting[];
  /** Stands in while no other agent is configured. */
  assumedAgent: AgentSetting;
}

/** The agents of one server. They are built on each lookup, so an edit of the settings applies to the next arm. */
export class Agents {
  readonly recordedTools: RecordedTools;
  readonly #deps: AgentsDeps;
  readonly #adapters: Map<string, AgentAdapter>;

  constructor(deps: AgentsDeps) {
    this.#deps = deps;
    const recordedTools = (this.recordedTools = new RecordedTools(deps));
    this.#adapters = new Map(
      AGENT_KINDS.map((kind) => [kind.name, kind.createAdapter({ ...deps, recordedTools })]),
    );
  }

  list(): AgentSummary[] {
    const isAssumed = this.configured()[0]?.source === 'assumed';
    const lacksProvider = this.#deps.models.providers().length === 0;
    return this.#all()
      .map(({ summary }) => withCapabilities(summary))
      .map((agent, index) => ({
        ...agent,
        isDefault: index === 0,
        ...(index === 0 && isAssumed && { isAssumed }),
        ...(agent.capabilities.replaysRequests && lacksProvider && { lacksProvider }),
      }));
  }

  /** Returns the default agent if no id is given. Throws a `not_found` error for an unknown id. */
  get(agentId?: string | null): Agent {
    return found(
      this.#all().find(({ summary }) => agentId == null || summary.id === agentId),
      `agent "${agentId}"`,
    );
  }

  /** The agents that are not built in, each with where it is configured, in the order of `list`. */
  configured(): { setting: AgentSetting; source: AgentSource }[] {
    const { settings, commandLineAgents, assumedAgent } = this.#deps;
    const named = commandLineAgents();
    const inFile = settings.current.agents?.filter(({ id }) => !named.some((one) => one.id === id)) ?? [];
    if (named.length + inFile.length === 0) return [{ setting: assumedAgent, source: 'assumed' }];
    return [
      ...named.map((setting) => ({ setting, source: 'command_line' as const })),
      ...inFile.map((setting) => ({ setting, source: 'file' as const })),
    ];
  }

  /** Asks an agent to describe itself, bypassing any cache. */
  probe(setting: AgentSetting): Promise<AgentDescription> {
    const adapter = this.#adapterOf(setting);
    adapter.forgetDescription?.(setting);
    return adapter.createAgent(setting).describe(null);
  }

  /** Sends one test message with a setting, which need not be saved. The agent really answers, and may run tools. */
  async exchange(setting: AgentSetting, request: ExchangeRequest): Promise<AgentExchange> {
    const agent = this.#adapterOf(setting).createAgent(setting);
    if (!agent.exchange)
      throw new AppError('invalid', `${agent.summary.name} cannot be sent a test message.`);
    return agent.exchange(request);
  }

  /** Deletes the working folders of a run whose sessions are closed. */
  async forget(runId: string): Promise<void> {
    await Promise.all([...this.#adapters.values()].map((adapter) => adapter.forgetRun?.(runId)));
  }

  /** Ends every child process. */
  async close(): Promise<void> {
    await Promise.all([...this.#adapters.values()].map((adapter) => adapter.close?.()));
  }

  /** The first is the default. */
  #all(): Agent[] {
    const settings = [...this.configured().map(({ setting }) => setting), ...BUILT_IN_AGENTS];
    return settings.map((setting) => this.#adapterOf(setting).createAgent(setting));
  }

  #adapterOf({ kind }: AgentSetting): AgentAdapter {
    return found(this.#adapters.get(kind), `agent kind "${kind}"`);
  }
}
