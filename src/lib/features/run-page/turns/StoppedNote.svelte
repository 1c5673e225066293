<script lang="ts">
  import RotateCw from '@lucide/svelte/icons/rotate-cw';
  import type { ArmName, ArmTurn } from '$lib/protocol/run.js';
  import { FAILURE_SIDES } from '$lib/domain/run-wording.js';
  import Button from '$lib/ui/Button.svelte';
  import Note from '$lib/ui/Note.svelte';
  import { getControls } from '$lib/run/controls.svelte.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import RestartButton from './RestartButton.svelte';

  const TITLES: Partial<Record<ArmTurn['status'], string>> = {
    failed: 'Failed',
    cancelled: 'Cancelled',
    interrupted: 'Interrupted',
  };

  let { arm, turn, attempt }: { arm: ArmName; turn: number; attempt: ArmTurn } = $props();
  const openRun = getOpenRun();
  const controls = getControls();
</script>

<Note
  tone={attempt.status === 'cancelled' ? 'neutral' : 'danger'}
  role="alert"
  title={TITLES[attempt.status]}
>
  <p class="plain-text">{attempt.error ?? 'The turn did not finish.'}</p>
  {#if attempt.failureSide}<p class="small">{FAILURE_SIDES[attempt.failureSide]}</p>{/if}
  {#if openRun.run.arms[arm]?.dropped}<p class="small">The other arms went on without it.</p>{/if}
  {#if controls.canDrive}
    <div class="row wrap">
      <Button
        size="sm"
        icon={RotateCw}
        aria-label="Retry {openRun.nameOf(arm)}"
        busy={controls.isBusy(`retry:${arm}`)}
        onclick={() => controls.retry(arm, turn)}
      >
        Retry
      </Button>
      {#if openRun.run.setups[arm]?.stateful}<RestartButton {arm} />{/if}
      {#if controls.canDrop(arm)}<Button
          size="sm"
          aria-label="Go on without {openRun.nameOf(arm)}"
          onclick={() => controls.drop(arm)}
        >
          Go on without it
        </Button>{/if}
    </div>
  {/if}
</Note>

<style>
  div {
    margin-top: var(--space-2);
  }
</style>
