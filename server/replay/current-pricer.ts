import type { SettingsStore } from '../store/settings-store.js';
import { createPricer, type Pricer } from '../telemetry/prices.js';

/** Builds the pricer on first use, since its table is large, and again after the settings change. */
export function currentPricer(settings: SettingsStore): () => Promise<Pricer> {
  let pricer: Promise<Pricer> | undefined;
  settings.changes.subscribe(() => (pricer = undefined));
  return () => (pricer ??= createPricer(settings.current.prices));
}
