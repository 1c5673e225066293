import { createOpenAI } from '@ai-sdk/openai';
import * as ai from 'ai';
import { SYSTEM_PROMPT } from '../script.js';
import { aiSdkAgent, CLIENT, GPT, play, SESSION_ID, startTracing } from '../stage.js';

const provider = startTracing();
const agent = aiSdkAgent(ai, {
  model: createOpenAI(CLIENT).chat(GPT),
  system: SYSTEM_PROMPT,
  experimental_telemetry: { isEnabled: true, metadata: { sessionId: SESSION_ID } },
});
await play(agent, () => provider.forceFlush(), { model: GPT, timesFirstToken: true });
