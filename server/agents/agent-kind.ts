import type { z } from 'zod';
import type { AgentCapabilities } from '../../src/lib/protocol/agents.js';
import type { AgentSetting } from '../../src/lib/protocol/settings.js';
import type { AgentForm } from '../../src/lib/protocol/settings-view.js';
import type { ProviderModels } from '../providers/index.js';
import type { Redactor } from '../redaction/redactor.js';
import type { TelemetryStore } from '../store/telemetry-store.js';
import type { Agent } from './agent.js';
import type { RecordedTools } from './recorded-tools.js';

/** One kind of agent. To add one, export this from a new folder and list it in `kinds.ts`. */
export interface AgentKind<Setting extends AgentSetting = AgentSetting> {
  /** The `kind` in `settings.json` and in stored runs. */
  name: Setting['kind'];
  /** Those left out are false. An agent whose settings change any of them says so in its `summary`. */
  capabilities: Partial<AgentCapabilities>;
  /** Absent for a kind that users cannot configure. */
  settings?: KindSettings<Setting>;
  /** Agents that always exist. They are listed last, and their ids are reserved. */
  builtIn?: Setting[];
  /** Called once for each server. */
  createAdapter(deps: AdapterDeps): AgentAdapter<Setting>;
}

export interface KindSettings<Setting> {
  /** A short name, for the badge on the settings page. */
  label: string;
  /** One entry of `agents` in `settings.json`. */
  schema: z.ZodObject & z.ZodType<Setting>;
  /** The agent's address or program. Browsers see it, so it must hold no secret. */
  target(setting: Setting): string;
  /** Absent for a kind that can be set only in the file. */
  editable?: {
    /** What the API may set: no `id`, and nothing that starts a program or holds a secret. */
    schema: z.ZodObject;
    /** True if `schema` refuses a url whose query holds a secret. Otherwise any query is taken for one. */
    checksQuery?: boolean;
    form: Omit<AgentForm, 'kind'>;
  };
}

export interface AdapterDeps {
  models: ProviderModels;
  telemetry: Pick<TelemetryStore, 'write' | 'attributes' | 'markAsReplay' | 'claimTrace'>;
  recordedTools: RecordedTools;
  /** Null unless redaction is set. */
  redactor: () => Promise<Redactor | null>;
  /** The data folder, under which arms get their working folders. */
  workRoot: string;
  otlpUrl: () => string | null;
}

/** Makes the agents of one kind, and owns what they share, such as child processes. */
export interface AgentAdapter<Setting extends AgentSetting = AgentSetting> {
  /** Called on every lookup, so it must be cheap. */
  createAgent(setting: Setting): Agent;
  /** Drops any cached description of this agent. */
  forgetDescription?(setting: Setting): void;
  /** Deletes what a run left on disk. The run's sessions are already closed. */
  forgetRun?(runId: string): Promise<void>;
  close?(): Promise<void>;
}

/** Some services take their token in the query. */
export const withoutQuery = (url: string): string => url.replace(/[?#].*/s, '');
