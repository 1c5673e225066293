import type { AnalysisStore } from '../analysis-store.js';
import type { CopyStore } from '../copy-store.js';
import type { DatasetStore } from '../dataset-store.js';
import type { ExperimentReviewStore } from '../experiment-review-store.js';
import type { ExperimentStore } from '../experiment-store.js';
import type { InboxStore } from '../inbox-store.js';
import type { MemberStore } from '../member-store.js';
import type { NoteStore } from '../note-store.js';
import type { ReviewStore } from '../review-store.js';
import type { RunStore } from '../run-store.js';
import type { LabelHoldStore, LabelQueueStore, ScoreStore } from '../score-store.js';
import { analysisStore } from './analysis/index.js';
import { copyStore } from './copies.js';
import { datasetStore } from './datasets.js';
import { experimentStore } from './experiments/index.js';
import { experimentReviewStore } from './experiments/review.js';
import { inboxStore } from './inbox.js';
import { memberStore } from './members/index.js';
import { noteStore } from './notes.js';
import { reviewStore } from './review/index.js';
import { runStore } from './runs/index.js';
import { scoreStore } from './scores/index.js';
import { labelHoldStore } from './scores/label-holds.js';
import { labelQueueStore } from './scores/label-queues.js';
import type { Scrub, Sql } from './sql.js';

/** Every store but that of telemetry, which has threads and connections of its own. */
export interface SqlStores {
  runs: RunStore;
  review: ReviewStore;
  notes: NoteStore;
  experimentNotes: NoteStore;
  experiments: ExperimentStore;
  experimentReviews: ExperimentReviewStore;
  datasets: DatasetStore;
  analysis: AnalysisStore;
  members: MemberStore;
  inbox: InboxStore;
  scores: ScoreStore;
  labelQueues: LabelQueueStore;
  labelHolds: LabelHoldStore;
  copies: CopyStore;
}

export function sqlStores(sql: Sql, scrub: Scrub): SqlStores {
  return {
    runs: runStore(sql, scrub),
    review: reviewStore(sql),
    notes: noteStore(sql),
    experimentNotes: noteStore(sql, 'experiment'),
    experiments: experimentStore(sql, scrub),
    experimentReviews: experimentReviewStore(sql),
    datasets: datasetStore(sql, scrub),
    analysis: analysisStore(sql, scrub),
    members: memberStore(sql),
    inbox: inboxStore(sql),
    scores: scoreStore(sql, scrub),
    labelQueues: labelQueueStore(sql),
    labelHolds: labelHoldStore(sql),
    copies: copyStore(sql),
  };
}
