import { setSession } from '@arizeai/openinference-core';
import { OpenAIInstrumentation } from '@arizeai/openinference-instrumentation-openai';
import { context } from '@opentelemetry/api';
import OpenAI from 'openai';
import { CLIENT, GPT, openAiAgent, play, SESSION_ID, startTracing } from '../stage.js';

const provider = startTracing();
new OpenAIInstrumentation().manuallyInstrument(OpenAI);
const agent = openAiAgent(new OpenAI(CLIENT));
const inSession = setSession(context.active(), { sessionId: SESSION_ID });
await play(
  (turn) => context.with(inSession, () => agent(turn)),
  () => provider.forceFlush(),
  { model: GPT, lacksToolFailures: true },
);
