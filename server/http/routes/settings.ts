import { z } from 'zod';
import { agentExchange } from '../../../src/lib/protocol/agents.js';
import { id } from '../../../src/lib/protocol/common.js';
import { price } from '../../../src/lib/protocol/settings.js';
import {
  checkRequest,
  checkResult,
  providerInput,
  providerModels,
  redactionPreview,
  settingsPatch,
  type SettingsView,
} from '../../../src/lib/protocol/settings-view.js';
import { agentInput } from '../../agents/registry.js';
import type { SettingsEditor } from '../../settings/editor/index.js';
import { settingsAnswer } from '../../settings/editor/view.js';
import { route } from '../route.js';

export function settingsRoutes(editor: SettingsEditor) {
  const shared = { access: { may: 'configure' }, answer: settingsAnswer } as const;

  /** The routes that set and remove one entry. */
  function entryRoutes<Collection extends 'agents' | 'providers' | 'prices', Input, Sent>(
    collection: Collection,
    what: string,
    body: z.ZodType<Input, Sent>,
    set: (id: string, input: Input | null) => Promise<SettingsView>,
  ) {
    const path = `/api/settings/${collection}/:id` as const;
    return [
      route({
        ...shared,
        method: 'put',
        path,
        summary: `Add or replace ${what}`,
        body,
        handle: ({ params, body: input }) => set(params.id, input),
      }),
      route({
        ...shared,
        method: 'delete',
        path,
        summary: `Remove ${what}`,
        handle: ({ params }) => set(params.id, null),
      }),
    ];
  }

  return [
    route({
      ...shared,
      method: 'get',
      path: '/api/settings',
      summary: 'The settings, without keys, arguments or variables',
      handle: () => editor.view(),
    }),
    route({
      ...shared,
      method: 'patch',
      path: '/api/settings',
      summary: 'Replace the analysis models, session keys, retention or redaction',
      body: settingsPatch,
      handle: ({ body }) => editor.patch(body),
    }),
    route({
      method: 'post',
      path: '/api/settings/redaction-preview',
      summary: 'What redaction rules would replace in the latest telemetry; nothing is changed',
      access: { may: 'configure' },
      audit: false,
      body: settingsPatch.shape.redact.unwrap(),
      answer: redactionPreview,
      handle: ({ body }) => editor.previewRedaction(body),
    }),
    ...entryRoutes('agents', 'an agent that is reached by URL', agentInput, (id, input) =>
      editor.setAgent(id, input),
    ),
    route({
      method: 'post',
      path: '/api/settings/agents/:id/test',
      summary:
        'Send an HTTP agent one message, and see the request and the reply. With `input`, it need not be saved',
      access: { may: 'configure' },
      body: z.object({
        message: z.string().trim().min(1, 'Write a message to send'),
        sessionId: id.optional(),
        input: agentInput.optional(),
      }),
      audit: false,
      answer: agentExchange,
      handle: ({ params, body }) => editor.testAgent(params.id, body),
    }),
    ...entryRoutes('providers', 'a provider', providerInput, (id, input) => editor.setProvider(id, input)),
    route({
      method: 'get',
      path: '/api/settings/providers/:id/models',
      summary: 'Ask a provider for its own list of models',
      access: { may: 'configure' },
      answer: providerModels,
      handle: async ({ params }) => ({ models: await editor.fetchModels(params.id) }),
    }),
    ...entryRoutes('prices', "a model's price", price, (model, input) => editor.setPrice(model, input)),
    route({
      method: 'post',
      path: '/api/settings/test',
      summary: 'Try an agent, a provider, a model or a price, and explain a failure',
      access: { may: 'configure' },
      audit: false,
      body: checkRequest,
      answer: checkResult,
      handle: ({ body }) => editor.check(body),
    }),
  ];
}
