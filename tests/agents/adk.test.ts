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

const MODELS = ['gemini-3-flash-preview', 'gemini-3.1-pro-preview'];

test(
  'Google ADK over A2A plays with another prompt and model, and its confirmation is asked',
  SLOW,
  async () => {
    const { model, server, sessionId } = await setUp('adk', MODELS[0]);
    const run = await compare(server, sessionId, { variants: [{ model: MODELS[1], promptEdits: [EDIT] }] });

    expectChangedByGateway(run, model, 'gemini', MODELS);
    expectRefundAsked(run, model);
    await expectSessions(server, run);
  },
);
