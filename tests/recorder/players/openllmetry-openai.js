import { OpenAIInstrumentation } from '@traceloop/instrumentation-openai';
import OpenAI from 'openai';
import { CLIENT, GPT, inSessionSpan, openAiAgent, play, startTracing } from '../stage.js';

const provider = startTracing();
new OpenAIInstrumentation().manuallyInstrument(OpenAI);
const agent = inSessionSpan(provider, openAiAgent(new OpenAI(CLIENT)));
await play(agent, () => provider.forceFlush(), {
  model: GPT,
  lacksCachedTokens: true,
  lacksStreamedUsage: true,
  lacksToolFailures: true,
});
