import { cp, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { isJsonObject, stringifyJson, tryParseJson } from '../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../src/lib/protocol/json.js';
import type { AcpAgentSetting, Delivery } from './setting.js';
import { messageOf } from '../../util/errors.js';
import type { Overrides } from '../agent.js';
import { unavailable } from '../../util/failures.js';
import { toText } from '../../telemetry/content/values.js';
import { exporterVariables, inheritedVariables } from '../process/environment.js';
import { deliveriesOf, presetOf, toolsOf } from './presets.js';
import { fill, fillText, merge } from './template.js';

/** How to start one arm's agent and its session. */
export interface Launch {
  cwd: string;
  args: string[];
  env: Record<string, string>;
  mode: string | null;
  meta: JsonObject;
  /** True if the program is configured to export telemetry to this server. */
  exportsTelemetry: boolean;
}

export interface LaunchRequest {
  setting: AcpAgentSetting;
  folder: string;
  overrides: Overrides;
  /** Empties the folder first. Otherwise the arm's files are still there from before. */
  fresh: boolean;
  otlpUrl: string | null;
}

export function describeDelivery({ args, env, files, mode, meta }: Delivery): string {
  return (
    [
      ...(args ?? []).flatMap((arg) => /^-[\w-]+/.exec(arg) ?? []),
      ...Object.keys({ ...env, ...files }),
      ...Object.keys(meta ?? {}).map((key) => `_meta.${key}`),
      ...(mode ? [`the mode ${mode}`] : []),
    ].join(', ') || 'an argument'
  );
}

async function makeFolder(path: string, template: string | boolean | undefined): Promise<void> {
  // Symlinks are copied verbatim, so that a relative one does not point back into the original folder.
  if (typeof template === 'string')
    await cp(resolve(template), path, { recursive: true, verbatimSymlinks: true });
  else await mkdir(path, { recursive: true });
}

function telemetryVariables(setting: AcpAgentSetting, endpoint: string | null): Record<string, string> {
  if (setting.telemetry === false) return {};
  return { ...(endpoint && exporterVariables(endpoint)), ...presetOf(setting)?.telemetry?.(endpoint) };
}

function environment({ setting, folder, otlpUrl }: LaunchRequest): Record<string, string> {
  const redirected = setting.telemetry !== false && otlpUrl !== null;
  const home = join(folder, 'home');
  const homeVariables = setting.home && {
    HOME: home,
    USERPROFILE: home,
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_DATA_HOME: join(home, '.local', 'share'),
  };
  return {
    ...inheritedVariables(setting.inheritEnv, redirected),
    ...telemetryVariables(setting, otlpUrl),
    ...setting.env,
    ...homeVariables,
    PWD: join(folder, 'work'),
  };
}

/** Merges a JSON object into the existing one. Any other value replaces the existing text. */
function mergeInto(existing: string | undefined, value: Json): string {
  const base = tryParseJson(existing ?? '');
  return toText(isJsonObject(base) && isJsonObject(value) ? merge(base, value) : value);
}

async function deliver(launch: Launch, request: LaunchRequest, key: 'model' | 'systemPrompt' | 'tools') {
  const { setting, overrides, folder } = request;
  const [delivery, value] = [deliveriesOf(setting)[key], overrides[key]];
  if (!delivery || value === undefined) return;
  const file = join(folder, `${key}.txt`);
  await writeFile(file, typeof value === 'string' ? value : stringifyJson(value));
  const removed = toolsOf(setting).filter((tool) => overrides.tools && !overrides.tools.includes(tool));
  const values = { value, file, removed };

  launch.args.push(...(delivery.args ?? []).map((arg) => fillText(arg, values)));
  for (const [name, template] of Object.entries(delivery.env ?? {})) {
    const filled = typeof template === 'string' ? fillText(template, values) : fill(template, values);
    launch.env[name] = mergeInto(launch.env[name], filled);
  }
  for (const [name, template] of Object.entries(delivery.files ?? {})) {
    const path = join(launch.cwd, name);
    const existing = await readFile(path, 'utf8').catch(() => undefined);
    await mkdir(dirname(path), { recursive: true });
    await rm(path, { force: true });
    await writeFile(path, mergeInto(existing, fill(template, values)));
  }
  if (delivery.mode) launch.mode = fillText(delivery.mode, values);
  launch.meta = merge(launch.meta, fill(delivery.meta ?? {}, values) as JsonObject);
}

/** Makes the arm's folders, and turns its mapped overrides into arguments, variables and files. */
export async function prepareLaunch(name: string, request: LaunchRequest): Promise<Launch> {
  const { setting, folder, fresh, otlpUrl } = request;
  const launch: Launch = {
    cwd: (setting.url && setting.cwd) || join(folder, 'work'),
    args: [...(setting.args ?? [])],
    env: environment(request),
    mode: null,
    meta: {},
    exportsTelemetry: !setting.url && setting.telemetry !== false && otlpUrl !== null,
  };
  try {
    if (fresh) await rm(folder, { recursive: true, force: true });
    await makeFolder(join(folder, 'work'), fresh && setting.workspace);
    if (setting.home) await makeFolder(join(folder, 'home'), fresh && setting.home);
    for (const key of ['model', 'systemPrompt', 'tools'] as const) await deliver(launch, request, key);
  } catch (error) {
    throw unavailable(`The folders of ${name} could not be made: ${messageOf(error)}`);
  }
  return launch;
}
