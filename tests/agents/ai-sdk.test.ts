import { test } from 'vitest';
import {
  compare,
  EDIT,
  expectChangedByGateway,
  expectRefundAsked,
  expectSessions,
  setUp,
  SLOW,
} from './support/shop.js';

const MODELS = ['gpt-5-mini', 'gpt-5'];

test('an AI SDK route plays with another prompt and model, and its approval is asked', SLOW, async () => {
  const { model, server, sessionId } = await setUp('ai-sdk', MODELS[0]);
  const run = await compare(server, sessionId, { variants: [{ model: MODELS[1], promptEdits: [EDIT] }] });

  expectChangedByGateway(run, model, 'responses', MODELS);
  expectRefundAsked(run, model);
  await expectSessions(server, run);
});
