import { randomUUID } from 'node:crypto';
import { stringifyJson } from '../../src/lib/domain/json.js';
import { MAX_CASES, MAX_DATASET_NAME } from '../../src/lib/protocol/dataset-limits.js';
import type {
  CaseDetail,
  CaseEdit,
  CaseSummary,
  CheckProposals,
  Dataset,
  DatasetEdit,
  DatasetImport,
  DatasetReceipt,
  NewCases,
  NewDataset,
  ProposalInput,
  SessionCase,
} from '../../src/lib/protocol/datasets.js';
import type { CaseChange, StoredCase, StoredDataset } from '../store/dataset-store.js';
import { AppError, found } from '../util/errors.js';
import { editedCase, mergeCases, prepareCases } from './case-changes.js';
import { toLine } from './cases.js';
import type { DatasetDeps } from './deps.js';
import { proposalsFor } from './proposals.js';
import { readCases, tooManyCases, type FileCases } from './read-file.js';
import { SavedSets } from './saved-sets.js';
import { DatasetVersions } from './versions.js';

const viewOf = ({ followsFile, ...dataset }: StoredDataset): Dataset => dataset;
const summaryOf = ({ copyKey, ...summary }: StoredCase): CaseSummary => summary;

/** Datasets and their cases. They are not telemetry, so no retention or reset touches them. */
export class Datasets {
  readonly sets: SavedSets;
  readonly versions: DatasetVersions;
  readonly #deps: DatasetDeps;
  /** A change reads the cases and then writes them. Slow work, such as copying sessions, is done before its turn. */
  readonly #serially = <Result>(work: () => Promise<Result>) => this.#deps.exclusively('datasets', work);

  constructor(deps: DatasetDeps) {
    this.#deps = deps;
    this.sets = new SavedSets({ ...deps, serially: this.#serially });
    this.versions = new DatasetVersions({ ...deps, sets: this.sets });
  }

  async list(): Promise<Dataset[]> {
    return (await this.#deps.store.list()).map(viewOf);
  }

  async get(id: string): Promise<Dataset> {
    return viewOf(found(await this.#deps.store.get(id), `dataset "${id}"`));
  }

  /** A name that is taken gets a number. */
  async create({ name, note = '', ...cases }: NewDataset): Promise<DatasetReceipt> {
    const prepared = await prepareCases(this.#deps, cases);
    return this.#serially(async () => {
      const id = randomUUID();
      const merged = await mergeCases(prepared, async () => null);
      await this.#deps.store.create({ id, name: await this.#freeName(name), note }, { put: merged.cases });
      return this.#receipt(id, merged);
    });
  }

  edit(id: string, edit: DatasetEdit): Promise<Dataset> {
    const name = edit.name?.toWellFormed();
    return this.#serially(async () => {
      await this.get(id);
      const other = name === undefined ? null : await this.#deps.store.named(name);
      if (other && other.id !== id) throw new AppError('conflict', `Another dataset is named "${name}".`);
      await this.#deps.store.edit(id, { ...edit, name });
      await this.sets.announce(id);
      return this.get(id);
    });
  }

  /** Its experiments stay, with their runs. */
  delete(id: string): Promise<void> {
    const { store, telemetry, notices } = this.#deps;
    return this.#serially(async () => {
      await this.get(id);
      if (await store.isBeingPlayed(id))
        throw new AppError('conflict', 'An experiment is playing this dataset. Cancel it first.');
      // The set goes first: one that outlived its dataset would become a dataset again at the next start.
      await telemetry.deleteSet(id);
      await store.delete(id);
      notices.publish({ topic: 'datasets', id });
    });
  }

  async cases(id: string, version?: number): Promise<CaseSummary[]> {
    if (version === undefined && (await this.get(id)).withoutCopy > 0) this.sets.copyInBackground(id);
    return (await this.versions.cases(id, version)).map(summaryOf);
  }

  async case(id: string, caseId: string): Promise<CaseDetail> {
    const { store, telemetry } = this.#deps;
    const stored = await this.#case(id, caseId);
    const copy = stored.copyKey === null ? null : await store.copy(stored.copyKey);
    const hasSession =
      stored.sessionId !== null && (await telemetry.missing([stored.sessionId])).length === 0;
    return { ...summaryOf(stored), conversation: copy?.conversation ?? null, hasSession };
  }

  async addCases(id: string, cases: NewCases): Promise<DatasetReceipt> {
    await this.get(id);
    const prepared = await prepareCases(this.#deps, cases);
    return this.#serially(async () => {
      const merged = await mergeCases(prepared, (caseId) => this.#deps.store.case(id, caseId));
      await this.#change(id, { put: merged.cases });
      return this.#receipt(id, merged);
    });
  }

  editCase(id: string, caseId: string, edit: CaseEdit): Promise<CaseDetail & { warnings: string[] }> {
    return this.#serially(async () => {
      const { write, warnings } = await editedCase(this.#deps, await this.#case(id, caseId), edit);
      if (write.id !== caseId && (await this.#deps.store.case(id, write.id)))
        throw new AppError('conflict', `Another case has the id "${write.id}".`);
      await this.#deps.store.change(id, { put: [write] });
      await this.sets.announce(id);
      return { ...(await this.case(id, write.id)), warnings };
    });
  }

  deleteCase(id: string, caseId: string): Promise<void> {
    return this.#serially(async () => {
      await this.#case(id, caseId);
      await this.#deps.store.change(id, { remove: [caseId] });
      await this.sets.announce(id);
    });
  }

  propose(input: ProposalInput): Promise<CheckProposals> {
    return proposalsFor(this.#deps, input);
  }

  /** The cases that copy a session. Any that were still to be copied are copied first, as it may be about to go. */
  async casesOf(sessionId: string): Promise<SessionCase[]> {
    const cases = await this.#deps.store.casesOf(sessionId);
    for (const { datasetId } of cases) await this.sets.copyMissing(datasetId, sessionId);
    return cases;
  }

  async import(file: AsyncIterable<Buffer>, { mode, ...given }: DatasetImport): Promise<DatasetReceipt> {
    const { store } = this.#deps;
    const name = given.name.toWellFormed();
    const read = await readCases(this.#deps, file);
    if (read.cases.length === 0)
      throw new AppError('invalid', ['The file holds no case.', ...read.refused.slice(0, 5)].join(' '));
    const change: CaseChange = {
      put: read.cases,
      replaceAll: mode !== 'add',
      ...(mode === 'play' && { cause: 'play' }),
    };
    return this.#serially(async () => {
      const existing = await store.named(name);
      const id = existing?.id ?? randomUUID();
      if (!existing) await store.create({ id, name, note: '' }, change);
      else if (mode !== 'play' || existing.followsFile) await this.#change(id, change);
      const receipt = await this.#receipt(id, read);
      return mode === 'play' ? { ...receipt, version: await store.keepVersion(id, read.cases) } : receipt;
    });
  }

  /** The lines of the dataset's file. Throws before the first if there is no such dataset or version. */
  async export(id: string, version?: number): Promise<AsyncIterable<string>> {
    const { store } = this.#deps;
    if (version === undefined) await this.sets.copyMissing(id);
    const cases = await this.versions.cases(id, version);
    async function* lines() {
      for (const stored of cases) {
        if (stored.copyKey === null) continue;
        const copy = await store.copy(stored.copyKey);
        if (!copy) throw new AppError('conflict', 'The dataset changed during the export. Export it again.');
        yield `${stringifyJson(toLine(stored, copy.conversation))}\n`;
      }
    }
    return lines();
  }

  close(): Promise<void> {
    return this.sets.close();
  }

  async #case(id: string, caseId: string): Promise<StoredCase> {
    return found(await this.#deps.store.case(id, caseId), `case "${caseId}" in this dataset`);
  }

  async #change(id: string, change: CaseChange): Promise<void> {
    const kept = change.replaceAll ? [] : await this.versions.cases(id);
    if (new Set([...kept, ...(change.put ?? [])].map((it) => it.id)).size > MAX_CASES) throw tooManyCases();
    await this.#deps.store.change(id, change);
  }

  async #receipt(id: string, { cases, refused, warnings }: FileCases): Promise<DatasetReceipt> {
    await this.sets.announce(id);
    const { name, version } = await this.get(id);
    return { id, name, version, caseCount: cases.length, refused, warnings };
  }

  async #freeName(given: string): Promise<string> {
    let name = given.toWellFormed();
    for (let number = 2; await this.#deps.store.named(name); number++) {
      const suffix = ` (${number})`;
      name = given.slice(0, MAX_DATASET_NAME - suffix.length).toWellFormed() + suffix;
    }
    return name;
  }
}
