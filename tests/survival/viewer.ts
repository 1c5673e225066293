import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { viewRun } from '../support/run-viewer.js';
import { answerTo } from './replays.js';
import { SOON, type Load, type Target } from './victim.js';

const turnsIn = (run: any): [string, any][] =>
  Object.entries<any>(run.arms ?? {}).flatMap(([arm, { turns }]) => turns.map((turn) => [arm, turn]));

const completedIn = (run: any) =>
  turnsIn(run).flatMap(([arm, { status, userInput, attempt, output }]) =>
    status === 'completed' ? `${arm}, ${userInput}, attempt ${attempt}: ${output}` : [],
  );

/** Watches a run's document through every fault. It may lag, but it must never show text that no agent gave. */
export async function viewing(nodes: () => Target[], runId: string): Promise<Load & { close(): void }> {
  const viewer = await viewRun(nodes, runId);
  return {
    async step() {
      const wrong = turnsIn(viewer.run()).filter(
        ([arm, { userInput, output }]) => !answerTo(arm, userInput).startsWith(output),
      );
      expect(wrong, 'turns in the document that are not as given').toEqual([]);
      await sleep(100);
    },
    async verify() {
      const completed = completedIn(await nodes()[0].api.get(`/api/comparison-run/${runId}`));
      await expect(() => expect(completedIn(viewer.run())).toEqual(expect.arrayContaining(completed))).toPass(
        SOON,
      );
      const shown = completedIn(viewer.run());
      expect(new Set(shown).size, 'no turn is shown twice').toBe(shown.length);
    },
    counts: () => ({ reconnections: viewer.closeCodes.length }),
    close: viewer.close,
  };
}
