<script lang="ts">
  import Pencil from '@lucide/svelte/icons/pencil';
  import SkipForward from '@lucide/svelte/icons/skip-forward';
  import Square from '@lucide/svelte/icons/square';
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
  const progress = $derived.by(() => {
    if (asking.length) return `${asking.join(' and ')} waiting for an answer`;
    if (controls.stoppedArms.length) return `${controls.stoppedArms.join(' and ')} stopped: retry or skip`;
    if (controls.streamingArms.length) return `${controls.streamingArms.join(' and ')} answering`;
    return controls.isUnsent ? 'staged' : `still to send to the ${controls.readyArms.join(' and ')}`;
  });

  function show(arm: ArmName) {
    openRun.goToTurn(turn);
    openRun.find(anchors.cell(turn, arm))?.querySelector('[role=alert]')?.scrollIntoView({ block: 'center' });
  }
</script>

{#each controls.readyArms as arm (arm)}
  {const head = $derived(run.arms[arm])}
  {#if head?.stagedDrift}
    <DriftNote
      drift={head.stagedDrift}
      title="{head.waiting?.kind === 'drift'
        ? 'Paused: this'
        : 'This'} message may not fit what the {arm} said"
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
        {#each arms as arm (arm)}
          <Button
            tone={arm}
            aria-label="Send to {arm}"
            disabled={!controls.readyArms.includes(arm)}
            onclick={() => controls.send([arm])}
          >
            <span><span class="wide-only">Send to&nbsp;</span>{arm}</span>
          </Button>
        {/each}
        {#if openRun.hasVariant}<Button
            variant="primary"
            disabled={!controls.isUnsent}
            onclick={() => controls.send(arms)}
          >
            Send to both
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
