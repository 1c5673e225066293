import type { Server } from 'node:http';
import type { AgentSetting } from '../src/lib/protocol/settings.js';
import { createAccess, type Access } from './access/index.js';
import type { Address } from './access/request-authenticator.js';
import { Agents } from './agents/index.js';
import { createAnalysis, type Analysis } from './analysis/index.js';
import { Datasets } from './datasets/index.js';
import { assumedAgent } from './defaults.js';
import { SessionDeletion } from './deletion/index.js';
import { Scorers } from './experiments/checks/scorers.js';
import { validateChecks } from './experiments/checks/validate.js';
import { Experiments } from './experiments/index.js';
import { ExperimentReviews } from './experiments/review/index.js';
import type { Foundation, Owned } from './foundation.js';
import { Inbox } from './inbox/index.js';
import { shareStatus } from './ingest/cluster-status.js';
import { Ingest } from './ingest/index.js';
import { Leases, leaseSeconds } from './leases/leases.js';
import { createLive, type Live } from './live/index.js';
import { createModels, type ProviderModels } from './providers/index.js';
import { Replay } from './replay/index.js';
import { createReview, type Review } from './review/index.js';
import { Scores } from './scores/index.js';
import { LabelQueues } from './scores/label-queues.js';
import { SettingsEditor } from './settings/editor/index.js';
import { fromSettings } from './settings/settings-store.js';
import type { DataFolder } from './store/data-folder.js';
import { createPricer } from './telemetry/prices.js';
import { originFor } from './util/listen.js';

export interface ServiceOptions {
  folder: DataFolder;
  address: Address;
  agentName: string;
  /** Agents named on the command line, which come before those in the settings. */
  agents: () => AgentSetting[];
  /** The server that the routes are attached to, once they are. */
  httpServer: () => Server | undefined;
}

export interface Services {
  access: Access;
  agents: Agents;
  analysis: Analysis;
  datasets: Datasets;
  deletion: SessionDeletion;
  experimentReviews: ExperimentReviews;
  experiments: Experiments;
  inbox: Inbox;
  ingest: Ingest;
  ingestStatus: ReturnType<typeof shareStatus>;
  labelQueues: LabelQueues;
  leases: Leases;
  live: Live;
  models: ProviderModels;
  replay: Replay;
  review: Review;
  scorers: Scorers;
  scores: Scores;
  settingsEditor: SettingsEditor;
}

/** Builds the services and connects them to each other. */
export async function createServices(
  options: ServiceOptions,
  foundation: Foundation,
  owned: Owned,
): Promise<Services> {
  const { folder, address, agentName } = options;
  const { bus, stores, telemetry, settings, notices, redactor, exclusively } = foundation;
  const seconds = leaseSeconds(process.env.LOCKSTEP_LEASE_SECONDS);
  const leases = owned(new Leases({ store: stores.leases, bus, seconds }));
  const scores: Scores = owned(
    new Scores({
      store: stores.scores,
      telemetry,
      notices,
      redactor,
      mayModerate: (actor) => accessControl.may(actor, 'moderate'),
    }),
  );
  const labelQueues = owned(
    new LabelQueues({
      store: stores.labelQueues,
      holds: stores.labelHolds,
      exclusively,
      scores,
      telemetry,
      notices,
    }),
  );
  const ingest: Ingest = owned(
    new Ingest({ telemetry, scores, notices, admitsKey: (key) => access.keys.admitsTelemetry(key) }),
  );
  const models = createModels(settings);
  bus.share('model-lists', models.listed);
  const agents = owned(
    new Agents({
      bus,
      settings,
      models,
      telemetry,
      commandLineAgents: options.agents,
      assumedAgent: assumedAgent(agentName),
      workRoot: folder.root,
      otlpUrl: () => ingest.otlpUrl,
      originFor: (agentHost) => originFor(agentHost, options.httpServer(), address),
      redactor,
    }),
  );
  const runs = owned(
    new Replay({
      store: stores.runs,
      leases,
      telemetry,
      agents,
      models,
      pricer: fromSettings(settings, ({ prices }) => createPricer(prices)),
      redactor,
    }),
  );
  runs.changes.subscribeOwn(({ runId }) => notices.publish({ topic: 'runs', runId }));
  const access: Access = owned(
    await createAccess({
      store: stores.review.access,
      memberStore: stores.members,
      settings,
      runs,
      notices,
      address,
      bus,
      wrongTries: foundation.wrongTries,
      ownerToken: foundation.ownerToken,
    }),
  );
  const { accessControl, authenticator } = access;
  const review = owned(
    await createReview({
      store: stores.review,
      bus,
      notes: stores.notes,
      runs,
      accessControl,
      notices,
      analysisOf: (runId) => analysis.runs.get(runId),
    }),
  );
  review.comments.relabelled.subscribe(() => scores.announce());
  const inbox = new Inbox({
    store: stores.inbox,
    accessControl,
    notices,
    comments: review.comments,
  });

  const analysis: Analysis = owned(
    createAnalysis({
      store: stores.analysis,
      leases,
      telemetry,
      runs,
      runStore: stores.runs,
      votes: (runId) => review.voting.results(runId),
      models,
      settings,
      notices,
    }),
  );
  const datasets = owned(
    new Datasets({
      store: stores.datasets,
      exclusively,
      telemetry,
      agents,
      runs,
      scores,
      hasJudge: () => analysis.judge() !== null,
      validateChecks,
      redactor,
      notices,
    }),
  );
  await datasets.sets.reconcile();
  const scorers = new Scorers({ settings, redactor });
  const experiments = owned(
    new Experiments({
      store: stores.experiments,
      leases,
      replay: runs,
      datasets: datasets.versions,
      scorers,
      redactor,
      judge: analysis.judge,
      notices,
    }),
  );
  const experimentReviews = owned(
    new ExperimentReviews({
      store: stores.experimentReviews,
      bus,
      leases,
      exclusively,
      experiments,
      experimentStore: stores.experiments,
      runs,
      voting: review.voting,
      judge: analysis.judge,
      accessControl,
      inbox,
      notices,
    }),
  );
  access.members.onAdoption((guestId, member) => review.comments.announceMerge(guestId, member));
  const live = owned(
    createLive({
      bus,
      socketAdapter: foundation.socketAdapter,
      authenticator,
      accessControl,
      runs,
      comments: review.comments,
      notes: stores.notes,
      notices,
      telemetry,
      hasExperiment: (id) => experimentReviews.exists(id),
      experiments,
      experimentNotes: stores.experimentNotes,
      experimentReviews,
    }),
  );
  const deletion = new SessionDeletion({
    store: stores.copies,
    exclusively,
    runStore: stores.runs,
    telemetry,
    replay: runs,
    datasets,
    experiments,
    scores,
    scoreStore: stores.scores,
  });
  const settingsEditor = new SettingsEditor({ settings, agents, models, telemetry });

  return {
    access,
    agents,
    analysis,
    datasets,
    deletion,
    experimentReviews,
    experiments,
    inbox,
    ingest,
    ingestStatus: shareStatus(bus, () => ingest.status()),
    labelQueues,
    leases,
    live,
    models,
    replay: runs,
    review,
    scorers,
    scores,
    settingsEditor,
  };
}
