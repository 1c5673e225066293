import { differingTurns } from '$lib/domain/run-totals.js';
import { useShortcuts, type Shortcut } from '$lib/ui/shortcuts.svelte.js';
import { anchors } from '$lib/run/anchors.js';
import type { RunControls } from '$lib/run/controls.svelte.js';
import type { Panel, OpenRun } from '$lib/run/open-run.svelte.js';
import { jumpToNewest } from './turns/auto-scroll.js';

function toggleToolCalls({ run, view, shownArms: arms }: OpenRun): void {
  const { turn, openTools } = view;
  const calls = [
    ...(run.original[turn]?.toolCalls ?? []).map((_, index) => anchors.tool(turn, 'original', index)),
    ...arms.flatMap((arm) =>
      (run.arms[arm]?.turns[turn]?.toolCalls ?? []).map((_, index) => anchors.tool(turn, arm, index)),
    ),
  ];
  view.tailing = false;
  const areOpen = calls.every((anchor) => openTools.has(anchor));
  for (const anchor of calls) {
    if (areOpen) openTools.delete(anchor);
    else openTools.add(anchor);
  }
}

/** Goes round the variants, and the view of them all. */
function stepVariant(openRun: OpenRun, by: number): void {
  const views = [null, ...openRun.variants];
  openRun.showVariant(views.at((views.indexOf(openRun.view.variant) + by) % views.length) ?? null);
}

function readingKeys(openRun: OpenRun, controls: RunControls): Shortcut[] {
  const { view, run } = openRun;
  const isComparison = () => run.kind === 'comparison';
  const toggle = (panel: Panel) => () => (view.panel = view.panel === panel ? null : panel);
  return [
    { keys: 'j', label: 'Next turn', run: () => openRun.goToTurn(view.turn + 1) },
    { keys: 'k', label: 'Previous turn', run: () => openRun.goToTurn(view.turn - 1) },
    {
      keys: 'n',
      label: 'Next turn in which the arms differ',
      when: () => openRun.hasVariant,
      run: () => {
        const turns = differingTurns(run);
        openRun.goToTurn(turns.find((turn) => turn > view.turn) ?? turns[0] ?? view.turn);
      },
    },
    {
      keys: '.',
      label: 'Next variant',
      when: () => openRun.hasSeveralVariants,
      run: () => stepVariant(openRun, 1),
    },
    {
      keys: ',',
      label: 'Previous variant',
      when: () => openRun.hasSeveralVariants,
      run: () => stepVariant(openRun, -1),
    },
    { keys: 'G', label: 'Follow the newest turn', when: isComparison, run: () => jumpToNewest(openRun) },
    { keys: 't', label: 'Open or fold the turn’s tool calls', run: () => toggleToolCalls(openRun) },
    { keys: 'd', label: 'Word diff', when: () => openRun.hasVariant, run: () => (view.diff = !view.diff) },
    { keys: 'T', label: 'Totals and chart', run: toggle('summary') },
    { keys: 'C', label: 'Comments', run: toggle('comments') },
    { keys: 'D', label: 'Decision', run: toggle('decision') },
    {
      keys: 'f',
      label: 'Fork at this turn',
      when: () => controls.canFork,
      run: () => (controls.dialog = { kind: 'fork', turn: view.turn }),
    },
  ];
}

function drivingKeys(openRun: OpenRun, controls: RunControls): Shortcut[] {
  const { run, arms } = openRun;
  const keys: Required<Omit<Shortcut, 'once'>>[] = [
    { keys: 's', label: 'Start', when: () => run.status === 'pending', run: () => controls.start() },
    {
      keys: 's',
      label: 'Send the staged message',
      when: () => controls.readyArms.length > 0,
      run: () => controls.send(controls.readyArms),
    },
    ...arms.map((arm, index) => ({
      keys: String(index + 1),
      label: `Send to ${openRun.nameOf(arm)}`,
      when: () => controls.readyArms.includes(arm),
      run: () => controls.send([arm]),
    })),
    {
      keys: 'a',
      label: `Auto-run ${openRun.hasSeveralVariants ? 'all' : 'both'} arms, or stop that`,
      when: () => controls.stagedTurn !== null,
      run: () => controls.setAllAuto(!controls.isAllOnAuto),
    },
    {
      keys: 'e',
      label: 'Edit the staged message, or add a turn',
      when: () => controls.writableTurn !== null,
      run: () => controls.editMessage(),
    },
    { keys: 'S', label: 'Skip the staged turn', when: () => controls.canSkip, run: () => controls.skip() },
    {
      keys: 'u',
      label: 'Undo the skip',
      when: () => controls.undoableSkip !== null,
      run: () => controls.unskip(controls.undoableSkip!),
    },
    {
      keys: 'r',
      label: 'Retry',
      when: () => controls.stoppedArms.length > 0,
      run: () => {
        for (const arm of controls.stoppedArms)
          void controls.retry(arm, (run.arms[arm]?.turns.length ?? 0) - 1);
      },
    },
    {
      keys: 'x',
      label: 'Cancel',
      when: () => controls.streamingArms.length > 0,
      run: () => controls.cancel(),
    },
  ];
  return keys.map((key) => ({ ...key, once: true, when: () => controls.canDrive && key.when() }));
}

export function useRunShortcuts(openRun: OpenRun, controls: RunControls): void {
  useShortcuts('Run', readingKeys(openRun, controls));
  useShortcuts('Replay', drivingKeys(openRun, controls));
}
