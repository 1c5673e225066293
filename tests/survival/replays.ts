import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { startModelServer } from '../support/model-server.js';
import { recordRun } from '../support/recording.js';
import { startTownAgent } from '../support/town-agent.js';
import type { Load, Target } from './victim.js';

const TURNS = 150;
/** Each arm is on a model of its own name, which is how an agent knows who is asking. */
const ARMS = ['control', 'variant'];

export const answerTo = (arm: string, text: string) => `The ${arm} 🙂 has thought about ${text} and agrees.`;

/** A Town agent and a provider that answer slowly enough to be caught mid-turn. `prompts` counts what each heard. */
export async function startAgents() {
  const town = await startTownAgent({
    async script(turn) {
      for (const word of answerTo(turn.model, turn.text).split(/(?= )/)) {
        turn.say(word);
        await sleep(40);
      }
    },
  });
  const provider = await startModelServer(({ model, prompt }) => ({
    text: answerTo(model, prompt),
    afterText: { opened: sleep(200) },
  }));
  return {
    settings: {
      agents: [{ id: 'town', kind: 'town', url: town.url }],
      providers: [provider.provider('openai-compatible', { models: ARMS })],
    },
    prompts: {
      town: () => town.prompts.map(({ overrides, text }) => `${overrides.model}: ${text}`),
      model: () => provider.requests.map(({ model, prompt }) => `${model}: ${prompt}`),
    },
    stop: () => Promise.all([town.stop(), provider.stop()]),
  };
}

/** A run that plays by itself, or whose turns a driver sends. The driver retries a turn only if it was interrupted. */
export async function replaying(server: Target, agentId: string, autoRun: boolean, prompts: () => string[]) {
  const messages = Array.from({ length: TURNS }, (_, turn) => `question ${turn}`);
  const config = { agentId, dimensions: ['model'], controlModel: ARMS[0], variantModel: ARMS[1] };
  const { runId } = await recordRun(server, messages, config);
  const path = `/api/comparison-run/${runId}`;
  await server.api.post(`${path}/start`);
  /** The prompt of each interrupted attempt that the driver asked to send again, however often it had to ask. */
  const retried = new Map<string, string>();
  /** For each arm, the turns that were acknowledged as sent, and those that were seen completed. */
  const known = Object.fromEntries(ARMS.map((arm) => [arm, { sent: 0, completed: 0 }]));

  async function read() {
    const run = await server.api.get(path);
    for (const arm of ARMS) {
      const { turns, turnIndex } = run.arms[arm];
      expect(turns.length, 'turns that were sent stay sent').toBeGreaterThanOrEqual(known[arm].sent);
      expect(turnIndex + 1, 'completed turns stay completed').toBeGreaterThanOrEqual(known[arm].completed);
      known[arm] = { sent: turns.length, completed: turnIndex + 1 };
    }
    return run;
  }

  async function step() {
    const { arms, queue } = await read();
    for (const arm of ARMS) {
      const turn = arms[arm].turns.length - 1;
      if (arms[arm].status === 'failed') {
        expect(arms[arm].turns[turn]).toMatchObject({ status: 'interrupted' });
        retried.set(`${arm} ${turn} ${arms[arm].turns[turn].attempt}`, `${arm}: ${messages[turn]}`);
        await server.api.post(`${path}/retry`, { arm, turn });
      } else if (autoRun && !arms[arm].autoRun) await server.api.post(`${path}/auto`, { arm, enabled: true });
      else if (!autoRun && turn < queue.stagedIndex && queue.stagedIndex < TURNS) {
        await server.api.post(`${path}/send`, { turn: turn + 1, arms: [arm] });
        known[arm].sent++;
      }
    }
    await sleep(50);
  }

  async function verify() {
    // Read first, since the run may play on meanwhile.
    const [heard, retries] = [prompts(), [...retried.values()]];
    const { arms } = await read();
    const count = (list: string[], prompt: string) => list.filter((each) => each === prompt).length;
    const faults = heard.filter((prompt) => count(heard, prompt) > 1 + count(retries, prompt));
    for (const arm of ARMS) {
      for (const [index, message] of messages.entries()) {
        const turn = arms[arm].turns[index];
        const [prompt, answer] = [`${arm}: ${message}`, answerTo(arm, message)];
        const whole =
          turn?.status === 'completed' ? turn.output === answer : answer.startsWith(turn?.output ?? '');
        if (!whole) faults.push(`${prompt} has the answer "${turn.output}"`);
        if (count(heard, prompt) > (turn?.attempt ?? 0)) faults.push(`${prompt} went out unrecorded`);
      }
    }
    expect(faults, 'prompts sent twice, and answers that are not as given').toEqual([]);
  }

  const load: Load = {
    step,
    verify,
    counts: () => ({
      'completed turns': known.control.completed + known.variant.completed,
      retries: retried.size,
    }),
  };
  return { ...load, runId, path, isOver: () => known.control.completed === TURNS };
}
