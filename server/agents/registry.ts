import { z } from 'zod';
import type { AgentCapabilities, AgentIdentity, AgentSummary } from '../../src/lib/protocol/agents.js';
import { withUniqueIds, type AgentSetting } from '../../src/lib/protocol/settings.js';
import type { AgentForm, AgentInput } from '../../src/lib/protocol/settings-view.js';
import { found } from '../util/errors.js';
import type { KindSettings } from './agent-kind.js';
import { AGENT_KINDS } from './kinds.js';

// What the rest of the server needs to know about agent kinds, all derived from the list in `kinds.ts`.

const NO_CAPABILITIES: AgentCapabilities = {
  replaysRequests: false,
  usesGateway: false,
  replaysPartOfSession: false,
  takesRecordedHistory: false,
  takesRecordedToolResults: false,
  takesRefs: false,
  takesMessageEdits: false,
  tracedByLockstep: false,
  takesTraceparent: false,
  hidesToolCalls: false,
  showsExchange: false,
};

const kindNamed = (kind: string) => AGENT_KINDS.find(({ name }) => name === kind);

/** Also works for the agent of a stored run, whose setting may be gone. */
export const capabilitiesOf = (agent: AgentIdentity): AgentCapabilities => ({
  ...NO_CAPABILITIES,
  ...kindNamed(agent.kind)?.capabilities,
  ...agent.capabilities,
});

export const withCapabilities = (agent: AgentIdentity): Omit<AgentSummary, 'isDefault'> => ({
  ...agent,
  capabilities: capabilitiesOf(agent),
});

export const kindSettingsOf = ({ kind }: AgentSetting): KindSettings<AgentSetting> =>
  found(kindNamed(kind)?.settings, `agent kind "${kind}"`);

export const KIND_NAMES = AGENT_KINDS.map(({ name }) => name);
export const CONFIGURABLE_KIND_NAMES = AGENT_KINDS.flatMap(({ name, settings }) => (settings ? name : []));

export const BUILT_IN_AGENTS: AgentSetting[] = AGENT_KINDS.flatMap(({ builtIn = [] }) => builtIn);

// The list is only known at run time, so the type of the union must be asserted.
const byKind = <Value>(schemas: z.ZodObject[]) =>
  z.discriminatedUnion('kind', schemas as [z.ZodObject]) as z.ZodType as z.ZodType<Value, Value>;

/** The schema of `agents` in `settings.json`. */
export const agentSettings = withUniqueIds(
  byKind<AgentSetting>(AGENT_KINDS.flatMap(({ settings }) => settings?.schema ?? [])),
  ...BUILT_IN_AGENTS.map(({ id }) => id),
);

/** The schema of an agent that is set through the API. */
export const agentInput = byKind<AgentInput>(
  AGENT_KINDS.flatMap(({ settings }) => settings?.editable?.schema ?? []),
);

export const AGENT_FORMS: AgentForm[] = AGENT_KINDS.flatMap(({ name, settings }) =>
  settings?.editable ? [{ kind: name, ...settings.editable.form }] : [],
);
