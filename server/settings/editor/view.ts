import { z } from 'zod';
import type { AgentSetting } from '../../../src/lib/protocol/settings.js';
import {
  agentView,
  settingsView,
  type AgentInput,
  type SettingsView,
} from '../../../src/lib/protocol/settings-view.js';
import { withoutQuery } from '../../agents/agent-kind.js';
import { AGENT_FORMS, agentInput, CONFIGURABLE_KIND_NAMES, kindSettingsOf } from '../../agents/registry.js';
import type { SettingsEditorDeps } from './index.js';

/** `settingsView` with each agent kind's own fields spelled out, for the OpenAPI document. */
export const settingsAnswer = settingsView
  .extend({
    agents: z.array(
      agentView.extend({ kind: z.enum(CONFIGURABLE_KIND_NAMES), input: agentInput.nullable() }),
    ),
  })
  .meta({ id: 'Settings' });

/** Returns the agent as API input, or null if it holds something that only the file may set. */
export function inputOf(setting: AgentSetting): AgentInput | null {
  const { id, ...fields } = setting;
  const { data } = agentInput.safeParse(fields);
  if (!data) return null;
  return kindSettingsOf(setting).editable?.checksQuery || data.url === withoutQuery(data.url) ? data : null;
}

export function viewSettings({ settings, agents, models }: SettingsEditorDeps): SettingsView {
  const { analysis, prices = {}, sessionKeys, retention, redact, providers = [] } = settings.current;
  return {
    problem: settings.problem,
    locked: settings.locked ?? false,
    ...(settings.shared && { shared: true }),
    agents: agents.configured().map(({ setting, source }) => ({
      id: setting.id,
      name: setting.name ?? setting.id,
      kind: setting.kind,
      kindLabel: kindSettingsOf(setting).label,
      source,
      target: kindSettingsOf(setting).target(setting),
      input: source === 'command_line' ? null : inputOf(setting),
    })),
    agentForms: AGENT_FORMS,
    providers: models.providers().map((provider) => {
      const inFile = providers.find(({ id }) => id === provider.id);
      const { id, ...input } = inFile ?? { id: provider.id, kind: provider.kind };
      const { baseUrl, keyVariable } = provider;
      const keyIsSet = Boolean(keyVariable && models.env[keyVariable]);
      return {
        id,
        source: inFile ? 'file' : 'environment',
        baseUrl,
        keyVariable,
        keyIsSet,
        models: models.offered(provider),
        input,
      };
    }),
    analysis,
    prices,
    sessionKeys,
    retention,
    redact,
  };
}
