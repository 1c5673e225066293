import type { Check } from '../../src/lib/protocol/checks.js';
import type { Notice } from '../../src/lib/protocol/notices.js';
import type { Agents } from '../agents/index.js';
import type { Exclusively } from '../cluster/locks.js';
import type { Redactor } from '../redaction/redactor.js';
import type { Replay } from '../replay/index.js';
import type { Scores } from '../scores/index.js';
import type { DatasetStore } from '../store/dataset-store.js';
import type { TelemetryStore } from '../store/telemetry-store.js';
import type { Channel } from '../util/channel.js';

export interface DatasetDeps {
  exclusively: Exclusively;
  store: DatasetStore;
  telemetry: TelemetryStore;
  agents: Pick<Agents, 'list' | 'get'>;
  runs: Pick<Replay, 'recording' | 'get' | 'toolCalls'>;
  scores: Pick<Scores, 'list'>;
  hasJudge(): boolean;
  /** Throws an `invalid` error for what the schema cannot see, such as a pattern that does not compile. */
  validateChecks(checks: Check[]): void | Promise<void>;
  /** Null unless redaction is set. */
  redactor(): Promise<Redactor | null>;
  notices: Channel<Notice>;
}
