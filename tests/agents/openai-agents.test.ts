import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  compare,
  EDIT,
  EDITED,
  expectChangedByGateway,
  expectRequests,
  expectSessions,
  expectTurns,
  PROMPT,
  setUp,
  SLOW,
} from './support/shop.js';

const MODELS = ['gpt-4o-mini', 'gpt-4.1'];

// This agent finds an order only for the customer in its header, so each lookup also checks `{userId}`.
describe('the OpenAI Agents SDK behind FastAPI', SLOW, () => {
  test('plays as the recorded customer, with another prompt and model', async () => {
    const { model, server, sessionId } = await setUp('openai-agents', MODELS[0]);
    const run = await compare(server, sessionId, { variants: [{ model: MODELS[1], promptEdits: [EDIT] }] });
    expectChangedByGateway(run, model, 'responses', MODELS);
    await expectSessions(server, run);
  });

  test('compares two commits, and leaves the checkout alone', async () => {
    const { model, server, sessionId, setting } = await setUp('openai-agents', MODELS[0]);
    const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
    const git = (...args: string[]) =>
      execFileSync('git', [...author, ...args], { cwd: setting.cwd, env: { PATH: process.env.PATH } })
        .toString()
        .trim();
    const file = join(setting.cwd, 'agent.py');
    const edit = (find: string, text: string) =>
      writeFileSync(file, readFileSync(file, 'utf8').replace(find, text));

    git('init', '--initial-branch=main');
    git('add', '.');
    git('commit', '--message=Start the shop');
    git('switch', '--quiet', '--create', 'fix');
    edit(PROMPT, EDITED);
    edit('{order_id}: refunded', '{order_id}: too late for a refund');
    git('commit', '--all', '--message=Refuse late refunds');
    edit('import FastAPI', 'import work in progress');
    const checkout = () => [
      git('status', '--short', '--branch', '--ignored'),
      git('diff'),
      git('for-each-ref'),
    ];
    const before = checkout();

    const run = await compare(server, sessionId, { controlRef: 'main', variants: [{ ref: 'fix' }] });

    expect([...model.refusals, ...model.doubts]).toEqual([]);
    for (const [arm, ref, prompt, refund] of [
      ['control', 'main', PROMPT, 'A-1001: refunded'],
      ['variant', 'fix', EDITED, 'A-1001: too late for a refund'],
    ]) {
      expect(run.setups[arm].code).toMatchObject({ ref, commit: git('rev-parse', ref) });
      expectTurns(run, arm, MODELS[0]);
      expect(run.arms[arm].turns[1].toolCalls[0].output).toBe(refund);
      expectRequests(
        model.requests.filter(({ system }) => system === prompt),
        MODELS[0],
        prompt,
      );
    }
    expect(checkout()).toEqual(before);
  });
});
