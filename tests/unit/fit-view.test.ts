import { expect, test } from 'vitest';
import { LIMITS } from '../../server/live/limits.js';
import { fitView } from '../../src/lib/features/presence/fit-view.js';
import { presenterView } from '../../src/lib/protocol/presence.js';

test('a presenter who opens everything keeps the newest items that fit in one event', () => {
  const keys = (prefix: string) => Array.from({ length: 2000 }, (_, index) => `${prefix}:${index}`);
  const folds = keys(`+${'会'.repeat(100)}`);
  const lists = { openTools: keys('0:control:tool'), openTurns: [1], parts: { folds, tab: 'logs' } };
  const fitted = fitView({ turn: 0, scroll: null, diff: false, trace: null, ...lists });

  expect(Buffer.byteLength(JSON.stringify(presenterView.parse(fitted)))).toBeLessThan(LIMITS.eventBytes);
  expect(fitted).toMatchObject({ openTurns: [1], parts: { tab: 'logs' } });
  expect(fitted.parts?.folds).toContain(folds.at(-1));
});
