import type { Settings } from '../../src/lib/protocol/settings.js';
import type { SettingsStore } from './settings-store.js';

/** Something costly that depends on the settings: built on first use, and again after they change. */
export function fromSettings<T>(settings: SettingsStore, build: (current: Settings) => T): () => T {
  let built: { value: T } | undefined;
  settings.changes.subscribe(() => (built = undefined));
  return () => (built ??= { value: build(settings.current) }).value;
}
