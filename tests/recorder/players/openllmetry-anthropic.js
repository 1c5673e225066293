import * as anthropic from '@anthropic-ai/sdk';
import { AnthropicInstrumentation } from '@traceloop/instrumentation-anthropic';
import { anthropicAgent, CLAUDE, CLIENT, inSessionSpan, MODEL_URL, play, startTracing } from '../stage.js';

const provider = startTracing();
new AnthropicInstrumentation().manuallyInstrument(anthropic);
const agent = inSessionSpan(
  provider,
  anthropicAgent(new anthropic.Anthropic({ ...CLIENT, baseURL: MODEL_URL })),
);
await play(agent, () => provider.forceFlush(), {
  model: CLAUDE,
  lacksToolFailures: true,
  timesFirstToken: true,
});
