import { createReadStream, existsSync } from 'node:fs';
import { basename, dirname, extname, resolve } from 'node:path';
import { z } from 'zod';
import { variantsOf } from '../../src/lib/domain/arms.js';
import { id } from '../../src/lib/protocol/common.js';
import { configInput, variant, type ConfigInput } from '../../src/lib/protocol/config.js';
import type { Dataset, DatasetReceipt } from '../../src/lib/protocol/datasets.js';
import { experimentOptions } from '../../src/lib/protocol/experiment.js';
import type { SessionRow, SessionSet } from '../../src/lib/protocol/telemetry.js';
import { baselineReport, type BaselineReport } from '../experiments/gate/baseline.js';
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
  /** A file of cases, which takes the place of sessions. */
  dataset: z.string().min(1).optional(),
  minPassRate: z.number().min(0).max(1).optional(),
  /** The JSON report of an earlier run. */
  baseline: z.string().min(1).optional(),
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
  dataset?: string;
  minPassRate?: number;
  baseline?: string;
}

type Sessions = Pick<ExperimentFile, 'sessionIds' | 'set' | 'similar' | 'latest' | 'import' | 'dataset'>;

const namesSessions = ({ sessionIds, set, similar, latest, import: files }: Sessions) =>
  sessionIds.length + files.length > 0 || Boolean(set || similar || latest);

const namesAny = (sessions: Sessions) => namesSessions(sessions) || sessions.dataset !== undefined;

const namesVariant = (config: ConfigInput) =>
  Object.keys(config).some((key) => key === 'dimensions' || key.startsWith('variant'));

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
 * file need not exist if the flags name a ref or a dataset.
 */
export async function readExperimentFile(
  given: string | undefined,
  flags: ExperimentFlags = {},
): Promise<ExperimentFile> {
  const path = given ?? DEFAULT_FILE;
  const json = await readJsonFile(path);
  const hasNoFile =
    json == null && given === undefined && (flags.controlRef ?? flags.ref ?? flags.dataset) !== undefined;
  const file = validate(experimentFile, hasNoFile ? {} : found(json, `file ${path}`), path);
  const {
    session: sessionIds,
    set,
    import: files,
    latest,
    repeats,
    check: checks,
    dataset,
    minPassRate,
  } = flags;
  const flagged = validate(
    experimentFile,
    { sessionIds, set, import: files, latest, repeats, checks, dataset, minPassRate },
    'The flags',
  );

  const beside = (name: string) => resolve(dirname(path), name);
  let sessions: Sessions = {
    ...file,
    import: file.import.map(beside),
    dataset: file.dataset && beside(file.dataset),
  };
  if (namesAny(flagged)) sessions = flagged;
  else if (hasNoFile) sessions = { ...flagged, latest: DEFAULT_LATEST };
  else if (!namesAny(file)) {
    throw new AppError(
      'invalid',
      `${path} names no sessions. Give "dataset", "sessionIds", "set", "similar", "latest" or "import".`,
    );
  }
  if (sessions.dataset && namesSessions(sessions))
    throw new AppError('invalid', 'A dataset takes the place of sessions. Give only one of them.');
  const config = withRefs(await withPromptFiles(file.config, path), flags);
  if (sessions.dataset && !namesVariant(config)) config.variants = [];
  return {
    ...file,
    sessionIds: sessions.sessionIds,
    set: sessions.set,
    similar: sessions.similar,
    latest: sessions.latest,
    import: sessions.import,
    dataset: sessions.dataset,
    minPassRate: minPassRate ?? file.minPassRate,
    baseline: flags.baseline ?? (file.baseline && beside(file.baseline)),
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
    const set = found(
      sets.find(({ name }) => name === file.set),
      `saved set "${file.set}"`,
    );
    sessionIds.push(...set.sessionIds);
    const { caseCount, withoutChecks } = await server.json<Dataset>('GET', `/api/datasets/${set.id}`);
    if (withoutChecks < caseCount)
      console.error(
        `"set" plays the sessions of "${set.name}" without its cases’ checks. To use those, export it and give "dataset".`,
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

/** Sends a file of cases to the server, where it becomes a version of the dataset that is named after it. */
export async function uploadDataset(server: Connection, path: string): Promise<DatasetReceipt> {
  if (!existsSync(path)) throw new AppError('not_found', `There is no file ${path}.`);
  const query = new URLSearchParams({ name: basename(path, extname(path)), mode: 'play' });
  const receipt = await server.upload<DatasetReceipt>(
    `/api/datasets/import?${query}`,
    createReadStream(path),
  );
  for (const warning of receipt.warnings) console.error(`${path}: ${warning}`);
  if (receipt.caseCount > 0) return receipt;
  throw new AppError('invalid', [`${path} has no case to play.`, ...receipt.refused].join(' '));
}

export async function readBaseline(path: string): Promise<BaselineReport> {
  const json = found(await readJsonFile(path), `baseline ${path}`);
  return validate(baselineReport, json, `The baseline ${path} is not a JSON report of lockstep compare`);
}
