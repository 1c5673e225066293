import { found } from '../common/errors.js';
import { log } from '../common/log.js';
import { Comments } from './comments.js';
import { ExpiryWatch } from './expiry.js';
import { Links } from './links.js';
import type { ReviewParts } from './parts.js';
import { People } from './people.js';
import type { ReportOptions } from './report/index.js';
import { Voting } from './voting.js';

export interface Review {
  gatekeeper: People;
  links: Links;
  comments: Comments;
  voting: Voting;
  report(runId: string, options: ReportOptions): Promise<string>;
  /** Throws not-found unless there is such a run. */
  assertRun(runId: string): Promise<void>;
  close(): void;
}

const logFailure = (err: unknown) => log.error({ err }, 'could not pass on a change to a review');

export async function createReview(parts: ReviewParts): Promise<Review> {
  const { store, runs, notices } = parts;
  const people = new People(store.access, runs, parts.ownerToken);
  const expiry = new ExpiryWatch(store.access, (runId) => people.changes.publish({ runId }));
  const comments = new Comments(store.comments, runs, people);
  const voting = new Voting(parts, people, await store.votes.secret());

  people.changes.subscribe(({ runId }) => notices.publish({ topic: 'links', runId }));
  people.renames.subscribe((person) => void comments.announceRename(person).catch(logFailure));
  const stopFollowingRuns = runs.changes.subscribe(({ runId, deleted }) => {
    if (deleted) people.changes.publish({ runId });
    voting.runChanged(runId).catch(logFailure);
  });
  await expiry.check();

  return {
    gatekeeper: people,
    links: new Links(parts, people, expiry),
    comments,
    voting,
    async report(runId, options) {
      const { writeReport } = await import('./report/index.js');
      const sources = {
        run: found(await runs.get(runId), `run ${runId}`),
        comments: await comments.list(runId),
        votes: await voting.results(runId),
        analysis: await parts.analysisOf(runId),
        texts: await parts.notes.texts(runId),
      };
      return writeReport(sources, options);
    },
    assertRun: async (runId) => void found(await runs.sessionIds(runId), `run ${runId}`),
    close() {
      stopFollowingRuns();
      expiry.close();
    },
  };
}
