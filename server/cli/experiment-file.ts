import { createReadStream, existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { variantsOf } from '../../src/lib/domain/arms.js';
import { id } from '../../src/lib/protocol/common.js';
import { configInput, variant, type ConfigInput } from '../../src/lib/protocol/config.js';
import { experimentOptions } from '../../src/lib/protocol/experiment.js';
import type { SessionRow, SessionSet } from '../../src/lib/protocol/telemetry.js';
import { AppError, found } from '../util/errors.js';
import { readJsonFile, readTextFile } from '../util/text-file.js';
import { validate } from '../util/validate.js';
import type { Connection } from './connection.js';

const DEFAULT_FILE = 'lockstep.experiment.json';
const DEFAULT_LATEST = 20;

// Strict, because a misspelt key would silently change what a CI gate checks.
const experimentFile = z.strictObject({
  ...experimentOptions.shape,
  sessionIds: z.array(id).default([]),
  /** A saved set, by name. */
  set: z.string().optional(),
  /** A session, and the `limit` sessions that are most similar to it. */
  similar: z.strictObject({ to: id, limit: z.number().int().min(1).max(100).default(10) }).optional(),
  /** So many of the most recent sessions. */
  latest: z.number().int().min(1).max(1000).optional(),
  /** Files to import. The experiment includes all of their sessions. */
  import: z.array(z.string()).default([]),
  config: z
    .strictObject({
      ...configInput.shape,
      variantSystemPromptFile: z.string().optional(),
      variants: z.array(variant.extend({ systemPromptFile: z.string().optional() })).optional(),
    })
    .omit({ id: true })
    .default({}),
});

export type ExperimentFile = Omit<z.output<typeof experimentFile>, 'config'> & { config: ConfigInput };

type FileConfig = z.output<typeof experimentFile>['config'];

/** Replaces the name of each prompt file in a config with the file's text. */
async function withPromptFiles({ variantSystemPromptFile, variants, ...config }: FileConfig, path: string) {
  const read = async (name: string) => {
    const promptPath = resolve(dirname(path), name);
    return found(await readTextFile(promptPath), `file ${promptPath}`);
  };
  if (!variants) {
    if (variantSystemPromptFile === undefined) return config;
    return { ...config, variantSystemPrompt: await read(variantSystemPromptFile) };
  }
  const ignored = Object.keys({
    ...config,
    ...(variantSystemPromptFile !== undefined && { variantSystemPromptFile }),
  }).filter((key) => key === 'dimensions' || key.startsWith('variant'));
  if (ignored.length > 0) {
    throw new AppError(
      'invalid',
      `${path}: "variants" takes the place of "${ignored.join('", "')}". Give only one of them.`,
    );
  }
  const filled = variants.map(async ({ systemPromptFile, ...changes }) => {
    if (systemPromptFile === undefined) return changes;
    if (changes.systemPrompt !== undefined) {
      throw new AppError(
        'invalid',
        `${path}: a variant has both "systemPrompt" and "systemPromptFile". Give only one.`,
      );
    }
    return { ...changes, systemPrompt: await read(systemPromptFile) };
  });
  return { ...config, variants: await Promise.all(filled) };
}

/** The flags of `lockstep compare` that stand in for fields of the file. */
export interface ExperimentFlags {
  agent?: string;
  controlRef?: string;
  ref?: string;
  session?: string[];
  set?: string;
  import?: string[];
  latest?: number;
  repeats?: number;
  check?: unknown[];
}

type Sessions = Pick<ExperimentFile, 'sessionIds' | 'set' | 'similar' | 'latest' | 'import'>;

const namesSessions = ({ sessionIds, set, similar, latest, import: files }: Sessions) =>
  sessionIds.length + files.length > 0 || Boolean(set || similar || latest);

/** Lays the flags over a config. One that names a ref needs no other variant than "that code". */
function withRefs(given: ConfigInput, { agent, controlRef, ref }: ExperimentFlags): ConfigInput {
  const config = { ...given, agentId: agent ?? given.agentId, controlRef: controlRef ?? given.controlRef };
  if (ref === undefined)
    return config.controlRef && !config.variants && !config.dimensions
      ? { ...config, variants: [{}] }
      : config;
  const [{ tools, ...first } = {}, ...others] = variantsOf(config);
  return { ...config, variants: [{ ...first, keepTools: tools, ref }, ...others] };
}

/**
 * Reads and checks an experiment's file, and lays the flags over it. Paths in the file are relative to it. The default
 * file need not exist if the flags name a ref.
 */
export async function readExperimentFile(
  given: string | undefined,
  flags: ExperimentFlags = {},
): Promise<ExperimentFile> {
  const path = given ?? DEFAULT_FILE;
  const json = await readJsonFile(path);
  const hasNoFile = json == null && given === undefined && (flags.controlRef ?? flags.ref) !== undefined;
  const file = validate(experimentFile, hasNoFile ? {} : found(json, `file ${path}`), path);
  const { session: sessionIds, set, import: files, latest, repeats, check: checks } = flags;
  const flagged = validate(
    experimentFile,
    { sessionIds, set, import: files, latest, repeats, checks },
    'The flags',
  );

  let sessions: Sessions = { ...file, import: file.import.map((name) => resolve(dirname(path), name)) };
  if (namesSessions(flagged)) sessions = flagged;
  else if (hasNoFile) sessions = { ...flagged, latest: DEFAULT_LATEST };
  else if (!namesSessions(file)) {
    throw new AppError(
      'invalid',
      `${path} names no sessions. Give "sessionIds", "set", "similar", "latest" or "import".`,
    );
  }
  const config = withRefs(await withPromptFiles(file.config, path), flags);
  return {
    ...file,
    sessionIds: sessions.sessionIds,
    set: sessions.set,
    similar: sessions.similar,
    latest: sessions.latest,
    import: sessions.import,
    repeats: repeats ?? file.repeats,
    checks: [...file.checks, ...flagged.checks],
    config: validate(configInput, config, `${path}: config`),
  };
}

/** Collects the ids of all the sessions that the experiment file selects, and imports its `import` files. */
export async function gatherSessions(server: Connection, file: ExperimentFile): Promise<string[]> {
  const sessionIds = [...file.sessionIds];
  if (file.set) {
    const sets = await server.json<SessionSet[]>('GET', '/api/session-sets');
    sessionIds.push(
      ...found(
        sets.find(({ name }) => name === file.set),
        `saved set "${file.set}"`,
      ).sessionIds,
    );
  }
  for (const path of file.import) {
    if (!existsSync(path)) throw new AppError('not_found', `There is no file ${path}.`);
    const imported = await server.upload<{ sessionIds: string[]; warnings: string[] }>(
      '/api/import',
      createReadStream(path),
    );
    for (const warning of imported.warnings) console.error(`${path}: ${warning}`);
    sessionIds.push(...imported.sessionIds);
  }
  if (file.latest) {
    const rows = await server.json<SessionRow[]>('GET', `/api/sessions?limit=${file.latest}`);
    if (rows.length === 0)
      throw new AppError('not_found', 'There are no recorded sessions. Add some with --import.');
    sessionIds.push(...rows.map(({ session_id }) => session_id));
  }
  if (file.similar) {
    const { to, limit } = file.similar;
    const path = `/api/session-analyses/${encodeURIComponent(to)}/similar?limit=${limit}`;
    const { similar } = await server.json<{ similar: { session_id: string }[] }>('GET', path);
    sessionIds.push(to, ...similar.map(({ session_id }) => session_id));
  }
  return sessionIds;
}
