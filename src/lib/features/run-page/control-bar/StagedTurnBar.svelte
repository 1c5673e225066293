<script lang="ts">
  import Pencil from '@lucide/svelte/icons/pencil';
  import SkipForward from '@lucide/svelte/icons/skip-forward';
  import Square from '@lucide/svelte/icons/square';
  import { tick } from 'svelte';
  import { formatList } from '$lib/domain/format.js';
  import type { ArmName } from '$lib/protocol/run.js';
  import Button from '$lib/ui/Button.svelte';
  import { formatCost } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';
  import { anchors } from '$lib/run/anchors.js';
  import { getControls } from '$lib/run/controls.svelte.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import DriftNote from '../turns/DriftNote.svelte';
  import BarLayout from './BarLayout.svelte';

  let { turn }: { turn: number } = $props();
  const openRun = getOpenRun();
  const controls = getControls();
  const { run, arms } = openRun;

  const message = $derived(run.script[turn]?.text ?? '');
  const waits = $derived(arms.flatMap((arm) => run.arms[arm]?.waiting ?? []));
  const capped = $derived(waits.find(({ kind }) => kind === 'cost_cap'));
  const asking = $derived(controls.streamingArms.filter((arm) => run.arms[arm]?.waiting));
  const needsPerson = $derived(asking[0] ?? controls.stoppedArms[0]);
  const named = (some: ArmName[]) =>
    some.length > 2 ? `${some.length} arms` : some.map((arm) => openRun.nameOf(arm)).join(' and ');
  const progress = $derived.by(() => {
    const { stoppedArms, streamingArms, readyArms } = controls;
    if (asking.length) return `${named(asking)} waiting for an answer`;
    if (stoppedArms.length) return `${named(stoppedArms)} stopped: retry or skip`;
    if (streamingArms.length) return `${named(streamingArms)} answering`;
    return controls.isUnsent
      ? 'staged'
      : `still to send to ${openRun.hasSeveralVariants ? '' : 'the '}${named(readyArms)}`;
  });
  // With many arms, one note stands for all that the message may not fit.
  const drifted = $derived(controls.readyArms.filter((arm) => run.arms[arm]?.stagedDrift));
  const driftNotes = $derived(drifted.length > 2 ? [drifted] : drifted.map((arm) => [arm]));

  async function show(arm: ArmName) {
    openRun.bringIntoView(arm);
    openRun.goToTurn(turn);
    await tick();
    openRun.find(anchors.cell(turn, arm))?.querySelector('[role=alert]')?.scrollIntoView({ block: 'center' });
  }
</script>

{#each driftNotes as some (some[0])}
  {const head = $derived(run.arms[some[0]!])}
  {#if head?.stagedDrift}
    <DriftNote
      drift={head.stagedDrift}
      title="{head.waiting?.kind === 'drift' ? 'Paused: this' : 'This'} message may not fit what {formatList(
        some.map((arm) => openRun.phraseOf(arm)),
      )} said"
    />
  {/if}
{/each}
{#if capped?.kind === 'cost_cap'}
  <Note tone="warning" role="alert" title="Paused at the cost cap for this run">
    This run has spent {formatCost(capped.spent)} of its {formatCost(capped.cap)}. Sending a turn by hand goes
    past it.
  </Note>
{/if}

{#if !controls.isEditing}
  <BarLayout>
    <p class="eyebrow">
      Turn {openRun.numberOf(turn)} · {progress}
      {#if needsPerson}<button type="button" class="link" onclick={() => show(needsPerson)}>Show</button>{/if}
    </p>
    <p class="message" dir="auto">{message}</p>
    {#snippet actions()}
      {#if controls.canDrive}
        {#if controls.streamingArms.length}
          <Button icon={Square} busy={controls.isBusy('cancel:all')} onclick={() => controls.cancel()}>
            Cancel
          </Button>
        {:else}
          <Button
            variant="ghost"
            icon={Pencil}
            label="Edit the message"
            disabled={!controls.canEdit}
            onclick={() => controls.editMessage()}
          />
          <Button variant="ghost" icon={SkipForward} label="Skip this turn" onclick={() => controls.skip()} />
        {/if}
        {#each openRun.showsGrid ? [] : openRun.shownArms as arm (arm)}
          <Button
            tone={arm}
            aria-label="Send to {openRun.nameOf(arm)}"
            disabled={!controls.readyArms.includes(arm)}
            onclick={() => controls.send([arm])}
          >
            <span><span class="wide-only">Send to&nbsp;</span>{openRun.nameOf(arm)}</span>
          </Button>
        {/each}
        {#if openRun.hasVariant}<Button
            variant="primary"
            disabled={openRun.hasSeveralVariants ? controls.readyArms.length === 0 : !controls.isUnsent}
            onclick={() => controls.send(controls.readyArms)}
          >
            Send to {!openRun.hasSeveralVariants
              ? 'both'
              : controls.isUnsent || controls.readyArms.length === 0
                ? 'all'
                : 'the rest'}
          </Button>{/if}
      {/if}
    {/snippet}
  </BarLayout>
{/if}

<style>
  .message {
    display: -webkit-box;
    overflow: hidden;
    font-size: var(--text-lg);
    font-weight: 500;
    overflow-wrap: anywhere;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 2;
    line-clamp: 2;
  }
</style>
