import type { Access } from '../../access/index.js';
import type { Analysis } from '../../analysis/index.js';
import type { SessionDeletion } from '../../deletion/index.js';
import type { Scorers } from '../../experiments/checks/scorers.js';
import type { Experiments } from '../../experiments/index.js';
import type { Inbox } from '../../inbox/index.js';
import type { Review } from '../../review/index.js';
import type { Scores } from '../../scores/index.js';
import type { LabelQueues } from '../../scores/label-queues.js';
import type { SettingsEditor } from '../../settings/editor/index.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import { agentRoutes, type AgentRouteDeps } from './agents.js';
import { analysisRoutes } from './analysis.js';
import { checkRoutes } from './checks.js';
import { commentRoutes } from './comments.js';
import { datasetRoutes } from './datasets.js';
import { experimentReviewRoutes, type ExperimentReviewRouteDeps } from './experiment-review.js';
import { experimentRoutes } from './experiments.js';
import { inboxRoutes } from './inbox.js';
import { ingestRoutes, type IngestRouteDeps } from './ingest.js';
import { labelQueueRoutes } from './label-queues.js';
import { loginRoutes } from './login.js';
import { memberRoutes } from './members.js';
import { runCommandRoutes } from './run-commands.js';
import { runReportRoutes } from './run-report.js';
import { runRoutes, type RunRouteDeps } from './runs.js';
import { scoreRoutes } from './scores.js';
import { serverRoutes, type ServerRouteDeps } from './server.js';
import { sessionDetailRoutes } from './session-detail.js';
import { sessionListRoutes } from './session-list.js';
import { settingsRoutes } from './settings.js';
import { sharingRoutes } from './sharing.js';
import { traceRoutes } from './traces.js';
import { voteRoutes } from './votes.js';

export interface RouteDeps
  extends AgentRouteDeps, ExperimentReviewRouteDeps, IngestRouteDeps, RunRouteDeps, ServerRouteDeps {
  access: Access;
  analysis: Analysis;
  deletion: SessionDeletion;
  experiments: Experiments;
  inbox: Inbox;
  labelQueues: LabelQueues;
  review: Review;
  scorers: Scorers;
  scores: Scores;
  settingsEditor: SettingsEditor;
  telemetry: TelemetryStore;
}

/**
 * Every route. The functions in this folder declare no return type, because the pages' client needs each
 * route's exact type.
 */
export function routeTable(deps: RouteDeps) {
  return [
    ...sessionDetailRoutes(deps.telemetry, deps.deletion),
    ...traceRoutes(deps.telemetry),
    ...sessionListRoutes(deps.telemetry),
    ...ingestRoutes(deps),
    ...scoreRoutes(deps),
    ...labelQueueRoutes(deps),
    ...agentRoutes(deps),
    ...settingsRoutes(deps.settingsEditor),
    ...runRoutes(deps),
    ...runCommandRoutes(deps),
    ...analysisRoutes(deps),
    ...datasetRoutes(deps),
    ...experimentRoutes(deps),
    ...checkRoutes(deps),
    ...experimentReviewRoutes(deps),
    ...loginRoutes(deps.access),
    ...memberRoutes(deps),
    ...sharingRoutes(deps.access, deps.review),
    ...commentRoutes(deps.review),
    ...inboxRoutes(deps.inbox),
    ...voteRoutes(deps.review),
    ...runReportRoutes(deps.review),
    ...serverRoutes(deps),
  ];
}

export type ApiRoute = ReturnType<typeof routeTable>[number];
