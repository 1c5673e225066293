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

const MODELS = ['claude-haiku-4-5', 'claude-sonnet-4-6'];

test(
  'LangGraph on its own server plays with another prompt and model, and its interrupt is asked',
  SLOW,
  async () => {
    const { model, server, sessionId } = await setUp('langgraph', MODELS[0]);
    const run = await compare(server, sessionId, { variants: [{ model: MODELS[1], promptEdits: [EDIT] }] });

    expectChangedByGateway(run, model, 'messages', MODELS);
    expectRefundAsked(run, model);
    await expectSessions(server, run);
  },
);
