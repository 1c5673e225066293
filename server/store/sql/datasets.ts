import { createHash } from 'node:crypto';
import { stringifyJson } from '../../../src/lib/domain/json.js';
import type { CaseChange, CaseWrite, DatasetStore, StoredCase, StoredDataset } from '../dataset-store.js';
import { fromJson, fromJsonOrNull } from './json.js';
import type { Scrub, Sql } from './sql.js';

const CURRENT = 0;
/** A version is kept for this long before its experiment must exist. */
const GRACE_MS = 10 * 60_000;
/** A case's copy can be large, so only this many are turned into JSON at once. */
const CASES_AT_ONCE = 20;

const count = (where: string) =>
  `(SELECT count(*) FROM dataset_cases WHERE dataset_id = d.id AND version = ${CURRENT} AND ${where})`;
const DATASETS = `SELECT id, name, note, version, created_at AS "createdAt", updated_at AS "updatedAt",
  follows_file AS "followsFile", ${count('TRUE')} AS "caseCount", ${count('copy_key IS NULL')} AS "withoutCopy",
  ${count('check_count = 0')} AS "withoutChecks" FROM datasets d`;
const CASES = 'FROM dataset_cases WHERE dataset_id = ? AND version = ?';

type DatasetRow = Omit<StoredDataset, 'followsFile'> & { followsFile: number };
type PlacedCase = [position: number, write: CaseWrite];

const now = () => new Date().toISOString();

async function casesOf(sql: Sql, datasetId: string, version: number): Promise<StoredCase[]> {
  const bodies = await sql.column<string>(`SELECT body ${CASES} ORDER BY position`, datasetId, version);
  return bodies.map(fromJson<StoredCase>);
}

async function insertCases(tx: Sql, datasetId: string, version: number, cases: PlacedCase[]): Promise<void> {
  for (let at = 0; at < cases.length; at += CASES_AT_ONCE) {
    const part = cases.slice(at, at + CASES_AT_ONCE);
    const copies = part.flatMap(([, { copy, copyKey }]) => (copy ? [[copyKey, stringifyJson(copy)]] : []));
    await tx.insert('case_copies (key, body)', copies, 'DO NOTHING');
    await tx.insert(
      'dataset_cases (dataset_id, version, id, position, session_id, copy_key, revision, check_count, body)',
      part.map(([position, { copy, replaces, ...stored }]) => {
        const { id, sessionId, copyKey, revision, checks } = stored;
        return [
          datasetId,
          version,
          id,
          position,
          sessionId,
          copyKey,
          revision,
          checks.length,
          stringifyJson(stored),
        ];
      }),
    );
  }
}

const eraseUnusedCopies = (tx: Sql) =>
  tx.run('DELETE FROM case_copies WHERE NOT EXISTS (SELECT 1 FROM dataset_cases WHERE copy_key = key)');

/** The number of the version that has these revisions, which is a new one if none has. */
async function numberOf(tx: Sql, datasetId: string, revisions: string[]): Promise<number> {
  const digest = createHash('sha256').update(revisions.join()).digest('hex');
  await tx.run(
    `INSERT INTO dataset_versions (dataset_id, version, digest)
     SELECT ?, coalesce(max(version), 0) + 1, ? FROM dataset_versions WHERE dataset_id = ? ON CONFLICT DO NOTHING`,
    ...[datasetId, digest, datasetId],
  );
  const query = 'SELECT version FROM dataset_versions WHERE dataset_id = ? AND digest = ?';
  return (await tx.value<number>(query, datasetId, digest))!;
}

/** Drops the cases of the versions that nothing needs any more, and returns whether there were any. */
async function dropUnusedVersions(tx: Sql): Promise<boolean> {
  const unused = await tx.all<{ dataset_id: string; version: number }>(
    `UPDATE dataset_versions AS v SET kept_at = NULL WHERE kept_at < ? AND NOT EXISTS
       (SELECT 1 FROM experiments WHERE dataset_id = v.dataset_id AND dataset_version = v.version)
     RETURNING dataset_id, version`,
    new Date(Date.now() - GRACE_MS).toISOString(),
  );
  for (const { dataset_id, version } of unused) await tx.run(`DELETE ${CASES}`, dataset_id, version);
  return unused.length > 0;
}

/** Takes out the cases that a change removes or replaces, and returns those that it puts, each with its place. */
async function makeRoom(tx: Sql, datasetId: string, change: CaseChange): Promise<PlacedCase[]> {
  const { put = [], remove = [], replaceAll } = change;
  const key = [datasetId, CURRENT];
  if (replaceAll) await tx.run(`DELETE ${CASES}`, ...key);
  if (remove.length > 0) await tx.run(`DELETE ${CASES} AND id IN ?`, ...key, remove);
  let next = (await tx.value<number>(`SELECT coalesce(max(position), 0) + 1 ${CASES}`, ...key))!;
  const replaced = await tx.all<{ id: string; position: number }>(
    `DELETE ${CASES} AND id IN ? RETURNING id, position`,
    ...key,
    put.map(({ id, replaces }) => replaces ?? id),
  );
  const positions = new Map(replaced.map(({ id, position }) => [id, position]));
  const placed = new Map<number, CaseWrite>();
  for (const write of put) {
    const position = positions.get(write.replaces ?? write.id) ?? next++;
    positions.set(write.id, position);
    placed.set(position, write);
  }
  return [...placed];
}

async function change(tx: Sql, datasetId: string, cases: CaseChange): Promise<number> {
  await insertCases(tx, datasetId, CURRENT, await makeRoom(tx, datasetId, cases));
  if (cases.cause === 'copy') {
    await tx.run(
      `DELETE FROM dataset_versions WHERE dataset_id = ? AND kept_at IS NULL
         AND version = (SELECT version FROM datasets WHERE id = dataset_id)`,
      datasetId,
    );
  }
  const revisions = await tx.column<string>(`SELECT revision ${CASES} ORDER BY position`, datasetId, CURRENT);
  const version = await numberOf(tx, datasetId, revisions);
  await tx.run(
    'UPDATE datasets SET version = ?, follows_file = ?, updated_at = ? WHERE id = ? AND version <> ?',
    ...[version, Number(cases.cause === 'play'), now(), datasetId, version],
  );
  await dropUnusedVersions(tx);
  return eraseUnusedCopies(tx);
}

async function keepVersion(tx: Sql, datasetId: string, given?: CaseWrite[]): Promise<number> {
  const cases = given ?? (await casesOf(tx, datasetId, CURRENT));
  const version = await numberOf(
    tx,
    datasetId,
    cases.map(({ revision }) => revision),
  );
  if (!(await tx.value(`SELECT 1 ${CASES} LIMIT 1`, datasetId, version))) {
    await insertCases(tx, datasetId, version, [...cases.entries()]);
  }
  const query = 'UPDATE dataset_versions SET kept_at = ? WHERE dataset_id = ? AND version = ?';
  await tx.run(query, now(), datasetId, version);
  return version;
}

export function datasetStore(sql: Sql, scrub: Scrub): DatasetStore {
  const datasets = async (rest: string, ...values: string[]): Promise<StoredDataset[]> =>
    (await sql.all<DatasetRow>(`${DATASETS} ${rest}`, ...values)).map((row) => ({
      ...row,
      followsFile: row.followsFile === 1,
    }));
  /** Datasets share the copies of their cases, so all changes share one lock. */
  const inTurn = <Result>(work: (tx: Sql) => Promise<Result>) =>
    sql.transaction(async (tx) => {
      await tx.lock(['case-copies']);
      return work(tx);
    });
  /** `work` returns how many copies it erased. */
  async function erasing(work: (tx: Sql) => Promise<number>): Promise<void> {
    if ((await inTurn(work)) > 0) await scrub();
  }

  return {
    list: () => datasets('ORDER BY updated_at DESC, name'),
    get: async (datasetId) => (await datasets('WHERE id = ?', datasetId))[0] ?? null,
    named: async (name) => (await datasets('WHERE name = ?', name))[0] ?? null,
    create: ({ id, name, note }, cases) =>
      erasing(async (tx) => {
        await tx.insert('datasets (id, name, note, created_at, updated_at)', [
          [id, name, note, now(), now()],
        ]);
        return change(tx, id, cases);
      }),
    async edit(datasetId, { name = null, note = null }) {
      const query = 'UPDATE datasets SET name = coalesce(?, name), note = coalesce(?, note) WHERE id = ?';
      await sql.run(query, name, note, datasetId);
    },
    delete: (datasetId) =>
      erasing(async (tx) => {
        await tx.run('DELETE FROM datasets WHERE id = ?', datasetId);
        return eraseUnusedCopies(tx);
      }),

    cases: (datasetId, version = CURRENT) => casesOf(sql, datasetId, version),
    case: async (datasetId, caseId, version = CURRENT) =>
      fromJsonOrNull(await sql.value(`SELECT body ${CASES} AND id = ?`, datasetId, version, caseId)),
    copy: async (key) => fromJsonOrNull(await sql.value('SELECT body FROM case_copies WHERE key = ?', key)),
    casesOf: (sessionId) =>
      sql.all(
        `SELECT d.id AS "datasetId", d.name AS "datasetName", c.id AS "caseId"
         FROM dataset_cases c JOIN datasets d ON d.id = c.dataset_id
         WHERE c.session_id = ? AND c.version = ${CURRENT} ORDER BY d.name, c.position`,
        sessionId,
      ),
    change: (datasetId, cases) => erasing((tx) => change(tx, datasetId, cases)),

    keepVersion: (datasetId, cases) => inTurn((tx) => keepVersion(tx, datasetId, cases)),
    pruneVersions: () => erasing(async (tx) => ((await dropUnusedVersions(tx)) ? eraseUnusedCopies(tx) : 0)),
    async isBeingPlayed(datasetId) {
      const query = "SELECT 1 FROM experiments WHERE dataset_id = ? AND status = 'running'";
      return (await sql.value(query, datasetId)) !== undefined;
    },
  };
}
