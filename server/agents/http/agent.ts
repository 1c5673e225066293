import { randomUUID } from 'node:crypto';
import type { AgentDescription, AgentExchange } from '../../../src/lib/protocol/agents.js';
import type { Recording } from '../../telemetry/recording.js';
import { AppError } from '../../util/errors.js';
import type { Agent, AgentSession, ContextNeeds, ExchangeRequest, OpenRequest, Overrides } from '../agent.js';
import type { AdapterDeps } from '../agent-kind.js';
import { describeRecorded, forecastGateway, type Gateway } from '../gateway/index.js';
import { dimensionsOf, imagesLeftOut } from '../overrides.js';
import { inheritedVariables } from '../process/environment.js';
import type { AgentRepository, Programs } from '../programs/index.js';
import { ArmProgram, type ArmOpening } from './arm-program.js';
import { assertFillable, attributesOf, contextNotes } from './context.js';
import { exchange } from './exchange.js';
import { placeholdersIn } from './placeholders.js';
import { PROTOCOLS } from './protocols/index.js';
import { HttpSession } from './session.js';
import { templatesOf, type HttpAgentSetting } from './setting.js';
import type { Logged } from './wire.js';

export interface HttpAgentDeps extends AdapterDeps {
  programs: Programs<Gateway>;
}

const NOTHING_KNOWN = { model: null, systemPrompt: null, tools: [], parameters: {}, supports: [] };

/** The team's own HTTP service: one that is running already, or one that Lockstep starts behind its gateway. */
export class HttpAgent implements Agent {
  readonly summary: Agent['summary'];
  readonly suggestedModels: string[];
  readonly context: ContextNeeds;
  readonly repository?: AgentRepository;
  readonly forecast?: Agent['forecast'];
  readonly #setting: HttpAgentSetting;
  readonly #deps: HttpAgentDeps;

  constructor(setting: HttpAgentSetting, deps: HttpAgentDeps) {
    const name = setting.name ?? setting.id;
    this.#setting = setting;
    this.#deps = deps;
    this.summary = { id: setting.id, name, kind: 'http' };
    this.suggestedModels = setting.models ?? [];
    this.context = {
      attributes: attributesOf(setting),
      check: (recording) => assertFillable(name, setting, recording),
    };
    if (setting.command === undefined) {
      if (!PROTOCOLS[setting.protocol].streamsTools) this.summary.capabilities = { hidesToolCalls: true };
      return;
    }
    this.summary.capabilities = { usesGateway: true, takesRefs: true };
    this.repository = deps.programs.repositoryOf(setting);
    this.forecast = (request) => {
      const env = { ...inheritedVariables(setting.inheritEnv, false), ...setting.env };
      return forecastGateway(request, { name, env, providers: () => deps.models.providers() });
    };
  }

  /** No protocol tells an agent's prompt or model, so this asks it nothing. */
  async describe(recording: Recording | null): Promise<AgentDescription> {
    const [{ name }, setting] = [this.summary, this.#setting];
    const protocol = PROTOCOLS[setting.protocol];
    const keepsThread = protocol.keepsThread(setting);
    const isUnlinked =
      !protocol.sendsSessionId && keepsThread && !placeholdersIn(templatesOf(setting)).includes('sessionId');
    const described = setting.command === undefined ? NOTHING_KNOWN : describeRecorded(recording);
    return {
      ...described,
      models: [...new Set([described.model ?? [], this.suggestedModels].flat())],
      stateful: keepsThread,
      runsRealTools: true,
      notes: [
        ...contextNotes(name, setting, recording),
        ...(isUnlinked
          ? [
              `${name} is sent only the new message and no {sessionId}, so it cannot tell one conversation from another.`,
            ]
          : []),
        ...(protocol.takesImages ? [] : imagesLeftOut(name, recording)),
      ],
    };
  }

  check(overrides: Overrides): void {
    const [changed] = dimensionsOf(overrides);
    if (!changed || this.#setting.command !== undefined) return;
    throw new AppError(
      'invalid',
      `${this.summary.name} has no way to change its ${changed.replace('_', ' ')}, since Lockstep does not start it. Give it a command in settings.json, or compare it with a second agent.`,
    );
  }

  exchange(request: ExchangeRequest): Promise<AgentExchange> {
    const open = (opening: ArmOpening, log: Logged[]) => this.#open(opening, log);
    const { telemetry } = this.#deps;
    return exchange({ name: this.summary.name, setting: this.#setting, telemetry, open }, request);
  }

  async open(request: OpenRequest): Promise<AgentSession> {
    // The setting may have lost its command since the run was planned.
    const hasChanges = Object.keys(request.overrides).length > 0 || request.config.commits?.[request.arm];
    if (!this.forecast && hasChanges) {
      this.check(request.overrides);
      throw new AppError(
        'invalid',
        `${this.summary.name} has no command now, so this arm's changes cannot be made.`,
      );
    }
    return this.#open(request);
  }

  async #open(opened: ArmOpening, log?: Logged[]): Promise<HttpSession> {
    const [setting, { programs, recordedTools }] = [this.#setting, this.#deps];
    // A LangGraph thread's id must be a UUID.
    const id = opened.resumeSessionId ?? randomUUID();
    const { play } = await PROTOCOLS[setting.protocol].load();
    const program = setting.command === undefined ? null : new ArmProgram(programs, setting, opened, id);
    await program?.start(opened.signal);
    return new HttpSession({
      id,
      name: this.summary.name,
      setting,
      opened,
      play,
      program,
      recordedTools,
      log,
    });
  }
}
