import type { Notice } from '../../src/lib/protocol/notices.js';
import type { VoteResults } from '../../src/lib/protocol/review.js';
import type { Leases } from '../leases/leases.js';
import type { Models } from '../providers/models.js';
import type { Channel } from '../util/channel.js';
import type { RunReader } from '../replay/run-reader.js';
import type { AnalysisStore } from '../store/analysis-store.js';
import type { RunStore } from '../store/run-store.js';
import type { SettingsStore } from '../settings/settings-store.js';
import type { TelemetryStore } from '../store/telemetry-store.js';

export interface AnalysisDeps {
  store: AnalysisStore;
  leases: Leases;
  telemetry: TelemetryStore;
  runs: RunReader;
  runStore: Pick<RunStore, 'withArmSession'>;
  /** Resolves to null until the run's votes are revealed. */
  votes(runId: string): Promise<VoteResults | null>;
  models: Models;
  settings: Pick<SettingsStore, 'current'>;
  notices: Channel<Notice>;
}
