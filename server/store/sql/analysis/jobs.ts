import type { AnalysisJob, BatchResult, Outcome } from '../../../../src/lib/protocol/analysis.js';
import { groupBy } from '../../../util/group-by.js';
import type { AnalysisJobStore, StoredSessionAnalysis } from '../../analysis-store.js';
import { fromJson } from '../json.js';
import { fenced } from '../leases.js';
import type { Sql } from '../sql.js';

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

const HEADS = 'SELECT id, created_at AS "createdAt" FROM analysis_jobs';

/** A job's status follows from those of its sessions, so the two cannot disagree after a crash. */
async function withProgress(sql: Sql, jobs: Head[]): Promise<AnalysisJob[]> {
  const counts = await sql.all<{ job_id: string; status: Status; count: number }>(
    'SELECT job_id, status, count(*) AS count FROM analysis_job_items WHERE job_id IN ? GROUP BY job_id, status',
    jobs.map(({ id }) => id),
  );
  const byJob = groupBy(counts, ({ job_id }) => job_id);
  return jobs.map((job) => {
    const count: Partial<Record<Status, number>> = Object.fromEntries(
      (byJob.get(job.id) ?? []).map((row) => [row.status, row.count]),
    );
    const { queued = 0, running = 0, completed = 0, failed = 0, cancelled = 0 } = count;
    const done = completed + failed + cancelled;
    const status = cancelled > 0 ? 'cancelled' : queued + running > 0 ? 'running' : 'completed';
    return {
      ...job,
      status,
      progress: { total: done + queued + running, done, completed, failed, cancelled },
    };
  });
}

export function jobStore(sql: Sql): AnalysisJobStore {
  return {
    create: ({ id, createdAt }, sessionIds) =>
      sql.transaction(async (tx) => {
        await tx.insert('analysis_jobs (id, created_at)', [[id, createdAt]]);
        await tx.insert(
          'analysis_job_items (job_id, session_id, status)',
          sessionIds.map((sessionId) => [id, sessionId, 'queued']),
        );
      }),
    get: async (jobId) => (await withProgress(sql, await sql.all(`${HEADS} WHERE id = ?`, jobId)))[0] ?? null,
    list: async ({ limit, offset }) =>
      withProgress(sql, await sql.all(`${HEADS} ORDER BY position DESC LIMIT ? OFFSET ?`, limit, offset)),
    unfinished: () =>
      sql.column(
        `SELECT id FROM analysis_jobs j WHERE EXISTS (
           SELECT 1 FROM analysis_job_items WHERE job_id = j.id AND status IN ('queued', 'running'))
         ORDER BY position`,
      ),
    async results(jobId) {
      const query = 'SELECT * FROM analysis_job_items WHERE job_id = ? ORDER BY position';
      return (await sql.all<ItemRow>(query, jobId)).map(toResult);
    },
    async findings(jobId) {
      const bodies = await sql.column<string>(
        `SELECT body FROM analysis_job_items i JOIN session_analyses USING (session_id)
         WHERE job_id = ? AND status = 'completed' ORDER BY i.position`,
        jobId,
      );
      return bodies.map((body) => {
        const { session_id, outcome, cause, findings } = fromJson<StoredSessionAnalysis>(body).analysis;
        return { sessionId: session_id, outcome, cause: cause ?? null, findings };
      });
    },
    record: (jobId, { session_id, status, error, outcome, findingCount }, fence) =>
      fenced(sql, fence, (tx) =>
        tx.run(
          'UPDATE analysis_job_items SET status = ?, error = ?, outcome = ?, finding_count = ? WHERE job_id = ? AND session_id = ?',
          ...[status, error ?? null, outcome ?? null, findingCount ?? null, jobId, session_id],
        ),
      ),
    cancel: (jobId, fence) =>
      fenced(sql, fence, (tx) =>
        tx.run(
          `UPDATE analysis_job_items SET status = 'cancelled', error = 'The job was cancelled.'
           WHERE job_id = ? AND status = 'queued'`,
          jobId,
        ),
      ),
    delete: async (jobId) => void (await sql.run('DELETE FROM analysis_jobs WHERE id = ?', jobId)),
  };
}
