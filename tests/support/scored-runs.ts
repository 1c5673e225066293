import { scoreTrial } from '../../server/experiments/compare-arms.js';
import { blankTurn } from '../../server/replay/attempts.js';
import { ARM_NAMES } from '../../src/lib/protocol/arm-names.js';

/** How an arm's only turn can end. */
export const ENDINGS = {
  good: { status: 'completed', output: 'good' },
  bad: { status: 'completed', output: 'bad' },
  threw: { status: 'failed', failureSide: 'arm', error: 'It threw.' },
  outage: { status: 'failed', failureSide: 'outside', error: 'HTTP 429' },
  unlabelled: { status: 'failed', error: 'It failed.' },
  interrupted: { status: 'interrupted' },
  cancelled: { status: 'cancelled' },
  skipped: { status: 'skipped' },
} as const;
export type Ending = keyof typeof ENDINGS;

export const SAYS_GOOD = [{ type: 'contains', text: 'good' }] as any;

/** A one-turn run in which nothing is streaming, with the fields that scoring reads. The control's ending is first. */
export function runEnding(...endings: Ending[]): any {
  const armOf = (ending: Ending) => {
    const turn = blankTurn({ userInput: 'Hello', ...ENDINGS[ending] });
    return { status: 'idle', autoRun: false, error: turn.error, overrides: [], waiting: null, turns: [turn] };
  };
  const variants = ARM_NAMES.slice(1, endings.length);
  const whole = endings.every((it) => ['completed', 'skipped'].includes(ENDINGS[it].status));
  return {
    id: 'run',
    status: whole ? 'completed' : 'failed',
    firstUserMessage: 'Hello',
    firstDriftTurn: null,
    queue: { stagedIndex: whole ? 1 : 0 },
    script: [],
    original: [],
    setups: {},
    arms: Object.fromEntries(endings.map((ending, index) => [ARM_NAMES[index], armOf(ending)])),
    ...(variants.length > 1 && {
      config: { variants: variants.map(() => ({})) },
      variants: variants.map((arm) => ({ arm })),
    }),
  };
}

/** The trial that the product makes of a run. */
export function scored(run, { checks = SAYS_GOOD, judge = null as any, earlier = {} } = {}) {
  const trial: any = { sessionId: 's', repeat: 0, status: 'running', arms: null, noResult: null, ...earlier };
  const experiment: any = { checks, decidedBy: checks.length ? 'checks' : 'judge' };
  return scoreTrial(trial, run, { experiment, judge, signal: new AbortController().signal });
}
