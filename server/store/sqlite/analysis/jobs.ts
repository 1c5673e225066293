import type { AnalysisJob, BatchResult, Outcome } from '../../../../src/lib/protocol/analysis.js';
import type { AnalysisJobStore, SessionFindings } from '../../analysis-store.js';
import type { Database } from '../database.js';

type Head = Pick<AnalysisJob, 'id' | 'createdAt'>;
type Status = BatchResult['status'];

interface ItemRow {
  session_id: string;
  status: Status;
  error: string | null;
  outcome: Outcome | null;
  finding_count: number | null;
}

const toResult = ({ session_id, status, error, outcome, finding_count }: ItemRow): BatchResult => ({
  session_id,
  status,
  success: status === 'completed',
  error: error ?? undefined,
  outcome: outcome ?? undefined,
  findingCount: finding_count ?? undefined,
});

/** A job's status follows from those of its sessions, so the two cannot disagree after a crash. */
export function sqliteJobStore(db: Database): AnalysisJobStore {
  const HEADS = 'SELECT id, created_at AS createdAt FROM analysis_jobs';
  const head = db.prepare<[string], Head>(`${HEADS} WHERE id = ?`);
  const heads = db.prepare<[number, number], Head>(`${HEADS} ORDER BY position DESC LIMIT ? OFFSET ?`);
  const insertJob = db.prepare('INSERT INTO analysis_jobs (id, created_at) VALUES (@id, @createdAt)');
  const insertItem = db.prepare(
    "INSERT INTO analysis_job_items (job_id, session_id, status) VALUES (?, ?, 'queued')",
  );
  const counts = db
    .prepare<[string], [Status, number]>(
      'SELECT status, count(*) FROM analysis_job_items WHERE job_id = ? GROUP BY status',
    )
    .raw();
  const unfinished = db
    .prepare<[], string>(
      `SELECT id FROM analysis_jobs j WHERE EXISTS (
         SELECT 1 FROM analysis_job_items WHERE job_id = j.id AND status IN ('queued', 'running'))
       ORDER BY position`,
    )
    .pluck();
  const items = db.prepare<[string], ItemRow>(
    'SELECT * FROM analysis_job_items WHERE job_id = ? ORDER BY position',
  );
  const findings = db
    .prepare<[string], string>(
      `SELECT json_object('sessionId', session_id, 'outcome', body -> '$.analysis.outcome',
         'cause', body -> '$.analysis.cause', 'findings', body -> '$.analysis.findings')
       FROM analysis_job_items i JOIN session_analyses USING (session_id)
       WHERE job_id = ? AND status = 'completed' ORDER BY i.position`,
    )
    .pluck();
  const record = db.prepare(
    'UPDATE analysis_job_items SET status = ?, error = ?, outcome = ?, finding_count = ? WHERE job_id = ? AND session_id = ?',
  );
  const cancel = db.prepare(
    `UPDATE analysis_job_items SET status = 'cancelled', error = 'The job was cancelled.'
     WHERE job_id = ? AND status = 'queued'`,
  );
  const remove = db.prepare('DELETE FROM analysis_jobs WHERE id = ?');

  const create = db.transaction((job: Head, sessionIds: string[]) => {
    insertJob.run(job);
    for (const sessionId of sessionIds) insertItem.run(job.id, sessionId);
  });

  function withProgress(job: Head): AnalysisJob {
    const count: Partial<Record<Status, number>> = Object.fromEntries(counts.all(job.id));
    const { queued = 0, running = 0, completed = 0, failed = 0, cancelled = 0 } = count;
    const done = completed + failed + cancelled;
    const status = cancelled > 0 ? 'cancelled' : queued + running > 0 ? 'running' : 'completed';
    return {
      ...job,
      status,
      progress: { total: done + queued + running, done, completed, failed, cancelled },
    };
  }

  return {
    create: async (job, sessionIds) => create(job, sessionIds),
    async get(jobId) {
      const job = head.get(jobId);
      return job ? withProgress(job) : null;
    },
    list: async ({ limit, offset }) => heads.all(limit, offset).map(withProgress),
    unfinished: async () => unfinished.all(),
    results: async (jobId) => items.all(jobId).map(toResult),
    findings: async (jobId) => findings.all(jobId).map((text) => JSON.parse(text) as SessionFindings),
    async record(jobId, { session_id, status, error, outcome, findingCount }) {
      record.run(status, error ?? null, outcome ?? null, findingCount ?? null, jobId, session_id);
    },
    cancel: async (jobId) => void cancel.run(jobId),
    delete: async (jobId) => void remove.run(jobId),
  };
}
