import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Channel } from '../../server/util/channel.js';
import { openTelemetryStore } from '../../server/ingest/pipeline/open.js';
import type { TelemetryStore } from '../../server/store/telemetry-store.js';
import type { Settings } from '../../src/lib/protocol/settings.js';

/** The SQLite telemetry store in a scratch folder, with settings that a test can change. */
export class ScratchStore {
  readonly folder = mkdtempSync(join(tmpdir(), 'lockstep-'));
  readonly path = join(this.folder, 'telemetry.db');
  readonly #settings = { current: {} as Settings, changes: new Channel<Settings>() };
  store!: TelemetryStore;

  configure(settings: Settings) {
    this.#settings.current = settings;
    this.#settings.changes.publish(settings);
  }

  async reopen(settings = this.#settings.current) {
    await this.store?.close();
    this.#settings.current = settings;
    this.store = await openTelemetryStore({ source: { path: this.path }, settings: this.#settings });
  }

  async dispose() {
    await this.store?.close();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
