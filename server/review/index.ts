import type { ComparisonAnalysis } from '../../src/lib/protocol/analysis.js';
import type { Notice } from '../../src/lib/protocol/notices.js';
import type { AccessControl } from '../access/access-control.js';
import type { Bus } from '../cluster/bus.js';
import type { RunReader } from '../replay/run-reader.js';
import type { NoteStore } from '../store/note-store.js';
import type { ReviewStore } from '../store/review-store.js';
import type { Channel } from '../util/channel.js';
import { found } from '../util/errors.js';
import { log } from '../util/log.js';
import { Comments } from './comments.js';
import type { ReportOptions } from './report/index.js';
import { Voting } from './voting.js';

export interface ReviewDeps {
  store: ReviewStore;
  notes: NoteStore;
  bus: Bus;
  runs: RunReader;
  accessControl: AccessControl;
  notices: Channel<Notice>;
  /** The stored analysis of a run, which reports include. */
  analysisOf(runId: string): Promise<ComparisonAnalysis | null>;
}

export interface Review {
  comments: Comments;
  voting: Voting;
  report(runId: string, options: ReportOptions): Promise<string>;
  /** Throws not-found unless there is such a run. */
  assertRun(runId: string): Promise<void>;
  close(): void;
}

const logFailure = (err: unknown) => log.error({ err }, 'could not pass on a change to a review');

export async function createReview(deps: ReviewDeps): Promise<Review> {
  const { store, runs, accessControl, notices } = deps;
  const comments = new Comments({ store: store.comments, runs, accessControl });
  const voting = new Voting({
    store: store.votes,
    runs,
    accessControl,
    notices,
    hasLinks: (runId) => store.access.hasLinks(runId),
    secret: await store.votes.secret(),
  });

  deps.bus.share('comments', comments.changes);
  accessControl.renames.subscribeOwn((person) => void comments.announceRename(person).catch(logFailure));
  const stopFollowingRuns = runs.changes.subscribe(
    ({ runId, sameTurns }) => sameTurns || void voting.runChanged(runId).catch(logFailure),
  );

  return {
    comments,
    voting,
    async report(runId, options) {
      const { writeReport } = await import('./report/index.js');
      const sources = {
        run: found(await runs.get(runId), `run ${runId}`),
        comments: await comments.list(runId),
        ...(await voting.summary(runId)),
        analysis: await deps.analysisOf(runId),
        texts: await deps.notes.texts(runId),
      };
      return writeReport(sources, options);
    },
    assertRun: async (runId) => void found(await runs.sessionIds(runId), `run ${runId}`),
    close: stopFollowingRuns,
  };
}
