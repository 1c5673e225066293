import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { OverrideReport } from '../../../src/lib/protocol/agents.js';
import { AppError } from '../../util/errors.js';
import { VERSION } from '../../util/package.js';
import type { Overrides } from '../agent.js';
import { unavailable } from '../../util/failures.js';
import { describeDelivery, type Launch } from './launch.js';
import type { AcpConnection } from './connection.js';
import { loginMethod, withLogin, type LoginMethod } from './login.js';
import { deliveriesOf } from './presets.js';
import type { AcpAgentSetting } from './setting.js';

const PROTOCOL_VERSION = 1;
/** After answering `session/load`, an agent may still be replaying history. We wait until it is quiet for this long. */
const HISTORY_QUIET_MS = 300;

const lenient = <Schema extends z.ZodType>(schema: Schema) => schema.nullish().catch(null);

const initializeResult = z.object({
  protocolVersion: z.number(),
  authMethods: lenient(z.array(loginMethod)),
  agentCapabilities: lenient(
    z.object({
      loadSession: lenient(z.boolean()),
      promptCapabilities: lenient(z.object({ image: lenient(z.boolean()) })),
      sessionCapabilities: lenient(
        z.object({
          systemPrompt: lenient(z.object({ mode: lenient(z.object({ override: z.unknown().optional() })) })),
        }),
      ),
    }),
  ),
});

const choice = z.object({ value: z.string() });
const configOption = z.object({
  id: z.string(),
  category: z.string().nullish(),
  currentValue: z.string(),
  options: z.array(z.union([choice, z.object({ options: z.array(choice) })])),
});
const sessionState = z.object({
  configOptions: lenient(z.array(lenient(configOption))),
  models: lenient(
    z.object({ currentModelId: z.string(), availableModels: z.array(z.object({ modelId: z.string() })) }),
  ),
});
type SessionState = z.infer<typeof sessionState>;

export interface AcpCapabilities {
  loadsSessions: boolean;
  takesImages: boolean;
  /** How the agent takes ACP's standard `systemPrompt`, or null if it does not. */
  promptMode: 'override' | 'append' | null;
}

export interface OpenedSession {
  id: string;
  capabilities: AcpCapabilities;
  /** The model before any override, and those on offer. Null if the agent does not say. */
  models: { current: string; offered: string[] } | null;
  reports: OverrideReport[];
}

export interface Handshake {
  connection: AcpConnection;
  launch: Launch;
  overrides: Overrides;
  setting: AcpAgentSetting;
  resumeSessionId: string | null;
}

/** Qwen Code writes a model as `name(openai)`, or as `$runtime|openai|name(openai)` if it is not in its settings. */
export const plainModel = (id: string): string =>
  id.replace(/^\$runtime\|[^|]*\|/, '').replace(/\([\w-]+\)$/, '');

const optionOf = ({ configOptions }: SessionState, category: string) =>
  configOptions?.find((option) => option?.category === category);

const valuesOf = ({ options }: z.infer<typeof configOption>) =>
  options.flatMap((item) => ('options' in item ? item.options : [item])).map(({ value }) => value);

function modelsOf(state: SessionState): OpenedSession['models'] {
  const option = optionOf(state, 'model');
  if (option) return { current: option.currentValue, offered: valuesOf(option) };
  const { models } = state;
  return models
    ? { current: models.currentModelId, offered: models.availableModels.map(({ modelId }) => modelId) }
    : null;
}

async function initialize(
  connection: AcpConnection,
): Promise<{ capabilities: AcpCapabilities; loginMethods: LoginMethod[] }> {
  const params = {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
    clientInfo: { name: 'lockstep', version: VERSION },
  };
  const {
    protocolVersion,
    authMethods,
    agentCapabilities: can,
  } = await connection.request('initialize', params, initializeResult);
  if (protocolVersion !== PROTOCOL_VERSION) {
    throw unavailable(
      `${connection.name} speaks version ${protocolVersion} of ACP, and Lockstep speaks ${PROTOCOL_VERSION}.`,
    );
  }
  const prompt = can?.sessionCapabilities?.systemPrompt;
  const capabilities: AcpCapabilities = {
    loadsSessions: can?.loadSession ?? false,
    takesImages: can?.promptCapabilities?.image ?? false,
    promptMode: prompt ? (prompt.mode?.override ? 'override' : 'append') : null,
  };
  return { capabilities, loginMethods: authMethods ?? [] };
}

async function load(connection: AcpConnection, params: object): Promise<SessionState> {
  let replaying = true;
  connection.listener = { update: () => (replaying = true) };
  const state = await connection.request('session/load', params, sessionState);
  while (replaying) {
    replaying = false;
    await sleep(HISTORY_QUIET_MS);
  }
  connection.listener = null;
  return state;
}

/** Sets the option of this category and verifies the change. Returns false if the agent has no such option. */
async function setOption(
  connection: AcpConnection,
  sessionId: string,
  state: SessionState,
  category: string,
  wanted: string,
) {
  const option = optionOf(state, category);
  if (!option) return false;
  const values = valuesOf(option);
  const value = values.includes(wanted)
    ? wanted
    : (values.find((one) => plainModel(one) === wanted) ?? wanted);
  if (option.currentValue === value) return true;
  const after = await connection.request(
    'session/set_config_option',
    { sessionId, configId: option.id, value },
    sessionState,
  );
  const now = optionOf(after, category)?.currentValue;
  if (now === value) return true;
  throw new AppError(
    'invalid',
    `${connection.name} did not take the ${category} "${wanted}". It offers ${values.join(', ')}.`,
  );
}

async function applyModel(
  { connection, setting }: Handshake,
  sessionId: string,
  state: SessionState,
  model: string,
) {
  const confirmed = { status: 'confirmed', detail: 'The agent reports it as its current model.' } as const;
  const models = modelsOf(state);
  const delivery = deliveriesOf(setting).model;
  if (delivery) {
    const via = describeDelivery(delivery);
    if (!models) return { via, status: 'unconfirmed', detail: null } as const;
    if (plainModel(models.current) === plainModel(model)) return { via, ...confirmed };
    return {
      via,
      status: 'contradicted',
      detail: `The agent reports ${models.current} as its current model.`,
    } as const;
  }
  if (await setOption(connection, sessionId, state, 'model', model))
    return { via: 'session/set_config_option', ...confirmed };
  await connection.request('session/set_model', { sessionId, modelId: model }, z.unknown());
  const detail = models?.offered.includes(model)
    ? null
    : 'The agent does not list this model, and accepts any name.';
  return { via: 'session/set_model', status: 'unconfirmed', detail } as const;
}

/** Opens or loads a session and applies the overrides. Rejects if one of them cannot be delivered. */
export async function openSession(handshake: Handshake): Promise<OpenedSession> {
  const { connection, launch, overrides, setting, resumeSessionId } = handshake;
  const deliveries = deliveriesOf(setting);
  const { capabilities, loginMethods } = await initialize(connection);
  const reports: OverrideReport[] = [];
  const delivered = (dimension: OverrideReport['dimension'], via: string) =>
    reports.push({ dimension, via, status: 'unconfirmed', detail: null });
  const refusal = (what: string) =>
    new AppError('invalid', `${connection.name} has no way to change its ${what}.`);

  const params: Record<string, unknown> = { cwd: launch.cwd, mcpServers: [] };
  if (Object.keys(launch.meta).length > 0) params._meta = launch.meta;
  if (overrides.systemPrompt !== undefined) {
    const mode = capabilities.promptMode;
    if (deliveries.systemPrompt) delivered('system_prompt', describeDelivery(deliveries.systemPrompt));
    else if (!mode) throw refusal('system prompt');
    else {
      params.systemPrompt = { mode, content: [{ type: 'text', text: overrides.systemPrompt }] };
      delivered('system_prompt', `systemPrompt of session/new (${mode})`);
    }
  }
  if (overrides.tools) {
    if (!deliveries.tools) throw refusal('tools');
    delivered('tools', describeDelivery(deliveries.tools));
  }

  if (resumeSessionId && !capabilities.loadsSessions) {
    throw unavailable(
      `${connection.name} was stopped, and cannot load an earlier session. Restart the arm from the top.`,
    );
  }
  const { sessionId, ...state } = await withLogin(handshake, loginMethods, async () =>
    resumeSessionId
      ? { ...(await load(connection, { ...params, sessionId: resumeSessionId })), sessionId: resumeSessionId }
      : await connection.request(
          'session/new',
          params,
          sessionState.extend({ sessionId: z.string().min(1) }),
        ),
  );

  if (launch.mode && !(await setOption(connection, sessionId, state, 'mode', launch.mode))) {
    await connection.request('session/set_mode', { sessionId, modeId: launch.mode }, z.unknown());
  }
  if (overrides.model !== undefined) {
    reports.unshift({
      dimension: 'model',
      ...(await applyModel(handshake, sessionId, state, overrides.model)),
    });
  }
  return { id: sessionId, capabilities, models: modelsOf(state), reports };
}
