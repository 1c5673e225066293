import { scoreTrial } from '../../server/experiments/compare-arms.js';
import { blankTurn } from '../../server/replay/attempts.js';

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

/** A one-turn run in which nothing is streaming, with the fields that scoring reads. */
export function runEnding(control: Ending, variant: Ending): any {
  const armOf = (ending: Ending) => {
    const turn = blankTurn({ userInput: 'Hello', ...ENDINGS[ending] });
    return { status: 'idle', autoRun: false, error: turn.error, overrides: [], waiting: null, turns: [turn] };
  };
  const whole = [control, variant].every((it) => ['completed', 'skipped'].includes(ENDINGS[it].status));
  return {
    id: 'run',
    status: whole ? 'completed' : 'failed',
    firstUserMessage: 'Hello',
    firstDriftTurn: null,
    queue: { stagedIndex: whole ? 1 : 0 },
    script: [],
    original: [],
    setups: {},
    arms: { control: armOf(control), variant: armOf(variant) },
  };
}

/** The trial that the product makes of a run. */
export function scored(run, { checks = SAYS_GOOD, judge = null as any, earlier = {} } = {}) {
  const trial: any = { sessionId: 's', repeat: 0, status: 'running', arms: null, noResult: null, ...earlier };
  const experiment: any = { checks, decidedBy: checks.length ? 'checks' : 'judge' };
  return scoreTrial(trial, run, { experiment, judge, signal: new AbortController().signal });
}
