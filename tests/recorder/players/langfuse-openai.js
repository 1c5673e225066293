import { observeOpenAI } from '@langfuse/openai';
import { LangfuseSpanProcessor } from '@langfuse/otel';
import { observe, propagateAttributes, startActiveObservation } from '@langfuse/tracing';
import OpenAI from 'openai';
import { CLIENT, GPT, openAiAgent, OTLP_URL, play, SESSION_ID, startTracing } from '../stage.js';

const processor = new LangfuseSpanProcessor({
  baseUrl: OTLP_URL,
  publicKey: 'unused',
  secretKey: 'unused',
  mediaUploadEnabled: false,
});
startTracing(processor);
const runTool = ({ name, run }, input) => observe(run, { name, asType: 'tool' })(input);
const agent = openAiAgent(observeOpenAI(new OpenAI(CLIENT)), runTool);
const playTurn = (turn) =>
  propagateAttributes({ sessionId: SESSION_ID }, () =>
    startActiveObservation('handle message', () => agent(turn)),
  );
await play(playTurn, () => processor.forceFlush(), { model: GPT, timesFirstToken: true });
