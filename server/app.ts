import type { Server } from 'node:http';
import type { Router } from 'express';
import type { DemoSuggestion } from '../src/lib/protocol/demo.js';
import type { Notice } from '../src/lib/protocol/notices.js';
import type { AgentSetting } from '../src/lib/protocol/settings.js';
import { Agents } from './agents/index.js';
import { agentSettings } from './agents/registry.js';
import { createModels } from './providers/index.js';
import { createAnalysis, type Analysis } from './analysis/index.js';
import { Channel } from './util/channel.js';
import { originFor } from './util/listen.js';
import { redactorFor } from './redaction/redactor.js';
import { assumedAgent } from './defaults.js';
import { Datasets } from './datasets/index.js';
import { SessionDeletion } from './deletion/index.js';
import { validateChecks } from './experiments/checks/validate.js';
import { Scorers } from './experiments/checks/scorers.js';
import { Experiments } from './experiments/index.js';
import { createAccess, type Access } from './access/index.js';
import { ExperimentReviews } from './experiments/review/index.js';
import type { Address, RequestAuthenticator } from './access/request-authenticator.js';
import { withRoomToDelete } from './http/making-room.js';
import type { Route } from './http/route.js';
import { createRouter } from './http/router.js';
import { routeTable } from './http/routes/index.js';
import { createLive } from './live/index.js';
import { Inbox } from './inbox/index.js';
import { Ingest } from './ingest/index.js';
import { mcpRoutes } from './mcp/index.js';
import { Replay } from './replay/index.js';
import { stopCopiedWork } from './restore.js';
import { createReview } from './review/index.js';
import { Scores } from './scores/index.js';
import { LabelQueues } from './scores/label-queues.js';
import type { DataFolder } from './store/data-folder.js';
import { DiskReserve } from './store/disk-reserve.js';
import { SettingsEditor } from './settings/editor/index.js';
import { fromSettings, SettingsFile, type SettingsStore } from './settings/settings-store.js';
import { sqliteAnalysisStore } from './store/sqlite/analysis/index.js';
import { sqliteCopyStore } from './store/sqlite/copies.js';
import { sqliteDatasetStore } from './store/sqlite/datasets/index.js';
import { sqliteExperimentStore } from './store/sqlite/experiments/index.js';
import { backUpAsCopy, isCopy, markAsHome } from './store/sqlite/home.js';
import { sqliteMemberStore } from './store/sqlite/members/index.js';
import { sqliteInboxStore } from './store/sqlite/inbox/index.js';
import { sqliteExperimentReviewStore } from './store/sqlite/experiments/review.js';
import { sqliteNoteStore } from './store/sqlite/notes/index.js';
import { openReviewDatabase } from './store/sqlite/review-database.js';
import { sqliteReviewStore } from './store/sqlite/review/index.js';
import { sqliteRunStore } from './store/sqlite/runs/index.js';
import { sqliteScoreStore } from './store/sqlite/scores/index.js';
import { sqliteLabelQueueStore } from './store/sqlite/scores/label-queues.js';
import { openTelemetryStore } from './store/sqlite/telemetry/index.js';
import type { TelemetryStore } from './store/telemetry-store.js';
import { createPricer } from './telemetry/prices.js';

export interface AppOptions {
  folder: DataFolder;
  token: string;
  address: Address;
  agentName: string;
  /** Agents named on the command line, which come before those in the settings. */
  agents: () => AgentSetting[];
  suggestion?: () => Promise<DemoSuggestion | null>;
}

export interface App {
  routes: Route[];
  router: Router;
  authenticator: RequestAuthenticator;
  ingest: Ingest;
  telemetry: TelemetryStore;
  settings: SettingsStore;
  replay: Replay;
  scores: Scores;
  /** Resumes the work that the previous server process left unfinished. Call it once agents can be reached. */
  resume(): Promise<void>;
  attach(server: Server): void;
  /** Closes the live connections, which would otherwise keep the HTTP server from closing. */
  detach(): Promise<void>;
  close(): Promise<void>;
}

/** The composition root: builds every service and connects them. The caller must have claimed the data folder. */
export async function createApp(options: AppOptions): Promise<App> {
  const { folder, token, address, agentName } = options;
  const closers: (() => unknown)[] = [];
  // Registers a service for shutdown. Services close in the reverse order of their creation.
  const owned = <Service extends { close(): unknown }>(service: Service): Service => {
    closers.push(() => service.close());
    return service;
  };
  const close = async () => {
    for (let closer; (closer = closers.pop());) await closer();
  };

  try {
    const notices = new Channel<Notice>();
    const reserve = owned(new DiskReserve(folder.reserve));
    const settings = owned(await SettingsFile.open(folder.settings, agentSettings));
    const db = owned(openReviewDatabase(folder.reviewDb));
    const idSecret = folder.idSecret();
    const telemetry = owned(
      await openTelemetryStore({
        path: folder.telemetryDb,
        reviewPath: folder.reviewDb,
        settings,
        idSecret,
        reserve,
      }),
    );
    settings.changes.subscribe(() => notices.publish({ topic: 'settings' }));
    telemetry.changes.subscribe(({ sessionIds, traceIds }) =>
      notices.publish({ topic: 'sessions', sessionIds, traceIds }),
    );

    const redactor = fromSettings(settings, (current) => redactorFor(current, idSecret));
    const scoreStore = sqliteScoreStore(db);
    const scores: Scores = owned(
      new Scores({
        store: scoreStore,
        telemetry,
        notices,
        redactor,
        mayModerate: (actor) => accessControl.may(actor, 'moderate'),
      }),
    );
    const labelQueues = owned(
      new LabelQueues({ store: sqliteLabelQueueStore(db), scores, telemetry, notices }),
    );
    const ingest: Ingest = owned(
      new Ingest({ telemetry, scores, notices, admitsKey: (key) => access.keys.admitsTelemetry(key) }),
    );
    const models = createModels(settings);
    let attached: Server | undefined;
    const agents = owned(
      new Agents({
        settings,
        models,
        telemetry,
        commandLineAgents: options.agents,
        assumedAgent: assumedAgent(agentName),
        workRoot: folder.root,
        otlpUrl: () => ingest.otlpUrl,
        originFor: (agentHost) => originFor(agentHost, attached, address),
        redactor,
      }),
    );
    const runStore = sqliteRunStore(db);
    const runs = owned(
      new Replay({
        store: runStore,
        telemetry,
        agents,
        models,
        pricer: fromSettings(settings, ({ prices }) => createPricer(prices)),
        redactor,
      }),
    );
    runs.changes.subscribe(({ runId }) => notices.publish({ topic: 'runs', runId }));
    const notes = sqliteNoteStore(db);
    const experimentStore = sqliteExperimentStore(db);
    const reviewStore = sqliteReviewStore(db);
    const access: Access = owned(
      await createAccess({
        store: reviewStore.access,
        memberStore: sqliteMemberStore(db),
        settings,
        runs,
        notices,
        address,
        ownerToken: token,
      }),
    );
    const { accessControl, authenticator } = access;
    const review = owned(
      await createReview({
        store: reviewStore,
        notes,
        runs,
        accessControl,
        notices,
        analysisOf: (runId) => analysis.runs.get(runId),
      }),
    );
    review.comments.relabelled.subscribe(() => scores.announce());
    const inbox = new Inbox({
      store: sqliteInboxStore(db),
      accessControl,
      notices,
      comments: review.comments,
    });

    const analysis: Analysis = owned(
      createAnalysis({
        store: sqliteAnalysisStore(db),
        telemetry,
        runs,
        runStore,
        votes: (runId) => review.voting.results(runId),
        models,
        settings,
        notices,
      }),
    );
    const datasets = owned(
      new Datasets({
        store: sqliteDatasetStore(db),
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
        store: experimentStore,
        replay: runs,
        datasets: datasets.versions,
        scorers,
        redactor,
        judge: analysis.judge,
        notices,
      }),
    );
    const experimentNotes = sqliteNoteStore(db, 'experiment');
    const experimentReviews = owned(
      new ExperimentReviews({
        store: sqliteExperimentReviewStore(db),
        experiments,
        experimentStore,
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
        authenticator,
        accessControl,
        runs,
        comments: review.comments,
        notes,
        notices,
        telemetry,
        hasExperiment: (id) => experimentReviews.exists(id),
        experiments,
        experimentNotes,
        experimentReviews,
      }),
    );
    if (isCopy(db) ?? !folder.wasServed) await stopCopiedWork({ experiments, runs, jobs: analysis.jobs });
    markAsHome(db);
    const backup = (path: string) =>
      folder.copyTo(path, { telemetry: (to) => telemetry.backup(to), review: (to) => backUpAsCopy(db, to) });

    const apiRoutes: Route[] = routeTable({
      access,
      agentName,
      agents,
      allRoutes: () => routes,
      analysis,
      backup,
      datasets,
      deletion: new SessionDeletion({
        store: sqliteCopyStore(db),
        runStore,
        telemetry,
        replay: runs,
        datasets,
        experiments,
        scores,
        scoreStore,
      }),
      documentNames: live.documentNames,
      experimentDocumentNames: live.experimentDocumentNames,
      experimentNotes,
      experimentReviews,
      experiments,
      inbox,
      ingest,
      labelQueues,
      models,
      replay: runs,
      review,
      scorers,
      scores,
      settingsEditor: new SettingsEditor({ settings, agents, models, telemetry }),
      suggestion: options.suggestion,
      telemetry,
    });
    const routes = [
      ...withRoomToDelete(apiRoutes, () => reserve.release()),
      ...mcpRoutes({ access, routes: apiRoutes }),
    ];

    const router = createRouter(routes, access);
    return {
      routes,
      router,
      authenticator,
      ingest,
      telemetry,
      settings,
      replay: runs,
      scores,
      resume: () =>
        runs
          .resume()
          .then(() => experiments.resume())
          .then(() => analysis.resume()),
      attach: (server) => live.attach((attached = server)),
      detach: () => live.close(),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
