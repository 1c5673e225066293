import { join } from 'node:path';
import type { DemoSuggestion } from '../src/lib/protocol/demo.js';
import type { AgentSetting } from '../src/lib/protocol/settings.js';
import { sessionQuery } from '../src/lib/protocol/telemetry.js';
import type { App } from './app.js';
import {
  DEMO_PRICES,
  demoFeedback,
  demoSuggestion,
  recordDemoSessions,
  startExampleAgent,
  type RunningExampleAgent,
} from './example/index.js';
import { serve, type ServeOptions, type RunningServer } from './serve.js';

const AGENT_ID = 'example';
const PROMPT_FILE = 'example-prompt.txt';
const CONFIG_ID = 'demo-refund-policy';

/** Adds the example's prices and, if the data folder has no sessions, its config, recorded sessions and feedback. */
async function seedDemoData({ settings, telemetry, replay, scores }: App, agentUrl: string): Promise<void> {
  if (Object.keys(DEMO_PRICES).some((model) => !settings.current.prices?.[model])) {
    await settings.update((current) => ({ ...current, prices: { ...DEMO_PRICES, ...current.prices } }));
  }
  const isNew = (await telemetry.sessions(sessionQuery.parse({ limit: 1 }))).length === 0;
  if (!isNew) return;
  await replay.saveConfig({ ...demoSuggestion.config, id: CONFIG_ID, agentId: AGENT_ID });
  const sessions = await Promise.all((await recordDemoSessions(agentUrl)).map((id) => telemetry.session(id)));
  await scores.record(
    sessions.flatMap((session) => (session ? demoFeedback(session) : [])),
    { source: 'api' },
  );
}

async function suggest({ telemetry, replay }: App): Promise<DemoSuggestion | null> {
  const { config: _, ...suggestion } = demoSuggestion;
  const config = await replay.config(CONFIG_ID).catch(() => null);
  return config && (await telemetry.session(suggestion.sessionId)) && { ...suggestion, configId: config.id };
}

/** `serve`, with the example agent running beside it and, in an empty data folder, some conversations with it. */
export async function serveDemo(options: ServeOptions & { paceMs?: number }): Promise<RunningServer> {
  let example: RunningExampleAgent | undefined;
  let app: App | undefined;
  const exampleSetting = (): AgentSetting[] =>
    example ? [{ id: AGENT_ID, kind: 'town', name: 'Example agent', url: example.url }] : [];
  try {
    const running = await serve({
      ...options,
      agents: () => [...options.agents(), ...exampleSetting()],
      suggestion: async () => (app ? suggest(app) : null),
      async prepare(started) {
        const ingestToken = process.env.LOCKSTEP_INGEST_TOKEN || undefined;
        example = await startExampleAgent({
          otlpUrl: started.otlpUrl,
          ingestToken,
          paceMs: options.paceMs,
          promptFile: join(options.folder.root, PROMPT_FILE),
        });
        await seedDemoData((app = started.app), example.url);
      },
    });
    return { ...running, stop: () => running.stop().finally(() => example?.stop()) };
  } catch (error) {
    await example?.stop();
    throw error;
  }
}
