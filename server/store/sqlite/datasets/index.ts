import { createHash } from 'node:crypto';
import { parseJson, stringifyJson } from '../../../../src/lib/domain/json.js';
import type { SessionCase } from '../../../../src/lib/protocol/datasets.js';
import type {
  CaseChange,
  CaseCopy,
  CaseWrite,
  DatasetStore,
  StoredCase,
  StoredDataset,
} from '../../dataset-store.js';
import type { Database } from '../database.js';

const CURRENT = 0;
/** A version is kept for this long before its experiment must exist. */
const GRACE_MS = 10 * 60_000;

const count = (where: string) =>
  `(SELECT count(*) FROM dataset_cases WHERE dataset_id = d.id AND version = ${CURRENT} AND ${where})`;
const DATASETS = `SELECT id, name, note, version, created_at AS createdAt, updated_at AS updatedAt,
  follows_file AS followsFile, ${count('TRUE')} AS caseCount, ${count('copy_key IS NULL')} AS withoutCopy,
  ${count('check_count = 0')} AS withoutChecks FROM datasets d`;
const CASES = 'FROM dataset_cases WHERE dataset_id = ? AND version = ?';

type DatasetRow = Omit<StoredDataset, 'followsFile'> & { followsFile: number };

const toDataset = (row: DatasetRow): StoredDataset => ({ ...row, followsFile: row.followsFile === 1 });
const read = <Value>(text: string) => parseJson(text) as unknown as Value;
const now = () => new Date().toISOString();

export function sqliteDatasetStore(db: Database): DatasetStore {
  const statements = new Map<string, ReturnType<typeof db.prepare<unknown[]>>>();
  const prepared = (sql: string) => statements.get(sql) ?? statements.set(sql, db.prepare(sql)).get(sql)!;
  const run = (sql: string, ...values: unknown[]) => prepared(sql).run(...values);
  const rows = <Row>(sql: string, ...values: unknown[]) => prepared(sql).all(...values) as Row[];
  const column = <Value>(sql: string, ...values: unknown[]) =>
    prepared(sql)
      .pluck()
      .all(...values) as Value[];
  const datasets = (rest: string, ...values: unknown[]) =>
    rows<DatasetRow>(`${DATASETS} ${rest}`, ...values).map(toDataset);

  function insertCase(datasetId: string, version: number, position: number, write: CaseWrite): void {
    const { copy, replaces, ...stored } = write;
    const { id, sessionId, copyKey, revision, checks } = stored;
    if (copy) run('INSERT OR IGNORE INTO case_copies VALUES (?, ?)', copyKey, stringifyJson(copy));
    run(
      'INSERT INTO dataset_cases VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)',
      ...[
        datasetId,
        version,
        id,
        position,
        sessionId,
        copyKey,
        revision,
        checks.length,
        stringifyJson(stored),
      ],
    );
  }

  function eraseUnusedCopies(): void {
    run('DELETE FROM case_copies WHERE NOT EXISTS (SELECT 1 FROM dataset_cases WHERE copy_key = key)');
  }

  function numberOf(datasetId: string, revisions: string[]): number {
    const digest = createHash('sha256').update(revisions.join()).digest('hex');
    run(
      `INSERT OR IGNORE INTO dataset_versions (dataset_id, version, digest)
       SELECT ?, coalesce(max(version), 0) + 1, ? FROM dataset_versions WHERE dataset_id = ?`,
      ...[datasetId, digest, datasetId],
    );
    return column<number>(
      'SELECT version FROM dataset_versions WHERE dataset_id = ? AND digest = ?',
      datasetId,
      digest,
    )[0]!;
  }

  function pruneVersions(): void {
    const unused = rows<{ dataset_id: string; version: number }>(
      `UPDATE dataset_versions AS v SET kept_at = NULL WHERE kept_at < ? AND NOT EXISTS
         (SELECT 1 FROM experiments WHERE dataset_id = v.dataset_id AND dataset_version = v.version)
       RETURNING dataset_id, version`,
      new Date(Date.now() - GRACE_MS).toISOString(),
    );
    for (const { dataset_id, version } of unused) run(`DELETE ${CASES}`, dataset_id, version);
    eraseUnusedCopies();
  }

  function change(datasetId: string, { put = [], remove = [], replaceAll, cause }: CaseChange): void {
    const take = (id: string) =>
      column<number>(`DELETE ${CASES} AND id = ? RETURNING position`, datasetId, CURRENT, id)[0];
    if (replaceAll) run(`DELETE ${CASES}`, datasetId, CURRENT);
    remove.forEach(take);
    let [next = 0] = column<number>(`SELECT coalesce(max(position), 0) + 1 ${CASES}`, datasetId, CURRENT);
    for (const write of put)
      insertCase(datasetId, CURRENT, take(write.replaces ?? write.id) ?? next++, write);

    if (cause === 'copy') {
      run(
        `DELETE FROM dataset_versions WHERE dataset_id = ? AND kept_at IS NULL
           AND version = (SELECT version FROM datasets WHERE id = dataset_id)`,
        datasetId,
      );
    }
    const version = numberOf(
      datasetId,
      column(`SELECT revision ${CASES} ORDER BY position`, datasetId, CURRENT),
    );
    run(
      'UPDATE datasets SET version = ?, follows_file = ?, updated_at = ? WHERE id = ? AND version <> ?',
      ...[version, Number(cause === 'play'), now(), datasetId, version],
    );
    pruneVersions();
  }

  function keepVersion(datasetId: string, given?: CaseWrite[]): number {
    const cases = given ?? casesOf(datasetId, CURRENT);
    const version = numberOf(
      datasetId,
      cases.map(({ revision }) => revision),
    );
    if (column(`SELECT 1 ${CASES} LIMIT 1`, datasetId, version).length === 0)
      cases.forEach((write, position) => insertCase(datasetId, version, position, write));
    run(
      'UPDATE dataset_versions SET kept_at = ? WHERE dataset_id = ? AND version = ?',
      now(),
      datasetId,
      version,
    );
    return version;
  }

  const casesOf = (datasetId: string, version: number) =>
    column<string>(`SELECT body ${CASES} ORDER BY position`, datasetId, version).map(read<StoredCase>);
  const atomically = async <Result>(work: () => Result) => db.transaction(work)();

  return {
    list: async () => datasets('ORDER BY updated_at DESC, name'),
    get: async (datasetId) => datasets('WHERE id = ?', datasetId)[0] ?? null,
    named: async (name) => datasets('WHERE name = ?', name)[0] ?? null,
    create: ({ id, name, note }, cases) =>
      atomically(() => {
        run(
          'INSERT INTO datasets (id, name, note, created_at, updated_at) VALUES (?, ?, ?, ?, ?)',
          id,
          name,
          note,
          now(),
          now(),
        );
        change(id, cases);
      }),
    async edit(datasetId, { name = null, note = null }) {
      run(
        'UPDATE datasets SET name = coalesce(?, name), note = coalesce(?, note) WHERE id = ?',
        name,
        note,
        datasetId,
      );
    },
    delete: (datasetId) =>
      atomically(() => {
        run('DELETE FROM datasets WHERE id = ?', datasetId);
        eraseUnusedCopies();
      }),

    cases: async (datasetId, version = CURRENT) => casesOf(datasetId, version),
    case: async (datasetId, caseId, version = CURRENT) =>
      column<string>(`SELECT body ${CASES} AND id = ?`, datasetId, version, caseId).map(
        read<StoredCase>,
      )[0] ?? null,
    copy: async (key) =>
      column<string>('SELECT body FROM case_copies WHERE key = ?', key).map(read<CaseCopy>)[0] ?? null,
    casesOf: async (sessionId) =>
      rows<SessionCase>(
        `SELECT d.id AS datasetId, d.name AS datasetName, c.id AS caseId
         FROM dataset_cases c JOIN datasets d ON d.id = c.dataset_id
         WHERE c.session_id = ? AND c.version = ${CURRENT} ORDER BY d.name, c.position`,
        sessionId,
      ),
    change: (datasetId, cases) => atomically(() => change(datasetId, cases)),

    keepVersion: (datasetId, cases) => atomically(() => keepVersion(datasetId, cases)),
    pruneVersions: () => atomically(pruneVersions),
    isBeingPlayed: async (datasetId) =>
      column("SELECT 1 FROM experiments WHERE dataset_id = ? AND status = 'running'", datasetId).length > 0,
  };
}
