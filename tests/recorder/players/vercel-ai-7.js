import { createAnthropic } from '@ai-sdk/anthropic';
import { OpenTelemetry } from '@ai-sdk/otel';
import * as ai from 'ai-7';
import { SYSTEM_PROMPT } from '../script.js';
import { aiSdkAgent, CLAUDE, CLIENT, play, SESSION_ID, startTracing } from '../stage.js';

const provider = startTracing();
ai.registerTelemetry(new OpenTelemetry({ runtimeContext: true }));
const agent = aiSdkAgent(ai, {
  model: createAnthropic(CLIENT)(CLAUDE),
  instructions: SYSTEM_PROMPT,
  runtimeContext: { sessionId: SESSION_ID },
  telemetry: { includeRuntimeContext: { sessionId: true } },
});
await play(agent, () => provider.forceFlush(), { model: CLAUDE, timesFirstToken: true });
