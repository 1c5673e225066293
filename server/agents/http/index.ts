import { withoutQuery, type AgentKind } from '../agent-kind.js';
import { openGateway } from '../gateway/index.js';
import { Programs } from '../programs/index.js';
import { HttpAgent } from './agent.js';
import { httpAgentForm } from './form.js';
import { httpAgentInput, httpAgentSetting, type HttpAgentSetting } from './setting.js';

export const httpKind: AgentKind<HttpAgentSetting> = {
  name: 'http',
  capabilities: { takesTraceparent: true, showsExchange: true },
  settings: {
    label: 'HTTP',
    schema: httpAgentSetting,
    // A command's arguments and variables may hold keys, so only the program is shown.
    target: ({ command, url }) => command ?? withoutQuery(url),
    editable: { schema: httpAgentInput, checksQuery: true, form: httpAgentForm },
  },
  createAdapter(deps) {
    const { workRoot, otlpUrl, redactor, telemetry, models } = deps;
    const programs = new Programs({
      ...{ workRoot, otlpUrl, redactor },
      openGateway: (env) => openGateway({ env, telemetry, providers: () => models.providers() }),
    });
    return {
      createAgent: (setting) => new HttpAgent(setting, { ...deps, programs }),
      close: () => programs.close(),
    };
  },
};
