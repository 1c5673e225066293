import assert from 'node:assert/strict';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AppError } from '../../../server/util/errors.js';
import { transition } from '../../../server/replay/queue.js';
import { queueOf, statusOf } from '../../../server/replay/queue-state.js';

const SEEDED = { seed: 20_261_225, numRuns: 500 };
const ARMS = ['control', 'variant'] as const;

const fresh = (turnCount): any => ({
  phase: 'pending',
  turnCount,
  passedOver: [],
  overBudget: false,
  arms: Object.fromEntries(ARMS.map((arm) => [arm, { autoRun: false, turns: [], catchUpTo: 0, gate: null }])),
});

const arm = fc.constantFrom(...ARMS);
const turn = fc.integer({ min: 0, max: 3 });
const shape = (type, fields = {}) => fc.record({ type: fc.constant(type), ...fields });
const weighted = (weight, arbitrary) => ({ weight, arbitrary });
const COMMANDS = [
  weighted(1, shape('start', { autoRun: fc.boolean() })),
  weighted(
    6,
    shape('send', { turn, arms: fc.option(fc.subarray([...ARMS], { minLength: 1 }), { nil: undefined }) }),
  ),
  weighted(
    8,
    shape('settle', { arm, status: fc.constantFrom('completed', 'completed', 'completed', 'failed') }),
  ),
  weighted(5, shape('inspected', { arm, turn, hold: fc.boolean() })),
  weighted(3, shape('auto', { arm, enabled: fc.boolean() })),
  weighted(3, shape('retry', { arm, turn })),
  weighted(2, shape('skip', { turn })),
  weighted(2, shape('unskip', { turn })),
  ...['cancel', 'interrupt', 'resume'].map((type) => weighted(1, shape(type))),
  weighted(1, shape('extend', { turn })),
  weighted(1, shape('restart', { arm })),
  weighted(4, shape('edit', { turn })),
];
const sequenceOf = (...commands) => fc.array(fc.oneof(...commands), { size: 'medium' });

const FIRST_TURN = [
  { type: 'start', autoRun: false },
  { type: 'send', turn: 0 },
  ...ARMS.map((arm) => ({ type: 'settle', arm, status: 'completed' })),
];

const histories = fc.record({
  turnCount: fc.integer({ min: 1, max: 3 }),
  // A run begins pending, just started, or past its first turn, which is where drift checks begin.
  opening: fc.oneof(
    weighted(1, fc.constant([])),
    weighted(3, fc.tuple(shape('start', { autoRun: fc.boolean() }))),
    weighted(2, fc.constant(FIRST_TURN)),
  ),
  // Nothing plays after `abandon`, so most histories go without it.
  commands: fc.oneof(
    weighted(3, sequenceOf(...COMMANDS)),
    weighted(2, sequenceOf(...COMMANDS, weighted(2, shape('abandon')))),
  ),
});

function applyOrRefuse(before, command) {
  const untouched = JSON.stringify(before);
  try {
    return { before, command, ...transition(before, command), refused: false };
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    return { before, command, state: before, effects: [], refused: true };
  } finally {
    assert.equal(JSON.stringify(before), untouched, 'transition changed the state that it was given');
  }
}

// The tests share a seed, and so their histories.
const played = new Map<string, any[]>();

/** Every step of a history, refused ones included, with the states around it. */
function play(history) {
  const key = JSON.stringify(history);
  if (!played.has(key)) {
    let state = fresh(history.turnCount);
    const steps = [...history.opening, ...history.commands].map((command) => {
      const step = applyOrRefuse(state, command);
      state = step.state;
      return step;
    });
    played.set(key, steps);
  }
  return played.get(key)!;
}

const turnsOf = (state) => ARMS.map((name) => state.arms[name].turns);

/** Checks every history. `check` must report each of the `cases` some times, so that it cannot pass vacuously. */
function holds(check: (history: any, saw: (name: string) => void) => void, cases: string[] = []) {
  const seen: string[] = [];
  const saw = (name: string) => void seen.push(name);
  fc.assert(
    fc.property(histories, (history) => check(history, saw)),
    SEEDED,
  );
  for (const name of cases) expect(seen.filter((it) => it === name).length, name).toBeGreaterThanOrEqual(3);
}

test('a turn reaches an arm once, unless a person retries it or restarts the arm', () =>
  holds((history) => {
    const sent = { control: new Set(), variant: new Set() };
    for (const { command, effects } of play(history)) {
      for (const effect of effects) {
        if (effect.type === 'clear') sent[effect.arm].clear();
        if (effect.type !== 'play') continue;
        if (sent[effect.arm].has(effect.turn))
          expect(command).toMatchObject({ type: 'retry', arm: effect.arm });
        sent[effect.arm].add(effect.turn);
      }
    }
  }));

test('no arm is sent a new turn until every arm has finished those before it', () =>
  holds((history) => {
    for (const { command, state, effects } of play(history)) {
      for (const { turn } of effects.filter(
        ({ type }) => type === 'play' && command.type !== 'retry',
      ) as any) {
        for (const name of ARMS) {
          const finished = state.arms[name].turns
            .slice(0, turn)
            .filter((it) => ['completed', 'skipped'].includes(it));
          expect(finished).toHaveLength(turn);
        }
      }
    }
  }));

test('a finished turn never changes, and the queue only moves on, except at a restart or an undo', () =>
  holds((history) => {
    for (const { before, command, state } of play(history)) {
      if (['restart', 'unskip'].includes(command.type) || state === before) continue;
      expect(queueOf(state).currentIndex).toBeGreaterThanOrEqual(queueOf(before).currentIndex);
      for (const name of ARMS) {
        before.arms[name].turns.forEach((status, index) => {
          if (['completed', 'skipped'].includes(status)) expect(state.arms[name].turns[index]).toBe(status);
        });
      }
    }
  }));

test('undoing a skip stages that turn again, keeps every completed answer, and sends nothing', () =>
  holds(
    (history, saw) => {
      const completedIn = (state) => turnsOf(state).map((turns) => turns.filter((it) => it === 'completed'));
      for (const { before, command, state, effects, refused } of play(history)) {
        if (command.type !== 'unskip' || refused) continue;
        saw('undo');
        expect(queueOf(state).stagedIndex).toBeLessThanOrEqual(command.turn);
        expect(completedIn(state)).toEqual(completedIn(before));
        expect(effects.filter(({ type }) => type === 'play')).toEqual([]);
      }
    },
    ['undo'],
  ));

test('a failure switches auto-run off and fails the run', () =>
  holds((history) => {
    for (const { before, state } of play(history)) {
      for (const name of ARMS) {
        const broke = ['failed', 'cancelled', 'interrupted'].includes(state.arms[name].turns.at(-1));
        if (broke && state.phase !== 'abandoned') expect(statusOf(state)).toBe('failed');
        if (broke && before.arms[name].turns.at(-1) === 'streaming')
          expect(state.arms[name].autoRun).toBe(false);
      }
    }
  }));

test('a message can be edited exactly while it is staged and no arm has it, and the edit sends nothing', () =>
  holds(
    (history, saw) => {
      for (const { before, command, state, effects, refused } of play(history)) {
        if (command.type !== 'edit') continue;
        const isStaged = command.turn === queueOf(before).stagedIndex && command.turn < before.turnCount;
        const isSent = turnsOf(before).some((turns) => turns.length > command.turn);
        saw(!isStaged ? 'not staged' : isSent ? 'already sent' : 'accepted');
        expect(refused).toBe(!isStaged || isSent);
        expect(effects).toEqual([]);
        expect(turnsOf(state)).toEqual(turnsOf(before));
      }
    },
    ['not staged', 'already sent', 'accepted'],
  ));

test('auto-run sends a message only once it has passed a drift check that began after its last edit', () =>
  holds(
    (history, saw) => {
      let checks = {};
      let editedTurn;
      for (const { command, state, effects, refused } of play(history)) {
        if (command.type === 'edit' && !refused) {
          if (ARMS.some((name) => checks[name]?.turn === command.turn && checks[name].passed))
            saw('edited after passing');
          [checks, editedTurn] = [{}, command.turn];
        }
        if (command.type === 'inspected' && checks[command.arm]?.turn === command.turn)
          checks[command.arm].passed = !command.hold;
        for (const { type, arm, turn, automatic } of effects) {
          if (type === 'inspect') checks[arm] = { turn, passed: false };
          // The first turn needs no check, and nor does one that is played to catch up.
          if (type !== 'play' || !automatic || turn === 0 || turn < state.arms[arm].catchUpTo) continue;
          if (turn === editedTurn) saw('sent after an edit');
          expect(checks[arm]).toEqual({ turn, passed: true });
        }
      }
    },
    ['edited after passing', 'sent after an edit'],
  ));

test('abandoning cancels the run and stops each streaming arm, but leaves a completed run alone', () =>
  holds(
    (history, saw) => {
      for (const { before, command, state, effects } of play(history)) {
        if (command.type !== 'abandon') continue;
        const streaming = ARMS.filter((name) => before.arms[name].turns.at(-1) === 'streaming');
        saw(streaming.length > 0 ? 'streaming' : statusOf(before));
        expect(effects).toEqual(
          streaming.map((arm) => ({
            type: 'stop',
            arm,
            turn: before.arms[arm].turns.length - 1,
            status: 'cancelled',
          })),
        );
        if (statusOf(before) === 'completed') {
          expect(state).toEqual(before);
          continue;
        }
        expect(statusOf(state)).toBe('cancelled');
        expect(turnsOf(state).flat()).not.toContain('streaming');
        for (const name of ARMS) expect(state.arms[name]).toMatchObject({ autoRun: false, catchUpTo: 0 });
      }
    },
    ['pending', 'streaming', 'running', 'failed', 'completed'],
  ));

test('an abandoned run stays cancelled, and no command plays, clears or adds a turn', () =>
  holds(
    (history, saw) => {
      for (const { before, command, state, effects } of play(history)) {
        if (before.phase !== 'abandoned') continue;
        saw(command.type);
        expect(effects).toEqual([]);
        expect(statusOf(state)).toBe('cancelled');
        expect([state.turnCount, turnsOf(state)]).toEqual([before.turnCount, turnsOf(before)]);
      }
    },
    ['start', 'send', 'auto', 'retry', 'skip', 'extend', 'restart', 'settle'],
  ));

test('unless the run was abandoned, retrying and switching auto on finishes it', () =>
  holds((history) => {
    let state = play(history).at(-1)?.state ?? fresh(history.turnCount);
    const apply = (next) => (state = transition(state, next).state);
    if (state.phase === 'abandoned') return;
    if (state.phase === 'pending') apply({ type: 'start', autoRun: false });
    for (let round = 0; round < 30 && statusOf(state) !== 'completed'; round++) {
      for (const arm of ARMS) {
        const last = state.arms[arm].turns.length - 1;
        if (['failed', 'cancelled', 'interrupted'].includes(state.arms[arm].turns[last])) {
          apply({ type: 'retry', arm, turn: last });
        }
        apply({ type: 'auto', arm, enabled: true });
        apply({ type: 'inspected', arm, turn: last + 1, hold: false });
        apply({ type: 'settle', arm, status: 'completed' });
      }
    }
    expect(statusOf(state)).toBe('completed');
    expect(queueOf(state)).toEqual({
      currentIndex: state.turnCount - 1,
      stagedIndex: state.turnCount,
      status: 'completed',
    });
  }));

test('over budget, only a person can send', () => {
  const { state, effects } = transition({ ...fresh(2), overBudget: true }, { type: 'start', autoRun: true });
  expect(effects).toEqual([]);
  expect(transition(state, { type: 'send', turn: 0 }).effects).toHaveLength(2);
});
