import type { AgentDescription } from '../../../src/lib/protocol/agents.js';
import type { Session } from '../../../src/lib/protocol/conversation.js';
import type { AcpAgentSetting } from './setting.js';
import { AppError } from '../../util/errors.js';
import type { Agent, AgentSession, OpenRequest, Overrides } from '../agent.js';
import { assertDeliverable, imagesLeftOut } from '../overrides.js';
import { plainModel } from './handshake.js';
import type { AcpHost } from './host.js';
import { deliveriesOf, presetOf, toolsOf } from './presets.js';

/** An agent that speaks the Agent Client Protocol. */
export class AcpAgent implements Agent {
  readonly summary: Agent['summary'];
  readonly suggestedModels: string[];
  readonly #setting: AcpAgentSetting;
  readonly #host: AcpHost;

  constructor(setting: AcpAgentSetting, host: AcpHost) {
    this.#setting = setting;
    this.#host = host;
    this.summary = { id: setting.id, name: setting.name ?? setting.id, kind: 'acp' };
    this.suggestedModels = setting.models ?? [];
  }

  async describe(recording: Session | null): Promise<AgentDescription> {
    const setting = this.#setting;
    const { models, capabilities } = await this.#host.cachedProbe(setting);
    const deliveries = deliveriesOf(setting);
    const supports: AgentDescription['supports'] = [];
    const notes = capabilities.takesImages ? [] : imagesLeftOut(this.summary.name, recording);
    if (deliveries.model || models || setting.models) supports.push('model');
    if (deliveries.systemPrompt || capabilities.promptMode) supports.push('system_prompt');
    if (deliveries.tools) supports.push('tools');
    if (!deliveries.systemPrompt && capabilities.promptMode === 'append') {
      notes.push("A variant's system prompt is added to this agent's own, and does not replace it.");
    }
    if (setting.permissions === 'allow') notes.push('Its permission requests are allowed without asking.');
    if (presetOf(setting)?.partialUsage)
      notes.push(
        "It reports the tokens of a turn's last model call only, so tokens and cost will be unknown.",
      );
    if (setting.url && setting.cwd) notes.push('The arms work in the same folder.');
    return {
      model: models ? plainModel(models.current) : null,
      systemPrompt: null,
      tools: toolsOf(setting).map((name) => ({ name })),
      parameters: {},
      models: [...new Set([...(models?.offered.map(plainModel) ?? []), ...this.suggestedModels])],
      supports,
      stateful: true,
      runsRealTools: true,
      notes,
    };
  }

  check(overrides: Overrides, description: AgentDescription): void {
    assertDeliverable(this.summary.name, overrides, description);
    if (overrides.systemPrompt?.trim() === '') {
      throw new AppError(
        'invalid',
        `${this.summary.name} would take an empty system prompt to mean its own.`,
      );
    }
  }

  open(request: OpenRequest): Promise<AgentSession> {
    const { model } = request.overrides;
    // A suffix such as "(openai)" is part of the ACP model id, and must not go into an argument or variable.
    const mapped = model !== undefined && deliveriesOf(this.#setting).model && { model: plainModel(model) };
    return this.#host.open(this.#setting, { ...request, overrides: { ...request.overrides, ...mapped } });
  }
}
